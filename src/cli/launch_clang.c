// `tenure cc clang++`: compiles a C++ file in two steps, with the frame pass between them.
//
// Whatever is not understood, fails or gains nothing goes to the compiler exactly as it was given.
// What passes between the steps stays in memory, so no file is left behind.
#include "cli/launcher.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Lists of patterns, each ending with NULL.
// clang-format off
static const char *const with_value[] = {
    "-o", "-x", "-I", "-D", "-U", "-F", "-L", "-B", "-MF", "-MT", "-MQ", "-MJ", "-include",
    "-include-pch", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "-iprefix",
    "-iframework", "--sysroot", "-target", "-arch", "-mllvm", "-Xclang", "-Xpreprocessor",
    "-Xassembler", "-Xlinker", "--param", NULL};

// These ask for other output, or for something that two steps would do twice or name differently.
static const char *const unhandled[] = {
    "@*", "-", "-E", "-S", "-M", "-MM", "-MJ*", "-Wp,*", "-###", "-v", "-o?*", "-x?*", "--output*",
    "-emit-*", "-flto*", "-fsyntax-only", "-save-temps*", "--save-temps*", "-fsanitize*",
    "-fprofile*", "-fcs-profile*", "-f*coverage*", "--coverage", "-fxray*", "-finstrument*",
    "-fmemory-profile*", "-pg", "-gsplit-dwarf*", "-grecord-*", "-frecord-*", "-ftime-*",
    "-fstack-usage", "-f*optimization-record*", "-fembed-bitcode*", "-fmodule*", "-fpass-plugin*",
    "-fopenmp-targets*", "--offload*", "--serialize-diagnostics", "--analyze", "--precompile",
    "--driver-mode*", "--*dependencies", "-fdump*", "-ast-*", "-fproc-stat*", NULL};
// clang-format on
static const char *const for_the_source[] = {"-x",   "-MD",  "-MMD", "-MP",
                                             "-MF*", "-MT*", "-MQ*", NULL};
static const char *const has_coroutines[] = {"-std=*++2?", "-fcoroutines*", NULL};
static const char *const is_cpp[] = {"*.cc", "*.cpp", "*.cxx", "*.c++", "*.C", "*.ii", NULL};

typedef struct job {
    char **words;              // The compiler, and its arguments.
    int count, source, output; // Places among the words.
    bool writes_dependencies, names_dependency_file, names_target;
} job;

static bool understand(job *j) {
    const char *name = basename(j->words[0]), *level = "-O0", *language = NULL;
    bool compiles = false, may_suspend = false;
    for (int i = 1; i < j->count; i++) {
        const char *word = j->words[i];
        if (matches(word, unhandled) || (*word != '-' && j->source) ||
            (matches(word, with_value) &&
             (i + 1 == j->count ||
              (strcmp(word, "-Xclang") == 0 && matches(j->words[i + 1], unhandled)))))
            return false;
        j->source = *word != '-' ? i : j->source;
        j->output = strcmp(word, "-o") == 0 ? i + 1 : j->output;
        language = strcmp(word, "-x") == 0 && !j->source ? j->words[i + 1] : language;
        level = strncmp(word, "-O", 2) == 0 ? word : level;
        compiles |= strcmp(word, "-c") == 0;
        may_suspend |= matches(word, has_coroutines);
        j->writes_dependencies |= strcmp(word, "-MD") == 0 || strcmp(word, "-MMD") == 0;
        j->names_dependency_file |= strncmp(word, "-MF", 3) == 0;
        j->names_target |= strncmp(word, "-MT", 3) == 0 || strncmp(word, "-MQ", 3) == 0;
        i += matches(word, with_value);
    }
    // A pipe could be read only once.
    struct stat file;
    return strstr(name, "clang") && !strstr(name, "clang-cl") && compiles && may_suspend &&
           j->source && stat(j->words[j->source], &file) == 0 && S_ISREG(file.st_mode) &&
           strcmp(level, "-O0") != 0 && strcmp(level, "-Og") != 0 &&
           (language ? strcmp(language, "c++") == 0 : matches(j->words[j->source], is_cpp));
}

