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
#include "swift/llvm_text.h"

bool have_same_instructions(const function *real, const function *before) {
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
        if (!has_function(work, real, at + 1))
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
        !read_function(work, after, name, &of_after) ||
        !have_same_instructions(&of_real, &of_before) ||
        !pair_functions(work, &of_after, &of_before, real, &pairs))
        return false;
    // The new text takes the place of the first line, so that other functions stay where they are.
    for (size_t i = of_real.first; i < of_real.end; i++)
        real->lines.items[i] = "";
    real->lines.items[of_real.first] =
        join(work, write_function(work, &of_after, &of_real, &pairs), "\n");
    return true;
}
