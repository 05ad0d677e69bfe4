// Carries the edits of a SIL function over to the LLVM IR of its source.
//
// There are three versions of the function, all before LLVM's passes:
//     real: from the source          before: from the SIL        after: from the edited SIL
//     call @retain(%x), !dbg !1      call @retain(%0)
//     %n = call @size(%x), !dbg !2   %2 = call @size(%0)         %1 = call @size(%0)
//     call @release(%x), !dbg !3     call @release(%0)
// `before` is faithful if it has the instructions of `real`, whatever their values are called. The
// result then has exactly the instructions of `after`, in order. Each that has a twin in `before`
// is copied from `real`, so it keeps its metadata and its symbols. The rest are counts that moved.
#include "cli/swift/swift.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

// Stands for a value or a block in the text of a line.
enum { LOCAL = '\1', NONE = 0 };

// A function, a named type or an attribute group.
typedef struct named_line {
    const char *name; // With its @, % or #, and without quotes.
    size_t line;
} named_line;

struct llvm_text {
    strings lines;
    named_line *names; // Sorted by name.
    size_t name_count;
};

// ---- Modules

// The end of the name, perhaps in quotes, that starts at `name`.
static const char *name_end(const char *name) {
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
        const char *line = module->lines.items[i], *name = *line == '%' ? line : NULL;
        if (starts_with(line, "define ") || starts_with(line, "declare "))
            name = strchr(line, '@');
        else if (starts_with(line, "attributes "))
            name = strchr(line, '#');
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

bool defines_function(workspace *work, const llvm_text *module, const char *name) {
    return find_definition(work, module, name) != NULL;
}

// ---- Functions

// An instruction, a label, or the first line of a function. Its texts have LOCAL for each local.
typedef struct line {
    const char *text;  // As it was written.
    const char *exact; // Without debug locations or numbers of metadata, and attributes spelt out.
    const char *loose; // The same, less the parts of names that differ between compilations.
    size_t *locals, local_count;
    struct line *debug_lines; // The debug intrinsics just before it, chained through this field.
} line;

// Locals are numbered from 1 as they first appear, so equal functions have equal numbers.
typedef struct function {
    line *lines;
    size_t count, local_count;
    size_t first, end; // Among the module's lines.
} function;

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

static bool read_function(workspace *work, const llvm_text *module, const char *name,
                          function *out) {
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

// The first lines differ in linkage, so only their parameters count.
static bool is_faithful(const function *real, const function *before) {
    if (real->count != before->count || real->local_count != before->local_count)
        return false;
    for (size_t i = 0; i < real->count; i++) {
        const line *one = &real->lines[i], *other = &before->lines[i];
        if ((i > 0 && strcmp(one->loose, other->loose) != 0) ||
            one->local_count != other->local_count ||
            memcmp(one->locals, other->locals, one->local_count * sizeof *one->locals) != 0)
            return false;
    }
    return true;
}

// ---- Pairing the lines of `after` with those of `before`

// A one-to-one map between the locals of the two functions, and the twin of each line of `after`.
typedef struct pairing {
    size_t *in_before, *in_after, *twins;
} pairing;

// Whether the lines are the same. If so, their locals are paired from now on.
static bool pair_lines(pairing *pairs, const line *after, const line *before, bool is_first) {
    if (after->local_count != before->local_count ||
        (!is_first && strcmp(after->exact, before->exact) != 0))
        return false;
    for (size_t i = 0; i < after->local_count; i++) {
        size_t local = after->locals[i], twin = before->locals[i];
        if (pairs->in_before[local] != twin && (pairs->in_before[local] || pairs->in_after[twin]))
            return false;
        for (size_t j = 0; j < i; j++)
            if ((after->locals[j] == local) != (before->locals[j] == twin))
                return false;
    }
    for (size_t i = 0; i < after->local_count; i++) {
        pairs->in_before[after->locals[i]] = before->locals[i];
        pairs->in_after[before->locals[i]] = after->locals[i];
    }
    return true;
}

// Whether Swift makes such a line for a retain or a release. WO marks an outlined one.
static bool may_be_count(const line *candidate) {
    static const char *const patterns[] = {"*call *@swift_*[Rr]etain*",
                                           "*call *@swift_*[Rr]elease*",
                                           "*call *@\"$s*WO[a-z]\"(*",
                                           "  ? = inttoptr *",
                                           "  ? = ptrtoint *",
                                           "  ? = and *",
                                           "  ? = trunc *",
                                           "  ? = zext *",
                                           NULL};
    return matches(candidate->exact, patterns);
}

// Whether a line of `after` means the same in `real`: it names no type or metadata, and no symbol
// but a function that `real` has under the very same name.
static bool can_insert(workspace *work, const line *inserted, const llvm_text *real) {
    if (!may_be_count(inserted) || strpbrk(inserted->exact, "%!"))
        return false;
    for (const char *at = inserted->exact; (at = strchr(at, '@')); at = name_end(at + 1))
        if (!find_name(real, unquoted(work, '@', at + 1)))
            return false;
    return true;
}

static bool pair_functions(workspace *work, const function *after, const function *before,
                           const llvm_text *real, pairing *out) {
    *out = (pairing){allocate(work, after->local_count + 1, sizeof(size_t)),
                     allocate(work, before->local_count + 1, sizeof(size_t)),
                     allocate(work, after->count, sizeof(size_t))};
    if (!pair_lines(out, after->lines, before->lines, true))
        return false;
    for (size_t i = 1, next = 1; i < after->count; i++) {
        // A count may have moved, so its twin is not sought beyond the neighbouring counts.
        const line *sought = &after->lines[i];
        bool is_count = may_be_count(sought);
        for (size_t j = next; j < before->count && out->twins[i] == NONE; j++) {
            if (pair_lines(out, sought, &before->lines[j], false))
                out->twins[i] = j;
            else if (is_count && !may_be_count(&before->lines[j]))
                break;
        }
        if (out->twins[i] != NONE)
            next = out->twins[i] + 1;
        else if (!can_insert(work, sought, real))
            return false;
        // The locals of a new line get numbers that `before` does not use.
        for (size_t j = 0; j < sought->local_count; j++)
            if (out->in_before[sought->locals[j]] == NONE)
                out->in_before[sought->locals[j]] = before->local_count + sought->locals[j];
    }
    return true;
}

// ---- Writing the result

// `text` with the locals of `from`. They all get names, because numbers must not have gaps.
static const char *spell(workspace *work, const char *text, const line *from, const size_t *map) {
    strings parts = {0};
    for (size_t i = 0; i < from->local_count; i++) {
        const char *at = strchr(text, LOCAL);
        size_t number = map ? map[from->locals[i]] : from->locals[i];
        append(work, &parts,
               print(work, "%.*s%sv%zu", (int)(at - text), text, *from->text == LOCAL ? "" : "%",
                     number));
        text = at + 1;
    }
    append(work, &parts, text);
    return join(work, parts, "");
}

// Writes the debug intrinsics of `owner`, but not those of a value that is gone.
static void write_debug_lines(workspace *work, const line *owner, const pairing *pairs,
                              strings *out) {
    for (const line *debug = owner->debug_lines; debug; debug = debug->debug_lines) {
        bool is_whole = true;
        for (size_t i = 0; i < debug->local_count; i++)
            is_whole &= pairs->in_after[debug->locals[i]] != NONE;
        if (is_whole)
            append(work, out, spell(work, debug->text, debug, NULL));
    }
}

static strings write_function(workspace *work, const function *after, const function *real,
                              const pairing *pairs) {
    // A new call takes the location of the line before it, or else the function's first.
    const char *location = NULL;
    for (size_t i = 0; i < real->count && !location; i++)
        location = strstr(real->lines[i].text, ", !dbg !");

    strings out = {0};
    append(work, &out, spell(work, real->lines->text, real->lines, NULL));
    for (size_t i = 1, next = 1; i < after->count; i++) {
        const line *wanted = &after->lines[i], *twin = &real->lines[pairs->twins[i]];
        if (pairs->twins[i] == NONE) {
            int size = location ? 1 + (int)strcspn(location + 1, ",") : 0;
            append(work, &out,
                   print(work, "%s%.*s", spell(work, wanted->exact, wanted, pairs->in_before), size,
                         location ? location : ""));
            continue;
        }
        // The variables that erased lines described are described here, within the same block.
        for (; next <= pairs->twins[i]; next++)
            if (*twin->text != LOCAL && !strstr(twin->text, " = phi "))
                write_debug_lines(work, &real->lines[next], pairs, &out);
        append(work, &out, spell(work, twin->text, twin, NULL));
        const char *own = strstr(twin->text, ", !dbg !");
        location = own ? own : location;
    }
    return out;
}

bool transfer_edit(workspace *work, const char *name, const llvm_text *before,
                   const llvm_text *after, llvm_text *real) {
    function of_real, of_before, of_after;
    pairing pairs;
    if (!read_function(work, real, name, &of_real) ||
        !read_function(work, before, name, &of_before) ||
        !read_function(work, after, name, &of_after) || !is_faithful(&of_real, &of_before) ||
        !pair_functions(work, &of_after, &of_before, real, &pairs))
        return false;
    // The new text takes the place of the first line, so that other functions stay where they are.
    for (size_t i = of_real.first; i < of_real.end; i++)
        real->lines.items[i] = "";
    real->lines.items[of_real.first] =
        join(work, write_function(work, &of_after, &of_real, &pairs), "\n");
    return true;
}
