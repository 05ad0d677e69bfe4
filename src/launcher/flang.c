// `tenure cc flang`: compiles Fortran with tenure's passes run on its FIR.
//
// `flang -###` lists the driver's jobs: a front end for each source, then perhaps a linker. They
// run here as listed, so the messages, module files and objects are Flang's own. After each front
// end, its command is repeated to get the FIR. If the passes change that, the unedited FIR must
// first compile to the very object that the source gave; only then does the object of the edited
// FIR take its place.
//
// If a job fails, its messages are dropped and the driver takes over, to report in its own way.
#include "launcher/launcher.h"
#include "launcher/plugin.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Lists of patterns, each ending with NULL.
static const char *const code_actions[] = {"-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc", NULL};
static const char *const fortran_languages[] = {"f95", "f95-*", NULL};
static const char *const driver_errors[] = {"*error: *", NULL};
static const char *const driver_messages[] = {"*warning: *", "*note: *", "*remark: *", NULL};
// Front-end flags that tie the object to another file, which an edit would put out of step.
static const char *const tying_flags[] = {"-split-dwarf-*",
                                          "-save-temps*",
                                          "-opt-record-file",
                                          "-fprofile-*",
                                          "-fopenmp-targets*",
                                          "--offload-targets*",
                                          "-fopenmp-is-target-device",
                                          "-fembed-offload-*",
                                          NULL};

// A front-end job that turns one Fortran source into code.
typedef struct front_end {
    strings command; // Without the action, the output, the language and the source.
    const char *action, *output, *language, *source;
    bool has_debug_info;
} front_end;

static const char *find_word(strings words, const char *const *patterns) {
    for (size_t i = 1; i < words.count; i++)
        if (matches(words.items[i], patterns))
            return words.items[i];
    return NULL;
}

// ---- The driver's list of jobs

// Reads a line such as ` "flang" "-fc1" "a\"b.f90"`, and moves `*text` to its end.
static strings read_job(workspace *work, const char **text) {
    strings words = {0};
    const char *at = *text;
    while (at[0] == ' ' && at[1] == '"') {
        const char *end = at += 2;
        while (*end && *end != '"')
            end += *end == '\\' && end[1] ? 2 : 1;
        char *word = allocate(work, (size_t)(end - at) + 1, 1);
        append(work, &words, word);
        for (; at < end; at++)
            *word++ = *at == '\\' ? *++at : *at;
        at += *at == '"';
    }
    *text = at;
    return words;
}

typedef struct plan {
    strings *jobs;
    size_t job_count;
    strings messages; // The driver's own warnings.
} plan;

// Fails if the driver has an error to report.
static bool ask_driver(workspace *work, char **words, plan *out) {
    // The objects that the driver names for a link then lie in the workspace.
    strings command = {0};
    APPEND(work, &command, "env", print(work, "TMPDIR=%s", work->folder), words[0], "-###");
    const char *plain = getenv("NO_COLOR"), *terminal = getenv("TERM");
    if (isatty(STDERR_FILENO) && !(plain && *plain) && terminal && strcmp(terminal, "dumb") != 0)
        append(work, &command, "-fcolor-diagnostics");
    const char *reason, *plugin = find_plugin(work, (const char *const *)words, "flang", &reason);
    if (plugin)
        append(work, &command, print(work, "-fpass-plugin=%s", plugin));
    append_all(work, &command, with_linker_plugin(work, (const char *const *)words).items + 1);
    const char *text;
    if (!run_quietly(work, command, &text))
        return false;

    *out = (plan){.jobs = allocate(work, split_lines(work, text).count, sizeof *out->jobs)};
    while (*text) {
        strings job = read_job(work, &text);
        if (job.count)
            out->jobs[out->job_count++] = job;
        size_t size = strcspn(text, "\n");
        const char *line = print(work, "%.*s", (int)size, text);
        if (matches(line, driver_errors))
            return false;
        if (matches(line, driver_messages))
            append(work, &out->messages, line);
        text += size + (text[size] == '\n');
    }
    return true;
}

// The source is the last word of such a job.
static bool read_front_end(workspace *work, strings job, front_end *out) {
    if (job.count < 3 || strcmp(job.items[1], "-fc1") != 0)
        return false;
    *out = (front_end){.source = job.items[job.count - 1]};
    for (size_t i = 0; i + 1 < job.count; i++) {
        const char *word = job.items[i];
        if (strcmp(word, "-o") == 0)
            out->output = job.items[++i];
        else if (strcmp(word, "-x") == 0)
            out->language = job.items[++i];
        else if (matches(word, code_actions))
            out->action = word;
        else
            append(work, &out->command, word);
    }
    out->has_debug_info = find_word(out->command, (const char *[]){"-debug-info-*", NULL});
    return out->action && out->output && out->language && matches(out->language, fortran_languages);
}

// Why the job is not worth or not safe to repeat, or NULL.
static const char *find_obstacle(workspace *work, const front_end *job) {
    const char *level = find_word(job->command, (const char *[]){"-O*", NULL});
    const char *flag = find_word(job->command, tying_flags);
    if (flag)
        return print(work, "the front end's %s ties the object to another file", flag);
    if (find_word(job->command, (const char *[]){"-record-command-line", NULL}))
        return "-frecord-command-line would record another command";
    if (!level || strcmp(level, "-O0") == 0)
        return "optimisation is off";
    if (strcmp(job->source, "-") == 0 || !is_regular_file(job->source))
        return "it can be read only once";
    if (strcmp(job->output, "-") == 0 ||
        (access(job->output, F_OK) == 0 && !is_regular_file(job->output)))
        return "the output is not a regular file";
    return NULL;
}

