// Reads LLVM IR just far enough to compare the lines of two functions.
#include "swift/llvm_text.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>

// ---- Modules

const char *name_end(const char *name) {
    if (*name == '"')
        return name + 1 + strcspn(name + 1, "\"") + (strchr(name + 1, '"') != NULL);
    while (isalnum((unsigned char)*name) || (*name && strchr("-$._", *name)))
        name++;
    return name;
}

static const char *unquoted(workspace *work, char sigil, const char *name) {
    int quotes = *name == '"';
    return print(work, "%c%.*s", sigil, (int)(name_end(name) - name) - 2 * quotes, name + quotes);
}

static int compare_names(const void *one, const void *other) {
    return strcmp(((const named_line *)one)->name, ((const named_line *)other)->name);
}

static const named_line *find_name(const llvm_text *module, const char *name) {
    return bsearch(&(named_line){name}, module->names, module->name_count, sizeof(named_line),
                   compare_names);
}

llvm_text *read_llvm(workspace *work, const char *text) {
    llvm_text *module = allocate(work, 1, sizeof *module);
    module->lines = split_lines(work, text);
    module->names = allocate(work, module->lines.count, sizeof(named_line));
    for (size_t i = 0; i < module->lines.count; i++) {
        const char *source_line = module->lines.items[i],
                   *name = *source_line == '%' ? source_line : NULL;
        if (starts_with(source_line, "define ") || starts_with(source_line, "declare "))
            name = strchr(source_line, '@');
        else if (starts_with(source_line, "attributes "))
            name = strchr(source_line, '#');
        if (name)
            module->names[module->name_count++] = (named_line){unquoted(work, *name, name + 1), i};
    }
    qsort(module->names, module->name_count, sizeof(named_line), compare_names);
    return module;
}

bool save_llvm(const char *path, const llvm_text *module) {
    return save_lines(path, module->lines);
}

static const named_line *find_definition(workspace *work, const llvm_text *module,
                                         const char *name) {
    const named_line *found = find_name(module, print(work, "@%s", name));
    return found && starts_with(module->lines.items[found->line], "define ") ? found : NULL;
}

bool has_function(workspace *work, const llvm_text *module, const char *spelling) {
    return find_name(module, unquoted(work, '@', spelling)) != NULL;
}

bool defines_function(workspace *work, const llvm_text *module, const char *name) {
    return find_definition(work, module, name) != NULL;
}

// ---- Functions

typedef struct reader {
    workspace *work;
    const llvm_text *module;
    void *locals; // A tree of names, each with its local's number in place of a line.
    size_t local_count;
} reader;

static size_t number_local(reader *from, const char *name) {
    named_line *local = allocate(from->work, 1, sizeof *local);
    *local = (named_line){name, from->local_count + 1};
    named_line **found = tsearch(local, &from->locals, compare_names);
    from->local_count += found && *found == local;
    return found ? (*found)->line : NONE;
}

// A name less the number that tells helpers apart, as in @3 or @metadata.3, and less the hash of
// the file's name that a private declaration has.
static const char *loosen(workspace *work, const char *name) {
    enum { HASH_SIZE = 32 };
    char *loose = print(work, "%s", name), *end = loose + strlen(loose);
    while (isdigit((unsigned char)end[-1]))
        end--;
    if (end == loose + 1)
        *end = '\0';
    else if (*end && end[-1] == '.')
        end[-1] = '\0';
    for (char *at = loose; (at = strstr(at, "33_")); at++)
        if (strspn(at + 3, "0123456789ABCDEF") >= HASH_SIZE)
            memset(at + 3, '0', HASH_SIZE);
    return loose;
}

// A type's own module finds its metadata at an offset into a larger record, whose name ends in Mf.
// Others use an alias for that address, which ends in N. This writes the alias for both.
static const char *name_metadata(workspace *work, const char *text) {
    static const char start[] = "getelementptr inbounds (<{", record[] = "Mf, i32 0, i32 ";
    for (const char *at = text; (at = strstr(at, start));) {
        const char *name = strchr(at, '@'), *end = name ? strstr(name, record) : NULL;
        if (!end || end + 2 != name_end(name + 1) || !strchr(end, ')'))
            break;
        int kept = (int)(at - text);
        text =
            print(work, "%.*s%.*sN%s", kept, text, (int)(end - name), name, strchr(end, ')') + 1);
        at = text + kept;
    }
    return text;
}

