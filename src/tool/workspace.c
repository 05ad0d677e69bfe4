// Memory, temporary files and child processes for the launchers.
#include "tool/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct allocation {
    struct allocation *next;
    max_align_t bytes[];
} allocation;

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, 0};

bool open_workspace(workspace *out) {
    *out = (workspace){0};
    sigset_t stops;
    sigemptyset(&stops);
    for (const int *stop = stop_signals; *stop; stop++) {
        // An ignored signal, as under `nohup`, would count as pending if it were blocked.
        struct sigaction current;
        if (sigaction(*stop, NULL, &current) == 0 && current.sa_handler != SIG_IGN)
            sigaddset(&stops, *stop);
    }
    sigprocmask(SIG_BLOCK, &stops, &out->signals);
    const char *parent = getenv("TMPDIR");
    out->folder = mkdtemp(print(out, "%s/tenure-XXXXXX", parent && *parent ? parent : "/tmp"));
    if (out->folder)
        return true;
    explain_plain_result("everything",
                         print(out, "no temporary folder can be made: %s", strerror(errno)));
    close_workspace(out);
    return false;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void close_workspace(workspace *work) {
    if (work->folder)
        nftw(work->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    for (allocation *next; work->allocations; work->allocations = next) {
        next = work->allocations->next;
        free(work->allocations);
    }
    sigprocmask(SIG_SETMASK, &work->signals, NULL);
}

static bool is_asked_to_stop(void) {
    sigset_t pending;
    sigpending(&pending);
    const int *stop = stop_signals;
    while (*stop && !sigismember(&pending, *stop))
        stop++;
    return *stop != 0;
}

// ---- Memory and text

void *allocate(workspace *work, size_t count, size_t size) {
    allocation *made = calloc(1, sizeof *made + count * size);
    if (!made) {
        close_workspace(work);
        exit(!complain("out of memory"));
    }
    made->next = work->allocations;
    work->allocations = made;
    return made->bytes;
}

char *print(workspace *work, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = allocate(work, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void append(workspace *work, strings *list, const char *item) {
    if (list->count + 1 >= list->capacity) {
        list->capacity = 2 * list->count + 8;
        const char **grown = allocate(work, list->capacity, sizeof *grown);
        for (size_t i = 0; i < list->count; i++)
            grown[i] = list->items[i];
        list->items = grown;
    }
    list->items[list->count++] = item;
    list->items[list->count] = NULL;
}

void append_all(workspace *work, strings *list, const char *const *items) {
    for (; items && *items; items++)
        append(work, list, *items);
}

bool matches(const char *word, const char *const *patterns) {
    while (*patterns && fnmatch(*patterns, word, 0) != 0)
        patterns++;
    return *patterns != NULL;
}

strings split_lines(workspace *work, const char *text) {
    strings lines = {0};
    for (char *rest = print(work, "%s", text); rest && *rest;)
        append(work, &lines, strsep(&rest, "\n"));
    return lines;
}

char *join(workspace *work, strings parts, const char *separator) {
    size_t size = 1;
    for (size_t i = 0; i < parts.count; i++)
        size += strlen(separator) + strlen(parts.items[i]);
    char *made = allocate(work, size, 1), *end = made;
    for (size_t i = 0; i < parts.count; i++)
        end = stpcpy(stpcpy(end, i ? separator : ""), parts.items[i]);
    return made;
}

char *replace_all(workspace *work, const char *text, const char *old, const char *new) {
    size_t count = 0, old_size = strlen(old);
    for (const char *at = text; (at = strstr(at, old)); at += old_size)
        count++;
    char *made = allocate(work, strlen(text) + count * strlen(new) + 1, 1), *end = made;
    for (const char *at; (at = strstr(text, old)); text = at + old_size)
        end = stpcpy(mempcpy(end, text, (size_t)(at - text)), new);
    stpcpy(end, text);
    return made;
}

char *quote_for_llvm(workspace *work, const char *text) {
    char *made = allocate(work, 3 * strlen(text) + 3, 1), *end = stpcpy(made, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at == '\\')
            end = stpcpy(end, "\\\\");
        else
            end += sprintf(end, *at >= ' ' && *at <= '~' && *at != '"' ? "%c" : "\\%02X", *at);
    stpcpy(end, "\"");
    return made;
}

// ---- Files

char *temporary(workspace *work, const char *name) {
    return print(work, "%s/%s", work->folder, name);
}

char *load_file(workspace *work, const char *path, size_t *size) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    struct stat status;
    size_t expected = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0;
    char *text = allocate(work, expected + 1, 1);
    bool is_whole = fread(text, 1, expected + 1, file) == expected && !ferror(file);
    fclose(file);
    if (size)
        *size = expected;
    return is_whole ? text : NULL;
}

bool save_lines(const char *path, strings lines) {
    FILE *file = fopen(path, "we");
    bool done = file != NULL;
    for (size_t i = 0; done && i < lines.count; i++)
        done = fputs(lines.items[i], file) >= 0 && fputc('\n', file) >= 0;
    return file && fclose(file) == 0 && done;
}

bool save_file(const char *path, const char *text) { return save_lines(path, (strings){&text, 1}); }

bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool replace_file(workspace *work, const char *path, const char *from) {
    size_t size;
    const char *bytes = load_file(work, from, &size);
    target file;
    return bytes && open_target(path, &file) &&
           close_target(&file, write_target(&file, bytes, size));
}

// ---- Steps

int run_command(workspace *work, strings words, const char *output, const char *errors) {
    if (is_asked_to_stop())
        return -1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int mode = O_WRONLY | O_CREAT | O_APPEND;
    if (output)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, mode, 0600);
    if (errors)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors, mode, 0600);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &work->signals);

    pid_t child;
    int status = -1;
    char **arguments = (char **)words.items;
    if (posix_spawnp(&child, arguments[0], &actions, &attributes, arguments, environ) == 0)
        waitpid(child, &status, 0);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

bool run_quietly(workspace *work, strings words, const char **messages) {
    const char *log = temporary(work, "messages");
    unlink(log);
    int status = run_command(work, words, log, log);
    if (messages && !(*messages = load_file(work, log, NULL)))
        *messages = "";
    return status == 0;
}

static bool to_stream(void *stream, const char *data, size_t size) {
    return fwrite(data, 1, size, stream) == size;
}

const char *optimise_file(workspace *work, const char *path, const char *passes,
                          const char **failure) {
    tn_input input = {.file = basename(path)};
    input.text = load_file(work, path, &input.size);
    const char *edited_path = print(work, "%s.edited", path), *edited = NULL;
    FILE *file = fopen(edited_path, "we");
    tn_context *context = input.text && file ? tn_context_new() : NULL;
    tn_module *module = NULL;
    tn_options options = {.passes = passes, .final = true, .check = true};
    tn_status status = context ? tn_module_parse(context, &input, &module) : TN_ERROR_OUTPUT;
    if (status == TN_OK)
        status = tn_module_run(module, &options);
    if (status == TN_OK)
        status = tn_module_write(module, 0, to_stream, file);
    if (file && fclose(file) == 0 && status == TN_OK)
        edited = load_file(work, edited_path, NULL);
    if (!edited)
        *failure = status == TN_OK || status == TN_ERROR_OUTPUT
                       ? "a temporary file cannot be written"
                       : print(work, "the passes failed: %s", tn_context_error(context)->message);
    tn_module_free(module);
    tn_context_free(context);
    return edited && strcmp(edited, input.text) != 0 ? edited : NULL;
}

void explain_plain_result(const char *subject, const char *reason) {
    if (!is_asked_to_stop())
        fprintf(stderr, "tenure: note: %s is compiled as usual: %s\n", subject, reason);
}
