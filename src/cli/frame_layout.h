// The frames that a compiler really makes, as the plugin reports them.
#ifndef TN_CLI_FRAME_LAYOUT_H
#define TN_CLI_FRAME_LAYOUT_H

#include "cli/cli.h"
#include "tool/workspace.h"

// A frame, or something in one. Texts are empty, and the line is 0, where they are not known.
typedef struct frame_part {
    const char *kind, *name, *type, *file, *symbol;
    uint64_t offset, bytes, line;
    bool is_shared; // An earlier part has some of its bytes.
} frame_part;

typedef struct frame_layout {
    frame_part whole;
    frame_part *parts; // By offset. They cover the frame.
    size_t part_count;
    const struct frame_layout *other; // The same coroutine in the other build, or NULL.
} frame_layout;

typedef struct frame_layouts {
    frame_layout *items; // The largest first.
    size_t count;
    bool is_with_tenure;
} frame_layouts;

// ---- frame_table.c

void put_frame_table(workspace *work, FILE *out, const frame_layouts *frames);
void put_frame_json(FILE *out, const frame_layouts *frames);

#endif
