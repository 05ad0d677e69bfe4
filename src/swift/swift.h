// Carries edits of SIL over to what Swift compiles. launcher/swift.c explains how they fit
// together.
#ifndef TN_SWIFT_SWIFT_H
#define TN_SWIFT_SWIFT_H

#include "tool/workspace.h"

#include <string.h>

static inline bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool opens_block(const char *line) { return *line && line[strlen(line) - 1] == '{'; }

// For `tdestroy`, on a tree whose keys belong to the workspace.
static inline void keep_key(void *key) { (void)key; }

// ---- sil.c

// A function, a global, or any other line of a SIL file.
typedef struct sil_item {
    const char *line;       // The first, if there are more.
    const char *name;       // The symbol of a function or a global. NULL for other lines.
    const char *title;      // Its name for people.
    strings body, new_body; // Before and after the passes, with the closing brace.
    bool is_edited;
    bool is_body_rejected, is_rejected; // By Swift, when it read them back.
} sil_item;

typedef struct sil_file {
    sil_item *items;
    size_t count;
} sil_file;

sil_file read_sil(workspace *work, const char *text);
// Whether `item` is a function with a body that no other module compiles.
bool is_own_function(const sil_item *item);
// Notes the bodies of such functions that differ in `edited`, and returns their number.
size_t note_edits(sil_file *file, sil_file edited);

// ---- readback.c

// Compiles the edited functions of `file` to LLVM IR with `command`: `ir[0]` as they were, and
// `ir[1]` as they are now. Those that Swift does not read back are missing from both. The module
// that `file` belongs to must be in the workspace's folder, ready to import.
bool lower_edited_functions(workspace *work, sil_file file, strings command,
                            const char *module_name, const char *ir[2]);

// ---- deinit.c

// Each names a deinitialiser that could show in which order objects die, or gives NULL: the first
// one of the module's own, the second one of another module. `file` has the whole module.
const char *find_observant_deinit(workspace *work, sil_file file);
const char *find_foreign_deinit(workspace *work, sil_file file, bool is_testable);

// ---- llvm_text.c

typedef struct llvm_text llvm_text;

llvm_text *read_llvm(workspace *work, const char *text);
bool save_llvm(const char *path, const llvm_text *module);
bool defines_function(workspace *work, const llvm_text *module, const char *name);

// ---- transfer.c

// Edits the function `name` of `real` as `after` differs from `before`. Fails, and changes nothing,
// unless `before` has the same instructions as `real`.
bool transfer_edit(workspace *work, const char *name, const llvm_text *before,
                   const llvm_text *after, llvm_text *real);

// ---- order.c

// The functions of `edited` whose objects may die in another order than in `plain`. LLVM has
// optimised both.
strings find_reordered(workspace *work, const llvm_text *plain, const llvm_text *edited);

// ---- object.c

// Whether two ELF object files have the same sections: equal data, and code of about one size.
bool do_objects_agree(workspace *work, const char *one, const char *other);

#endif