// ---- One source

// Repeats the front end with other `flags`, which end with NULL.
static bool repeat(workspace *work, const front_end *job, const char *const *flags,
                   const char *language, const char *input, const char *output) {
    strings command = {0};
    append_all(work, &command, job->command.items);
    append_all(work, &command, flags);
    APPEND(work, &command, "-o", output, "-x", language, input);
    return run_quietly(work, command, NULL);
}

static bool compile_fir(workspace *work, const front_end *job, const char *fir,
                        const char *output) {
    const char *as_asked[] = {job->action, NULL};
    if (!job->has_debug_info)
        return repeat(work, job, as_asked, "fir", fir, output);

    // Flang names the compile unit after its input. So stop at LLVM IR, before any optimisation,
    // and put the source's name back.
    const char *unoptimised[] = {"-emit-llvm", "-mllvm", "-opt-bisect-limit=0", NULL};
    const char *path = temporary(work, "unit.ll"), *text = NULL;
    if (repeat(work, job, unoptimised, "fir", fir, path))
        text = load_file(work, path, NULL);
    return text &&
           save_file(path, replace_all(work, text, quote_for_llvm(work, fir),
                                       quote_for_llvm(work, job->source))) &&
           repeat(work, job, as_asked, "ir", path, output);
}

static bool have_same_bytes(workspace *work, const char *one, const char *other) {
    size_t size, other_size;
    const char *bytes = load_file(work, one, &size);
    const char *other_bytes = load_file(work, other, &other_size);
    return bytes && other_bytes && size == other_size && memcmp(bytes, other_bytes, size) == 0;
}

// Replaces the output of a job that has run. Returns why it could not, or NULL.
static const char *improve(workspace *work, const front_end *job) {
    const char *fir = temporary(work, "unit.fir"), *object = temporary(work, "unit.o");
    const char *with_locations[] = {"-emit-fir", "-mmlir", "--mlir-print-debuginfo", NULL};
    if (!repeat(work, job, with_locations, job->language, job->source, fir))
        return "Flang does not write its FIR";
    // A function with a slot could not be inlined. So slots are left to the plugin, after inlining.
    const char *failure = NULL, *edited = optimise_file(work, fir, "before-linking", &failure);
    if (!edited)
        return failure;
    if (!compile_fir(work, job, fir, object))
        return "Flang does not read its own FIR back";
    if (!have_same_bytes(work, object, job->output))
        return "its FIR, even unedited, compiles to another object than the source does";
    if (!save_file(fir, edited) || !compile_fir(work, job, fir, object))
        return "Flang rejects the edited FIR";
    return replace_file(work, job->output, object) ? NULL : "the output cannot be replaced";
}

// ---- The whole command

static void show_file(workspace *work, const char *path, FILE *stream) {
    size_t size;
    const char *bytes = load_file(work, path, &size);
    if (bytes)
        fwrite(bytes, 1, size, stream);
    fflush(stream);
}

static bool run_jobs(workspace *work, const plan *todo) {
    const char *output = temporary(work, "stdout"), *errors = temporary(work, "stderr");
    strings sources = {0}, reasons = {0};
    for (size_t i = 0; i < todo->job_count; i++) {
        if (run_command(work, todo->jobs[i], output, errors) != 0)
            return false;
        front_end job;
        const char *reason;
        if (read_front_end(work, todo->jobs[i], &job) && (reason = improve(work, &job))) {
            append(work, &sources, job.source);
            append(work, &reasons, reason);
        }
    }
    for (size_t i = 0; i < todo->messages.count; i++)
        fprintf(stderr, "%s\n", todo->messages.items[i]);
    show_file(work, output, stdout);
    show_file(work, errors, stderr);
    for (size_t i = 0; i < sources.count; i++)
        explain_plain_result(sources.items[i], reasons.items[i]);
    return true;
}

static bool compile(workspace *work, char **words) {
    const char *obstacle = NULL;
    for (char **word = words + 1; *word; word++) {
        if (strcmp(*word, "-###") == 0)
            return false;
        if (**word == '@' && access(*word + 1, F_OK) == 0 && !is_regular_file(*word + 1)) {
            explain_plain_result(*word, "it can be read only once");
            return false;
        }
        if (strcmp(*word, "-v") == 0)
            obstacle = "-v shows the driver's own jobs";
    }
    plan todo;
    if (!ask_driver(work, words, &todo))
        return false;

    strings sources = {0};
    for (size_t i = 0; i < todo.job_count; i++) {
        front_end job;
        if (!read_front_end(work, todo.jobs[i], &job))
            continue;
        append(work, &sources, job.source);
        if (!obstacle)
            obstacle = find_obstacle(work, &job);
    }
    if (obstacle && sources.count)
        explain_plain_result(sources.count == 1 ? sources.items[0] : "each source", obstacle);
    bool links_with_plugin = todo.job_count && find_word(todo.jobs[todo.job_count - 1],
                                                         (const char *[]){"--load-pass-*", NULL});
    return !obstacle && (sources.count || links_with_plugin) && run_jobs(work, &todo);
}

bool launch_flang(char **words) {
    workspace work;
    if (!open_workspace(&work))
        return false;
    bool done = compile(&work, words);
    close_workspace(&work);
    return done;
}
