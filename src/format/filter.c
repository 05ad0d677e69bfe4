// Other views of the written text: without comments, and as a unified diff.
#include "format/writer.h"
#include "support/scan.h"

// ---- Comments

static const char *past_string(const tn_format *format, const char *at, const char *end) {
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && format->escapes_quotes && at + 1 < end;
    return at < end ? at + 1 : end;
}

// Where the comment on the line from `at` to `end` starts, or `end`.
static const char *find_comment(const tn_format *format, const char *at, const char *end) {
    while (at < end && !tn_text_starts(tn_text_between(at, end), format->comment))
        at = *at == '"' ? past_string(format, at, end) : at + 1;
    return at;
}

tn_status tn_strip_comments(const tn_module *module, tn_arena *arena, tn_texts *pieces) {
    tn_text text;
    TN_TRY(tn_join(arena, pieces, &text));
    const char *kept = text.data, *end = tn_text_end(text);
    *pieces = (tn_texts){0};
    for (const char *line = tn_skip_bom(text), *next; line < end; line = next) {
        const char *stop = tn_scan_line(line, end), *cut = find_comment(module->format, line, stop);
        next = stop + (stop < end);
        if (cut == stop ||
            (module->split && tn_text_starts(tn_text_between(line, stop), "// -----")))
            continue;
        while (cut > line && tn_is_blank(cut[-1]))
            cut--;
        TN_PUSH(arena, *pieces, tn_text_between(kept, cut));
        const char *comment_end = tn_scan_comment(find_comment(module->format, cut, stop), stop);
        if (comment_end + 1 < stop)
            next = comment_end + 1;
        kept = cut == line ? next : comment_end;
    }
    TN_PUSH(arena, *pieces, tn_text_between(kept, end));
    return TN_OK;
}

// ---- Diffs

enum { CONTEXT = 3 };

typedef struct line {
    char mark; // A blank, `-` or `+`.
    tn_text text;
} line;
typedef TN_VEC(line) lines;

static tn_status add_lines(tn_arena *arena, lines *list, char mark, const char *at,
                           const char *end) {
    for (const char *next; at < end; at = next) {
        next = tn_scan_line(at, end);
        next += next < end;
        TN_PUSH(arena, *list, (line){mark, tn_text_between(at, next)});
    }
    return TN_OK;
}

// What is added after a function's last line would otherwise show that line as changed.
static tn_status add_change(tn_arena *arena, lines *list, tn_text old, tn_text new) {
    size_t size = (size_t)(tn_scan_line(old.data, tn_text_end(old)) - old.data) + 1;
    if (size > TN_MIN(old.size, new.size) || memcmp(old.data, new.data, size) != 0)
        size = 0;
    TN_TRY(add_lines(arena, list, ' ', old.data, old.data + size));
    TN_TRY(add_lines(arena, list, '-', old.data + size, tn_text_end(old)));
    return add_lines(arena, list, '+', new.data + size, tn_text_end(new));
}

// The pieces that lie in the input, in its order, show what stayed; no search is needed.
static tn_status compare(tn_arena *arena, tn_text old, const tn_texts *pieces, lines *list) {
    tn_text new;
    TN_TRY(tn_join(arena, pieces, &new));
    const char *old_done = old.data, *new_done = new.data, *written = new.data;
    TN_EACH (piece, *pieces) {
        const char *from = piece->data, *to = tn_text_end(*piece), *here = written;
        written += piece->size;
        if (!tn_text_holds(old, from) || from < old_done)
            continue;
        if ((from > old.data && from[-1] != '\n') || (here > new.data && here[-1] != '\n'))
            from = TN_MIN(tn_scan_line(from, to) + 1, to);
        if (to != tn_text_end(old) || written != tn_text_end(new))
            while (to > from && to[-1] != '\n')
                to--;
        if (from == to)
            continue;
        here += from - piece->data;
        TN_TRY(add_change(arena, list, tn_text_between(old_done, from),
                          tn_text_between(new_done, here)));
        TN_TRY(add_lines(arena, list, ' ', from, to));
        old_done = to;
        new_done = here + (to - from);
    }
    return add_change(arena, list, tn_text_between(old_done, tn_text_end(old)),
                      tn_text_between(new_done, tn_text_end(new)));
}

static tn_status put_hunk(tn_arena *arena, const line *first, const line *end, uint32_t *old_line,
                          uint32_t *new_line, tn_texts *out) {
    uint32_t old_count = 0, new_count = 0;
    for (const line *l = first; l < end; l++) {
        old_count += l->mark != '+';
        new_count += l->mark != '-';
    }
    tn_text header;
    TN_TRY(tn_arena_print(arena, &header, "@@ -%u,%u +%u,%u @@\n", *old_line + (old_count > 0),
                          old_count, *new_line + (new_count > 0), new_count));
    TN_PUSH(arena, *out, header);
    for (const line *l = first; l < end; l++) {
        TN_PUSH(arena, *out, (tn_text){&l->mark, 1});
        TN_PUSH(arena, *out, l->text);
        if (!tn_text_ends(l->text, "\n"))
            TN_PUSH(arena, *out, tn_text_of("\n\\ No newline at end of file\n"));
    }
    *old_line += old_count;
    *new_line += new_count;
    return TN_OK;
}

tn_status tn_diff(const tn_module *module, tn_arena *arena, tn_texts *pieces) {
    lines list = {0};
    TN_TRY(compare(arena, module->text, pieces, &list));
    *pieces = (tn_texts){0};
    uint32_t done = 0, old_line = 0, new_line = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        if (list.items[i].mark == ' ')
            continue;
        uint32_t first = i - TN_MIN(i, (uint32_t)CONTEXT), last = i;
        for (; i < list.count && i <= last + 2 * CONTEXT + 1; i++)
            last = list.items[i].mark == ' ' ? last : i;
        if (!pieces->count) {
            tn_text header;
            TN_TRY(tn_arena_print(arena, &header, "--- %s\n+++ %s\n", module->file, module->file));
            TN_PUSH(arena, *pieces, header);
        }
        old_line += first - done;
        new_line += first - done;
        done = TN_MIN(last + CONTEXT + 1, list.count);
        TN_TRY(
            put_hunk(arena, list.items + first, list.items + done, &old_line, &new_line, pieces));
        i = last;
    }
    return TN_OK;
}
