// `tenure cc`, and the launcher of each compiler. `words` are a compiler and its arguments.
#ifndef TN_LAUNCHER_LAUNCHER_H
#define TN_LAUNCHER_LAUNCHER_H

#include <stdbool.h>

// Returns an exit status, if it returns.
int launch_compiler(int count, char **words);

// Each becomes the compiler. If it returns, the compiler has yet to do the job.
void launch_llvm(char **words); // clang or Flang.
void launch_swift(int count, char **words);

// Whether a driver under `tenure cc swiftc` has started this program as its front end.
bool is_swift_frontend(void);
// `words` are the front end's arguments, after a name. Returns an exit status, if it returns.
int run_swift_frontend(char **words);

#endif
