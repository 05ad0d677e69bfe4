// Makes the SIL that Swift prints into SIL that Swift reads, and lowers that to LLVM IR.
//
// Swift prints its declarations in a form that it often rejects, so they are imported from the
// compiled module instead. Only the edited functions are needed: the others become declarations,
// and the tables go. If Swift still rejects a function, that goes too.
//
// None of these repairs has to keep the meaning, because transfer.c uses a function only if it
// has the instructions that its source gives.
#include "swift/swift.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RUNS = 40 }; // Of the front end, for one file.

// Lists of patterns, each ending with NULL.
static const char *const linkages[] = {"public*", "hidden*",  "shared*",
                                       "private", "package*", NULL};
static const char *const imports[] = {"import *", "@* import *", "[pi]* import *", NULL};

static size_t symbol_size(const char *symbol) {
    const unsigned char *end = (const unsigned char *)symbol;
    while (isalnum(*end) || *end == '_' || *end == '$' || *end >= 0x80)
        end++;
    return (size_t)(end - (const unsigned char *)symbol);
}

// Compares the symbols at the starts of two texts.
static int compare_symbols(const void *one, const void *other) {
    size_t size = symbol_size(one), other_size = symbol_size(other);
    return size != other_size ? (size < other_size ? -1 : 1) : memcmp(one, other, size);
}

// ---- Repairs

// Swift 6.0 leaves out that the parameters of `@substituted <τ_0_0, τ_0_1>` are copyable and
// escapable, and does not assume so when it reads them.
static const char *repair_signatures(workspace *work, const char *line) {
    static const char start[] = "@substituted <", where[] = " where ";
    for (const char *at = line; (at = strstr(at, start));) {
        strings demands = {0};
        for (at += strlen(start); starts_with(at, "τ_"); at += starts_with(at, ", ") ? 2 : 0) {
            int size = (int)strcspn(at, ",> ");
            append(work, &demands, print(work, "%.*s : Copyable & Escapable", size, at));
            at += size;
        }
        bool has_more = starts_with(at, where);
        if (!demands.count || (has_more ? strchr(at, '~') != NULL : *at != '>'))
            continue;
        int kept = (int)(at - line);
        line = print(work, "%.*s%s%s%s%s", kept, line, where, join(work, demands, ", "),
                     has_more ? ", " : "", has_more ? at + strlen(where) : at);
        at = line + kept;
    }
    return line;
}

// Without a linkage a function is public, so Swift neither drops it nor asks for its body. An
// attribute that names a declaration may be ambiguous, and changes no instruction.
static const char *repair_header(workspace *work, const char *line, bool with_body) {
    int keyword = (int)strcspn(line, " "); // `sil` or `sil_global`.
    const char *rest = line + keyword + 1;
    int size = (int)strcspn(rest, " ");
    if (matches(print(work, "%.*s", size, rest), linkages))
        rest += size;
    const char *clang = strstr(rest, "[clang "), *end = clang ? strchr(clang, ']') : NULL;
    if (end)
        rest = print(work, "%.*s%s", (int)(clang - rest), rest, end + 1);
    // A global's value follows ` = {`, and a function's body ` {`.
    int kept = (int)strlen(rest);
    if (opens_block(rest) && !with_body)
        kept -= starts_with(line, "sil_global ") ? 4 : 2;
    return print(work, "%.*s %.*s", keyword, line, kept, rest);
}

// Takes out what describes a variable, since Swift would need its scope. NULL if that is all.
static const char *repair_instruction(workspace *work, const char *line) {
    if (starts_with(line, "  debug_value "))
        return NULL;
    if (!matches(line, (const char *[]){"  %* = alloc_stack *", "  %* = alloc_box *", NULL}))
        return line;
    for (const char *const *mark = (const char *[]){", let,", ", var,", ", let ", ", var ", NULL};
         *mark; mark++) {
        const char *at = strstr(line, *mark);
        if (at && !strchr(at, '}'))
            return print(work, "%.*s", (int)(at - line), line);
    }
    return line;
}

// ---- The file to compile

typedef struct listing {
    strings lines;
    sil_item **origins; // Of each line.
} listing;

typedef struct readback {
    workspace *work;
    sil_file file;
    const char *module_name, *path;
    strings command;
    listing last; // What was compiled last, and what Swift said.
    const char *messages;
    int runs;
} readback;

// A global that is an object, as an array literal is, cannot be used without its value.
static bool has_body(const sil_item *item) {
    bool is_object = item->body.count > 1 &&
                     starts_with(item->body.items[item->body.count - 2], "  %initval = object ");
    return (item->is_edited || is_object) && !item->is_body_rejected;
}

static void add_line(workspace *work, listing *out, const char *line, sil_item *origin) {
    if (!line)
        return;
    out->origins[out->lines.count] = origin;
    append(work, &out->lines, repair_signatures(work, line));
}

static void note_symbols(strings lines, void **symbols) {
    for (size_t i = 0; i < lines.count; i++)
        for (const char *at = lines.items[i]; (at = strchr(at, '@'));)
            tsearch(++at, symbols, compare_symbols);
}

