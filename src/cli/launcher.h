// What the launchers of the several compilers share.
#ifndef TN_CLI_LAUNCHER_H
#define TN_CLI_LAUNCHER_H

#include "cli/cli.h"

// ---- launcher.c

// Whether `word` matches one of the shell patterns, whose list ends with NULL.
bool matches(const char *word, const char *const *patterns);
// `path` with another suffix, for the caller to free.
char *with_suffix(const char *path, const char *suffix);
// Runs `words`, which end with NULL, and says whether that succeeded. `streams` are its standard
// input, output and error; -1 leaves one as it is.
bool run_program(const char *const *words, const int streams[3]);
// Writes to a FILE, for `tn_module_write`.
bool to_stream(void *stream, const char *data, size_t size);
// Copies all that a step wrote to the file `messages` to standard error.
void show_messages(int messages);

// ---- launch_*.c

// `words` are a compiler and its arguments. False means that the compiler has yet to do the job.
bool launch_clang(int count, char **words);
bool launch_flang(char **words);

#endif
