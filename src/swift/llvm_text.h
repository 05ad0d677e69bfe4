// LLVM IR as lines of text. A local is a value or a block of a function.
#ifndef TN_SWIFT_LLVM_TEXT_H
#define TN_SWIFT_LLVM_TEXT_H

#include "swift/swift.h"

enum {
    LOCAL = '\1', // Stands for a local in the text of a line.
    NONE = 0,     // The number of no local, and of no instruction.
};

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

// Fails if `module` does not define `name`.
bool read_function(workspace *work, const llvm_text *module, const char *name, function *out);
// Whatever their locals are called. Of their first lines, only the parameters count.
bool have_same_instructions(const function *real, const function *before);
// The end of the name, perhaps in quotes, that starts at `name`.
const char *name_end(const char *name);
// Whether `module` defines or declares the function whose name starts at `spelling`, after its @.
bool has_function(workspace *work, const llvm_text *module, const char *spelling);

#endif
