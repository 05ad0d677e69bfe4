// What a launcher needs to compile in several steps: memory, temporary files and child processes.
#ifndef TN_TOOL_WORKSPACE_H
#define TN_TOOL_WORKSPACE_H

#include "tool/files.h"

// Words of a command, or lines of a text. Once there is an item, NULL follows the last.
typedef struct strings {
    const char **items;
    size_t count, capacity;
} strings;

// Owns a private folder, and all memory that the functions below return. While it is open, a
// request to stop fails every further step, and takes effect once the folder is gone.
typedef struct workspace {
    char *folder;
    struct allocation *allocations;
    sigset_t signals; // Those that were blocked before.
} workspace;

// On failure, this has told the user why, and nothing needs closing.
bool open_workspace(workspace *out);
void close_workspace(workspace *work);

// Zeroed memory. Running out ends the program.
void *allocate(workspace *work, size_t count, size_t size);
__attribute__((format(printf, 2, 3))) char *print(workspace *work, const char *format, ...);

void append(workspace *work, strings *list, const char *item);
// `items` end with NULL.
void append_all(workspace *work, strings *list, const char *const *items);
#define APPEND(work, list, ...) append_all(work, list, (const char *const[]){__VA_ARGS__, NULL})

// Whether `word` matches one of the shell patterns, whose list ends with NULL.
bool matches(const char *word, const char *const *patterns);
strings split_lines(workspace *work, const char *text);
char *join(workspace *work, strings parts, const char *separator);
// `text` with `new` in place of every `old`.
char *replace_all(workspace *work, const char *text, const char *old, const char *new);
// `text` as LLVM IR writes a string, with the quotes.
char *quote_for_llvm(workspace *work, const char *text);

// The path of `name` in the workspace's folder.
char *temporary(workspace *work, const char *name);
// The bytes of a file with a NUL after them, or NULL. `size` may be NULL.
char *load_file(workspace *work, const char *path, size_t *size);
bool save_file(const char *path, const char *text);
bool save_lines(const char *path, strings lines);
bool is_regular_file(const char *path);
// Gives `path` the bytes of `from` in one step, or says why not and leaves it as it was.
bool replace_file(workspace *work, const char *path, const char *from);

// Runs `words` with standard output and error appended to these files. NULL leaves a stream as it
// is. Returns the status of `waitpid`, or -1 if the program did not start.
int run_command(workspace *work, strings words, const char *output, const char *errors);
// Whether `words` succeed. What they print goes to `*messages`, if that is not NULL.
bool run_quietly(workspace *work, strings words, const char **messages);

// Runs checked `passes` on the file `path`, and returns the new text. Returns NULL if nothing
// changes, and then also sets `*failure` if that is for an error.
const char *optimise_file(workspace *work, const char *path, const char *passes,
                          const char **failure);

// Tells the user why the result for `subject` is the plain compiler's.
void explain_plain_result(const char *subject, const char *reason);

#endif
