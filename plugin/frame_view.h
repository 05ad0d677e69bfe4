// Finds what is in a coroutine's frame, for `tenure frames`.
#ifndef TN_PLUGIN_FRAME_VIEW_H
#define TN_PLUGIN_FRAME_VIEW_H

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Function.h>

namespace tenure {

// Calls `edit`, which may run passes on `coroutine`, and then appends records to the file `path`:
// one for the frame that the pipeline `split` makes of it, and one for each thing in that frame.
//
// A record is eight fields, each ended by a NUL: kind, offset, bytes, name, type, file, line and
// symbol. A frame's own record has the kind `frame`, and the function's short name as its type.
void view_frame(llvm::Function &coroutine, llvm::function_ref<void()> edit, llvm::StringRef split,
                llvm::StringRef path);

} // namespace tenure

#endif