// The three texts of a line, in pieces.
typedef struct pieces {
    strings text, exact, loose;
} pieces;

static void add_piece(workspace *work, pieces *to, const char *text, const char *exact,
                      const char *loose) {
    append(work, &to->text, text);
    append(work, &to->exact, exact);
    append(work, &to->loose, loose);
}

static const char *attributes_of(reader *from, const char *group) {
    const named_line *found = find_name(from->module, group);
    const char *open = found ? strchr(from->module->lines.items[found->line], '{') : NULL;
    return open ? print(from->work, "%.*s", (int)strlen(open) - 2, open + 1) : group;
}

// Reads the token at `at` into `out` and `to`, and returns its end.
static const char *read_token(reader *from, const char *at, bool is_label, line *out, pieces *to) {
    workspace *work = from->work;
    bool is_location = starts_with(at, ", !dbg !");
    const char *end = is_label || *at == '"' ? name_end(at)
                      : is_location          ? name_end(at + strlen(", !dbg !"))
                      : strchr("%@#!", *at)  ? name_end(at + 1)
                                             : at + 1 + strcspn(at + 1, "%@#!\",;");
    const char *token = print(work, "%.*s", (int)(end - at), at);
    const char *name = is_label            ? unquoted(work, '%', at)
                       : strchr("%@", *at) ? unquoted(work, *at, at + 1)
                                           : NULL;
    if (name && *name == '%' && (is_label || !find_name(from->module, name))) {
        static const char local[] = {LOCAL, '\0'};
        out->locals[out->local_count++] = number_local(from, name);
        add_piece(work, to, local, local, local);
    } else if (name) {
        add_piece(work, to, token, token, loosen(work, name));
    } else if (*at == '#') {
        add_piece(work, to, token, attributes_of(from, token), attributes_of(from, token));
    } else if (is_location || (*at == '!' && isdigit((unsigned char)at[1]))) {
        add_piece(work, to, token, "", "");
    } else {
        add_piece(work, to, token, token, token);
    }
    return end;
}

static bool starts_block(const char *text) { return *text != ' ' && !starts_with(text, "define "); }

static line read_line(reader *from, const char *text) {
    size_t most_locals = 1;
    for (const char *at = text; (at = strchr(at, '%')); at++)
        most_locals++;
    line out = {.locals = allocate(from->work, most_locals, sizeof *out.locals)};
    pieces parts = {0};
    if (starts_block(text)) {
        read_token(from, text, true, &out, &parts);
        add_piece(from->work, &parts, ":", ":", ":");
    } else {
        for (const char *at = text; *at && *at != ';';)
            at = read_token(from, at, false, &out, &parts);
    }
    out.text = join(from->work, parts.text, "");
    out.exact = join(from->work, parts.exact, "");
    out.loose = name_metadata(from->work, join(from->work, parts.loose, ""));
    return out;
}

static bool is_debug_line(const char *text) {
    text += strspn(text, " ");
    return starts_with(text, "call void @llvm.dbg.") || starts_with(text, "#dbg_");
}

bool read_function(workspace *work, const llvm_text *module, const char *name, function *out) {
    const named_line *found = find_definition(work, module, name);
    if (!found)
        return false;
    const char **texts = module->lines.items;
    *out = (function){.first = found->line, .end = found->line};
    while (out->end < module->lines.count && *texts[out->end] != '}')
        out->end++;
    out->lines = allocate(work, out->end - out->first, sizeof(line));
    reader from = {work, module};
    for (size_t i = out->first; i < out->end; i++)
        if (*texts[i] && !is_debug_line(texts[i]))
            out->lines[out->count++] = read_line(&from, texts[i]);
    // Debug intrinsics are read last, so that they do not change the numbers of the locals.
    for (size_t i = out->end, next = out->count; i-- > out->first;) {
        if (is_debug_line(texts[i]) && next < out->count) {
            line *debug = allocate(work, 1, sizeof *debug);
            *debug = read_line(&from, texts[i]);
            debug->debug_lines = out->lines[next].debug_lines;
            out->lines[next].debug_lines = debug;
        } else if (*texts[i]) {
            next--;
        }
    }
    out->local_count = from.local_count;
    tdestroy(from.locals, keep_key);
    return true;
}