// Runs the job's compiler with most of its arguments, then `more`. `streams` may hold -1.
static bool run_step(const job *j, bool reads_source, const char *const *more,
                     const int streams[3]) {
    const char **words = (const char **)calloc((size_t)j->count + 20, sizeof *words),
               **next = words;
    if (!words)
        return false;
    *next++ = j->words[0];
    if (isatty(STDERR_FILENO) && !getenv("NO_COLOR"))
        *next++ = "-fcolor-diagnostics";
    for (int i = 1, size; i < j->count; i += size) {
        size = 1 + matches(j->words[i], with_value);
        if (i + 1 != j->output && strcmp(j->words[i], "-c") != 0 &&
            (reads_source || (i != j->source && !matches(j->words[i], for_the_source))))
            next = (const char **)mempcpy((void *)next, (void *)&j->words[i],
                                          (size_t)size * sizeof *words);
    }
    while ((*next++ = *more++)) {
    }
    bool done = run_program(words, streams);
    free((void *)words);
    return done;
}

static bool emit_ir(const job *j, const char *object, int ir, int messages) {
    // The pipeline before a thin link optimises coroutines, but does not split them.
    const char *more[12] = {"-flto=thin", "-Xclang", "-fno-lto-unit", "-S", "-emit-llvm",
                            "-o",         "-"},
               **next = more + 7;
    char *dependencies = with_suffix(object, ".d");
    if (j->writes_dependencies && !j->names_dependency_file)
        next = (const char **)mempcpy((void *)next, (const char *[]){"-MF", dependencies},
                                      2 * sizeof *more);
    if (j->writes_dependencies && !j->names_target)
        memcpy((void *)next, (const char *[]){"-MQ", object}, 2 * sizeof *more);
    bool done = dependencies && run_step(j, true, more, (int[]){-1, ir, messages});
    free(dependencies);
    return done;
}

// Whether any frame shrinks. If so, `edited` has the new text.
static bool shrink(const char *name, int ir, FILE *edited) {
    size_t size = (size_t)lseek(ir, 0, SEEK_END);
    const char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, ir, 0);
    if (text == MAP_FAILED || !memmem(text, size, "@llvm.coro.begin", 16))
        return false;
    tn_context *context = tn_context_new();
    tn_module *module = NULL;
    bool done =
        context &&
        tn_module_parse(context, &(tn_input){name, text, size, TN_FORMAT_LLVM}, &module) == TN_OK &&
        tn_module_run(module, &(tn_options){.passes = "frame", .final = true}) == TN_OK &&
        tn_module_write(module, 0, to_stream, edited) == TN_OK;
    if (context && !done)
        fprintf(stderr, "tenure: warning: %s is compiled as usual: %s\n", name,
                tn_context_error(context)->message);
    tn_statistic statistic;
    bool has_changed = false;
    for (size_t i = 0; done && (statistic = tn_module_statistic(module, i)).name; i++)
        has_changed |= strcmp(statistic.name, "functions-changed") == 0 && statistic.value;
    tn_module_free(module);
    tn_context_free(context);
    return has_changed && fseek(edited, 0, SEEK_SET) == 0;
}

static bool compile(const job *j) {
    int ir = memfd_create("ir", MFD_CLOEXEC), messages = memfd_create("messages", MFD_CLOEXEC);
    FILE *edited = fdopen(memfd_create("edited", MFD_CLOEXEC), "w+");
    char *object =
        j->output ? strdup(j->words[j->output]) : with_suffix(basename(j->words[j->source]), ".o");
    const char *more[] = {
        "-c", "-Qunused-arguments", "-Wno-override-module", "-x", "ir", "-", "-o", object, NULL};
    bool done = ir >= 0 && messages >= 0 && edited && object && emit_ir(j, object, ir, messages) &&
                shrink(j->words[j->source], ir, edited) &&
                run_step(j, false, more, (int[]){fileno(edited), -1, messages});
    if (done)
        show_messages(messages);
    if (edited)
        fclose(edited);
    free(object);
    return done;
}

bool launch_clang(int count, char **words) {
    job j = {words, count};
    return understand(&j) && compile(&j);
}
