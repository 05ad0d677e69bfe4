// `tenure cc`: runs a compiler in steps, with tenure between them.
//
// Each compiler has a file of its own. Whatever that declines goes to the compiler as it was given.
#include "cli/launcher.h"

#include <errno.h>
#include <fnmatch.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

bool matches(const char *word, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, word, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

char *with_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(basename(path), '.');
    char *made;
    return asprintf(&made, "%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path,
                    suffix) < 0
               ? NULL
               : made;
}

bool run_program(const char *const *words, const int streams[3]) {
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status = -1;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        if (streams[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (posix_spawnp(&child, words[0], &actions, NULL, (char **)words, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

bool to_stream(void *stream, const char *data, size_t size) {
    return fwrite(data, 1, size, stream) == size;
}

void show_messages(int messages) {
    char buffer[4096];
    ssize_t size;
    for (off_t at = 0; (size = pread(messages, buffer, sizeof buffer, at)) > 0; at += size)
        fwrite(buffer, 1, (size_t)size, stderr);
}

int launch_compiler(int count, char **words) {
    if (count == 0)
        return !complain("cc needs a compiler and its arguments");
    const char *name = basename(words[0]);
    if (strstr(name, "flang") ? launch_flang(words) : launch_clang(count, words))
        return EXIT_SUCCESS;
    execvp(words[0], words);
    complain("cannot run '%s': %s", words[0], strerror(errno));
    return 127;
}
