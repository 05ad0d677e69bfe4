// What the launchers of the several compilers share.
#ifndef TN_CLI_LAUNCHER_H
#define TN_CLI_LAUNCHER_H

#include "cli/cli.h"

// ---- launcher.c

// Whether `word` matches one of the shell patterns, whose list ends with NULL.
bool matches(const char *word, const char *const *patterns);
// Writes to a FILE, for `tn_module_write`.
bool to_stream(void *stream, const char *data, size_t size);

// ---- launch_*.c

// `words` are a compiler and its arguments. False means that the compiler has yet to do the job.
bool launch_flang(char **words);
// Becomes the compiler. If this returns, the compiler has yet to do the job.
void launch_clang(char **words);

// ---- swift/frontend.c

// Becomes the driver. If this returns, the compiler has yet to do the job.
void launch_swift(int count, char **words);

#endif
