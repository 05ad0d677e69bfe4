#include "launcher/plugin.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Lists of patterns, each ending with NULL.
static const char *const caches[] = {"ccache", "sccache", "*/ccache", "*/sccache", NULL};
static const char *const llds[] = {"*/lld", "*ld.lld", "*ld.lld-[0-9][0-9]", NULL};
static const char *const stops_before_linking[] = {"-c", "-S", "-E", "-fsyntax-only", NULL};

bool adds_plugin(const char *word) {
    return matches(word, (const char *[]){"-fpass-plugin=*libtenure-llvm-*",
                                          "-fplugin=*libtenure-llvm-*", NULL});
}

static bool names_watcher(workspace *work, const char *flags, int files_left) {
    if (strstr(flags, "-fsanitize=") || strstr(flags, "-fmemory-profile"))
        return true;
    for (char *rest = print(work, "%s", flags), *word; (word = strsep(&rest, "\n\r\t "));) {
        const char *path = *word == '@'        ? word + 1
                           : strchr(word, '=') ? strchr(word, '=') + 1
                                               : word;
        bool has_flags = matches(word, (const char *[]){"@*", "--config=*", "*.cfg", NULL});
        const char *text =
            files_left && has_flags && is_regular_file(path) ? load_file(work, path, NULL) : NULL;
        if (text && names_watcher(work, text, files_left - 1))
            return true;
    }
    return false;
}

bool watches_storage(workspace *work, const char *const *command) {
    enum { MAX_NESTED_FILES = 4 };
    for (const char *const *word = command + 1; *word; word++) {
        bool is_file = **word == '@' && is_regular_file(*word + 1);
        const char *flags = is_file ? load_file(work, *word + 1, NULL) : *word;
        if (flags && names_watcher(work, flags, MAX_NESTED_FILES))
            return true;
    }
    return false;
}

size_t find_compiler(const char *const *command) {
    size_t at = 0;
    while (command[at + 1] && matches(command[at], caches))
        at++;
    return at;
}

strings with_flags(workspace *work, const char *const *command, const char *const *flags) {
    strings made = {0};
    size_t compiler = find_compiler(command);
    for (size_t i = 0; i <= compiler; i++)
        append(work, &made, command[i]);
    append_all(work, &made, flags);
    append_all(work, &made, command + compiler + 1);
    return made;
}

// All that `command` prints, or NULL if it fails.
static char *output_of(workspace *work, const char *const *command) {
    workspace own;
    strings words = {0};
    const char *text;
    if (!open_workspace(&own))
        return NULL;
    append_all(&own, &words, command);
    char *copy = run_quietly(&own, words, &text) ? print(work, "%s", text) : NULL;
    close_workspace(&own);
    return copy;
}

static const char *resolve(workspace *work, const char *path) {
    char *real = realpath(path, NULL);
    const char *copy = real ? print(work, "%s", real) : NULL;
    free(real);
    return copy;
}

// ---- Which LLVM a program has

static const char *search_path(workspace *work, const char *name) {
    const char *folders = getenv("PATH");
    for (char *rest = folders && !strchr(name, '/') ? print(work, "%s", folders) : NULL; rest;) {
        const char *folder = strsep(&rest, ":");
        const char *path = print(work, "%s/%s", *folder ? folder : ".", name);
        if (access(path, X_OK) == 0 && is_regular_file(path))
            return path;
    }
    return name;
}

