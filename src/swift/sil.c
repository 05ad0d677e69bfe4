// Splits a SIL file into its functions, globals and other lines.
#include "swift/swift.h"

#include <string.h>

// The symbol in `sil hidden [noinline] @name : $type`. An attribute may hold an @ of its own.
static const char *find_name(workspace *work, const char *line) {
    const char *type = strstr(line, " : $");
    const char *at = type ? memrchr(line, '@', (size_t)(type - line)) : NULL;
    return at ? print(work, "%.*s", (int)(type - at - 1), at + 1) : "";
}

sil_file read_sil(workspace *work, const char *text) {
    strings lines = split_lines(work, text);
    sil_file file = {allocate(work, lines.count, sizeof *file.items)};
    const char *title = NULL; // The first line of the comment above a function.
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (starts_with(line, "// ")) {
            title = title ? title : line + 3;
            continue;
        }
        sil_item item = {.line = line};
        if (starts_with(line, "sil ") || starts_with(line, "sil_global ")) {
            item.name = find_name(work, line);
            item.title = title ? title : item.name;
            for (bool is_open = opens_block(line); is_open && ++i < lines.count;) {
                append(work, &item.body, lines.items[i]);
                is_open = *lines.items[i] != '}';
            }
        }
        if (*line)
            file.items[file.count++] = item;
        title = NULL;
    }
    return file;
}

static bool are_equal(strings one, strings other) {
    size_t i = 0;
    while (i < one.count && i < other.count && strcmp(one.items[i], other.items[i]) == 0)
        i++;
    return i == one.count && i == other.count;
}

bool is_own_function(const sil_item *item) {
    return starts_with(item->line, "sil ") && item->body.count &&
           !matches(item->line, (const char *[]){"sil public_external *", "sil hidden_external *",
                                                 "sil package_external *", NULL});
}

size_t note_edits(sil_file *file, sil_file edited) {
    size_t count = 0;
    for (size_t i = 0; i < file->count && i < edited.count; i++) {
        sil_item *item = &file->items[i];
        item->new_body = edited.items[i].body;
        item->is_edited = strcmp(item->line, edited.items[i].line) == 0 &&
                          !are_equal(item->body, item->new_body) && is_own_function(item);
        count += item->is_edited;
    }
    return count;
}