// Lists the bodies among the first `limit` items, and declares what they mention.
static listing list_items(const readback *state, size_t limit, bool with_edits) {
    workspace *work = state->work;
    sil_file file = state->file;
    void *mentioned = NULL;
    size_t line_count = file.count + 2;
    for (size_t i = 0; i < file.count; i++) {
        line_count += file.items[i].body.count + file.items[i].new_body.count;
        if (i < limit && has_body(&file.items[i]))
            note_symbols(file.items[i].body, &mentioned);
    }

    listing out = {.origins = (sil_item **)allocate(work, line_count, sizeof *out.origins)};
    add_line(work, &out, "sil_stage canonical", NULL);
    add_line(work, &out, print(work, "import %s", state->module_name), NULL);
    for (size_t i = 0; i < file.count; i++) {
        sil_item *item = &file.items[i];
        bool with_body = i < limit && has_body(item);
        if (item->is_rejected)
            continue;
        if (!item->name && matches(item->line, imports))
            add_line(work, &out, item->line, item);
        else if (with_body || (item->name && tfind(item->name, &mentioned, compare_symbols)))
            add_line(work, &out, repair_header(work, item->line, with_body), item);
        strings body = with_edits ? item->new_body : item->body;
        for (size_t j = 0; with_body && j < body.count; j++)
            add_line(work, &out, repair_instruction(work, body.items[j]), item);
    }
    tdestroy(mentioned, keep_key);
    return out;
}

static bool lower(readback *state, size_t limit, bool with_edits) {
    state->runs++;
    state->last = list_items(state, limit, with_edits);
    state->messages = "";
    return save_lines(state->path, state->last.lines) &&
           run_quietly(state->work, state->command, &state->messages);
}

// ---- Leaving out what Swift rejects

// The item that an error or a report of a crash points to, or NULL.
static sil_item *find_blamed(const readback *state, const char *message) {
    const char *place = strstr(message, print(state->work, "%s:", state->path));
    if (place && (strstr(message, ": error: ") || strstr(message, "With parser at"))) {
        size_t number = strtoul(place + strlen(state->path) + 1, NULL, 10);
        bool exists = number >= 1 && number <= state->last.lines.count;
        return exists ? state->last.origins[number - 1] : NULL;
    }
    const char *crashed = strstr(message, " SIL function \"@");
    for (size_t i = 0; crashed && i < state->file.count; i++) {
        sil_item *item = &state->file.items[i];
        if (item->name && compare_symbols(strchr(crashed, '@') + 1, item->name) == 0)
            return item;
    }
    return NULL;
}

// A function loses its body first, and its declaration only if a later run blames it again.
static bool reject_blamed(const readback *state) {
    strings messages = split_lines(state->work, state->messages);
    bool *is_blamed = allocate(state->work, state->file.count, sizeof *is_blamed), any = false;
    for (size_t i = 0; i < messages.count; i++) {
        sil_item *item = find_blamed(state, messages.items[i]);
        if (!item || is_blamed[item - state->file.items])
            continue;
        any = is_blamed[item - state->file.items] = true;
        item->is_rejected = !has_body(item);
        item->is_body_rejected = true;
    }
    return any;
}

// Some errors have no place. Finds the first body that fails by bisection, and rejects that.
static bool reject_first_failure(readback *state, bool with_edits) {
    size_t *bodies = allocate(state->work, state->file.count, sizeof *bodies), count = 0;
    for (size_t i = 0; i < state->file.count; i++)
        if (has_body(&state->file.items[i]))
            bodies[count++] = i;
    if (count == 0)
        return false;
    size_t good = 0, bad = count; // How many bodies are known to compile, and to fail.
    while (bad - good > 1) {
        size_t middle = (good + bad) / 2;
        if (lower(state, bodies[middle], with_edits))
            good = middle;
        else
            bad = middle;
    }
    state->file.items[bodies[good]].is_body_rejected = true;
    return true;
}

bool lower_edited_functions(workspace *work, sil_file file, strings command,
                            const char *module_name, const char *ir[2]) {
    readback state = {work, file, module_name, temporary(work, "subset.sil")};
    const char *output = temporary(work, "subset.ll");
    append_all(work, &state.command, command.items);
    APPEND(work, &state.command, "-module-name", "tenure_subset", "-I", work->folder,
           "-disable-access-control", "-emit-irgen", "-disable-sil-perf-optzns", "-sil-verify-none",
           state.path, "-o", output);

    // After a rejection both versions are compiled again, so that they differ by the edits alone.
    for (int version = 0; version < 2;) {
        bool with_edits = version == 1;
        if (lower(&state, file.count, with_edits) && (ir[version] = load_file(work, output, NULL)))
            version++;
        else if (state.runs < MAX_RUNS &&
                 (reject_blamed(&state) || reject_first_failure(&state, with_edits)))
            version = 0;
        else
            return false;
    }
    return true;
}