// The major version of the LLVM library that `program` loads, or 0. To ask the compiler would take
// as long as to compile a small file.
static int linked_llvm(const char *program) {
    enum { SEARCHED = 1 << 23, DIGITS = 3 }; // The names of its libraries come before its code.
    static const char library[] = "\0libLLVM.so.";
    int file = is_regular_file(program) ? open(program, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return 0;
    off_t end = lseek(file, 0, SEEK_END);
    size_t size = end < SEARCHED ? (size_t)end : SEARCHED;
    char *bytes = end > DIGITS ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    char digits[DIGITS + 1] = "";
    close(file);
    if (bytes == MAP_FAILED)
        return 0;
    const char *name = memmem(bytes, size - DIGITS, library, sizeof library - 1);
    if (name)
        memcpy(digits, name + sizeof library - 1, DIGITS);
    munmap(bytes, size);
    return (int)strtol(digits, NULL, 10);
}

// For a script, or a compiler with its own copy of LLVM.
static int reported_llvm(workspace *work, const char *compiler, const char *driver) {
    const char *sign = print(work, "%s version ", driver);
    const char *text = output_of(work, (const char *[]){compiler, "--version", NULL});
    const char *at = text ? strstr(text, sign) : NULL;
    return at ? (int)strtol(at + strlen(sign), NULL, 10) : 0;
}

// ---- Plugins

// It lies beside the command where it is built, and among the libraries once it is installed.
static const char *plugin_for_llvm(workspace *work, int version) {
    const char *self = resolve(work, "/proc/self/exe");
    if (!self)
        return NULL;
    const char *folder = print(work, "%.*s", (int)(basename(self) - self), self);
    const char *name = print(work, "libtenure-llvm-%d.so", version);
    const char *built = resolve(work, print(work, "%s%s", folder, name));
    return built ? built : resolve(work, print(work, "%s%s/%s", folder, TN_BIN_TO_LIB, name));
}

// Flang reads no device, so the empty module is a file.
static bool can_load(const char *compiler, const char *plugin) {
    workspace own;
    strings words = {0};
    if (!open_workspace(&own))
        return false;
    const char *empty = temporary(&own, "empty.ll");
    APPEND(&own, &words, compiler, print(&own, "-fpass-plugin=%s", plugin), "-O1", "-S",
           "-emit-llvm", empty, "-o", "-");
    bool loads = save_file(empty, "") && run_quietly(&own, words, NULL);
    close_workspace(&own);
    return loads;
}

const char *find_plugin(workspace *work, const char *const *command, const char *driver,
                        const char **reason) {
    const char *compiler = command[find_compiler(command)];
    const char *program = resolve(work, search_path(work, compiler));
    int linked = program && strstr(basename(program), driver) ? linked_llvm(program) : 0;
    int version = linked ? linked : reported_llvm(work, compiler, driver);
    const char *plugin = plugin_for_llvm(work, version);
    if (plugin && (linked || can_load(compiler, plugin)))
        return plugin;
    *reason = plugin    ? print(work, "%s cannot load %s", compiler, plugin)
              : version ? print(work, "there is no plugin for LLVM %d", version)
                        : print(work, "tenure does not know the compiler %s", compiler);
    return NULL;
}

// The driver's last job from its first word on, or NULL. The driver knows the linker and its flags,
// from whatever response or configuration file.
static char *last_job(workspace *work, const char *const *command) {
    static const char start[] = "\n \"";
    for (const char *const *word = command + 1; *word; word++)
        if (matches(*word, stops_before_linking) ||
            (**word == '@' && !is_regular_file(*word + 1))) // A pipe can be read only once.
            return NULL;
    strings asking =
        with_flags(work, command + find_compiler(command), (const char *[]){"-###", NULL});
    char *last = NULL;
    for (char *at = output_of(work, asking.items); at && (at = strstr(at, start)); at = last)
        last = at + strlen(start);
    return last;
}

strings with_linker_plugin(workspace *work, const char *const *command) {
    char *job = last_job(work, command);
    bool is_thin = job && strstr(job, "\"-plugin-opt=thinlto\"");
    const char *linker = job ? resolve(work, strsep(&job, "\"")) : NULL;
    bool is_lld = linker && matches(linker, llds);
    const char *plugin = is_lld ? plugin_for_llvm(work, linked_llvm(linker)) : NULL;
    if (is_thin && !plugin)
        explain_plain_result("what ThinLTO links",
                             is_lld ? "there is no plugin for this lld"
                                    : "only lld loads a plugin; add -fuse-ld=lld");
    strings flags = {0};
    if (plugin) // -load is in time for the plugin's options to be read.
        APPEND(work, &flags, "-Xlinker", print(work, "--mllvm=-load=%s", plugin), "-Xlinker",
               print(work, "--load-pass-plugin=%s", plugin));
    if (plugin && watches_storage(work, command))
        APPEND(work, &flags, "-Xlinker", "--mllvm=-tenure-keep-storage");
    return with_flags(work, command, flags.items);
}
