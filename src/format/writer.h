// The writer that all formats share.
#ifndef TN_FORMAT_WRITER_H
#define TN_FORMAT_WRITER_H

#include "ir/format.h"

// Appends the text of `function` to `pieces`, which grows in `arena`. A piece is part of the
// input wherever the text was not edited.
tn_status tn_render(tn_function *function, tn_arena *arena, tn_texts *pieces, tn_error *error);

// Renders `function` into memory from `keep`, so that its IR can go.
tn_status tn_render_and_drop(tn_function *function, tn_arena *keep, tn_arena *scratch,
                             tn_error *error);

// The text of `function` as it is now.
tn_status tn_render_joined(tn_function *function, tn_arena *arena, tn_error *error, tn_text *out);

// Reads `text` into `arena`, as another version of `function`.
tn_status tn_function_reread(const tn_function *function, tn_text text, tn_arena *arena,
                             tn_error *error, tn_function **out);

// These replace the `pieces` of a whole module.
tn_status tn_strip_comments(const tn_module *module, tn_arena *arena, tn_texts *pieces);
tn_status tn_diff(const tn_module *module, tn_arena *arena, tn_texts *pieces);

// The blanks that start the line at `at` in the input.
tn_text tn_indent_at(const tn_module *module, const char *at);

#endif
