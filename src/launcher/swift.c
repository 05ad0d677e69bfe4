// `tenure cc swiftc`: compiles Swift with tenure's passes run on its SIL.
//
// The driver is told to run this program as its front end, so it still plans the jobs, links and
// reports errors. Each job first runs as it was given. If it made objects, they are then improved:
//
// 1. The job is repeated to print its SIL, and the passes edit that.
// 2. Swift does not always read printed SIL back with the same meaning, so no object is made from
//    it. The edited functions are only lowered to LLVM IR, with and without their edits
//    (readback.c).
// 3. The job is repeated to print the LLVM IR of the source. Where a function without its edits has
//    the same instructions, the edits are made there too (transfer.c).
// 4. Unedited, that IR must compile to an object that agrees with the job's (object.c). The object
//    of the edited IR then replaces it.
//
// So type metadata, debug information and every other function come from the source.
#include "swift/swift.h"
#include "launcher/launcher.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Names the real front end while the driver runs.
static const char frontend_variable[] = "TENURE_SWIFT_FRONTEND";

// Lists of patterns, each ending with NULL.
// clang-format off
// Flags, with and without a value, that a repeated job must not have.
static const char *const other_outputs[] = {
    "-emit-*-path", "-serialize-diagnostics-path", "-index-store-path", "-index-unit-output-path",
    "-emit-symbol-graph-dir", "-save-optimization-record-*", "-stats-output-dir", NULL};
static const char *const reporting_flags[] = {
    "-emit-symbol-graph", "-index-*", "-save-optimization-record*", "-warnings-as-errors",
    "-color-diagnostics", "-frontend-parseable-output", NULL};
// SIL is printed and read without these.
static const char *const debug_flags[] = {
    "-g", "-gnone", "-gline-tables-only", "-gdwarf-types", "-debug-info-format=*",
    "-dwarf-version=*", "-verify-debug-info", NULL};
// Flags with which the IR does not lead to the object, or the job's files are not known.
static const char *const unhandled_flags[] = {
    "-lto=*", "-embed-bitcode*", "-sanitize*", "-profile-*", "-split-dwarf-*", "-cache-compile-job",
    "-*filelist", "-supplementary-output-file-map", "-emit-bc", "-emit-ir", "-S", "@*", NULL};
// clang-format on
static const char *const code_actions[] = {"-c", "-emit-object", "-emit-bc", "-emit-ir",
                                           "-S", "@*",           NULL};

// A job of the front end that makes objects.
typedef struct job {
    strings command; // Without the action, the sources, the outputs and the next flags.
    strings debug_flags;
    strings sources, objects;
    // The sources that the job compiles, each to one object. None means the whole module, to one
    // object, or with threads to one for each source.
    strings primaries;
    const char *threads, *module_name;
    bool makes_code, is_optimised, writes_module, is_testable;
    const char *unhandled_flag;
} job;

static job read_job(workspace *work, char **words) {
    job out = {.module_name = "the module"};
    for (char **at = words; *at; at++) {
        const char *word = *at, *value = at[1];
        if (!out.unhandled_flag && matches(word, unhandled_flags))
            out.unhandled_flag = word;
        if (matches(word, (const char *[]){"-O*", NULL}))
            out.is_optimised = strcmp(word, "-Onone") != 0 && strcmp(word, "-Oplayground") != 0;
        out.is_testable |= strcmp(word, "-enable-testing") == 0;
        out.writes_module |= strcmp(word, "-emit-module-path") == 0;
        if (value && strcmp(word, "-module-name") == 0)
            out.module_name = value;

        if (value && matches(word, (const char *[]){"-Xcc", "-Xllvm", "-D", "-I", "-F", NULL}))
            APPEND(work, &out.command, word, *++at);
        else if (value && strcmp(word, "-o") == 0)
            append(work, &out.objects, *++at);
        else if (value && strcmp(word, "-num-threads") == 0)
            out.threads = *++at;
        else if (value && strcmp(word, "-primary-file") == 0)
            append(work, &out.primaries, value);
        else if (value && matches(word, other_outputs))
            at++;
        else if (matches(word, (const char *[]){"[!-]*.swift", "-", NULL}))
            append(work, &out.sources, word);
        else if (matches(word, code_actions))
            out.makes_code = true;
        else if (matches(word, debug_flags))
            append(work, &out.debug_flags, word);
        else if (!matches(word, reporting_flags))
            append(work, &out.command, word);
    }
    return out;
}

// Why the job is not worth or not safe to repeat, or NULL.
static const char *find_obstacle(workspace *work, const job *given) {
    if (given->unhandled_flag)
        return print(work, "the front end's %s is not supported", given->unhandled_flag);
    if (!given->is_optimised)
        return "optimisation is off";
    for (size_t i = 0; i < given->sources.count; i++)
        if (strcmp(given->sources.items[i], "-") == 0 || !is_regular_file(given->sources.items[i]))
            return "a source can be read only once";
    for (size_t i = 0; i < given->objects.count; i++)
        if (strcmp(given->objects.items[i], "-") == 0 || !is_regular_file(given->objects.items[i]))
            return "the output is not a regular file";
    if (!given->sources.count || !given->objects.count ||
        (given->primaries.count && given->primaries.count != given->objects.count))
        return "the front end's sources and objects are not known";
    return NULL;
}

// ---- Repeating a job

// What one SIL file describes: a primary source, or the whole module.
typedef struct unit {
    const job *job;
    const char *primary; // NULL for the whole module.
    strings objects;
    const char *foreign_deinit; // See find_foreign_deinit.
} unit;

static strings command_for(workspace *work, const job *given, const char *primary) {
    strings command = {0};
    append_all(work, &command, given->command.items);
    for (size_t i = 0; i < given->sources.count; i++) {
        if (given->sources.items[i] == primary)
            append(work, &command, "-primary-file");
        append(work, &command, given->sources.items[i]);
    }
    return command;
}

// The same, for a step that optimises. Writing a module changes what may be dropped or hidden.
static strings optimising_command(workspace *work, const job *given, const char *primary) {
    strings command = command_for(work, given, primary);
    if (given->writes_module)
        APPEND(work, &command, "-emit-module-path", temporary(work, "unused-module"));
    return command;
}

static bool print_sil(workspace *work, const job *given, const char *primary, const char *path) {
    strings command = optimising_command(work, given, primary);
    APPEND(work, &command, "-emit-sil", "-o", path);
    return run_quietly(work, command, NULL);
}

// Writes the module's declarations to the workspace, unless an earlier unit has.
static bool write_module(workspace *work, const job *given) {
    const char *path = temporary(work, print(work, "%s.swiftmodule", given->module_name));
    strings command = command_for(work, given, NULL);
    APPEND(work, &command, "-emit-module", "-Onone",
           "-experimental-skip-non-inlinable-function-bodies-without-types", "-o", path);
    return is_regular_file(path) || run_quietly(work, command, NULL);
}

// The LLVM IR of the source: a text for each object.
static bool print_llvm(workspace *work, const unit *part, strings *out) {
    strings command = optimising_command(work, part->job, part->primary), paths = {0};
    append_all(work, &command, part->job->debug_flags.items);
    append(work, &command, "-emit-irgen");
    if (part->job->threads)
        APPEND(work, &command, "-num-threads", part->job->threads);
    for (size_t i = 0; i < part->objects.count; i++) {
        append(work, &paths, temporary(work, print(work, "%zu.ll", i)));
        APPEND(work, &command, "-o", paths.items[i]);
    }
    if (!run_quietly(work, command, NULL))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        const char *text = load_file(work, paths.items[i], NULL);
        if (!text)
            return false;
        // A module is named after its output.
        append(work, out,
               replace_all(work, text, quote_for_llvm(work, paths.items[i]),
                           quote_for_llvm(work, part->objects.items[i])));
    }
    return true;
}

static bool compile_llvm(workspace *work, const job *given, const char *action, const char *path,
                         const char *output) {
    strings command = {0};
    append_all(work, &command, given->command.items);
    append_all(work, &command, given->debug_flags.items);
    APPEND(work, &command, action, path, "-o", output);
    return run_quietly(work, command, NULL);
}

// ---- Improving the objects of a unit. Each step returns why it could not, or NULL.

static const char shows_order[] = "%s could show objects dying in another order";

static const char *check_deinits(workspace *work, unit *part, sil_file sil) {
    // The SIL of a primary source lacks the deinitialisers and imports of the other sources.
    if (part->primary && part->job->sources.count > 1) {
        const char *path = temporary(work, "module.sil");
        const char *text = is_regular_file(path) || print_sil(work, part->job, NULL, path)
                               ? load_file(work, path, NULL)
                               : NULL;
        if (!text)
            return "Swift does not print the module's SIL";
        sil = read_sil(work, text);
    }
    part->foreign_deinit = find_foreign_deinit(work, sil, part->job->is_testable);
    const char *deinit = find_observant_deinit(work, sil);
    return deinit ? print(work, shows_order, deinit) : NULL;
}

// The module after LLVM's passes, or NULL.
static const llvm_text *optimise_llvm(workspace *work, const job *given, const llvm_text *module) {
    const char *path = temporary(work, "unit.ll"), *made = temporary(work, "optimised.ll");
    const char *text = save_llvm(path, module) && compile_llvm(work, given, "-emit-ir", path, made)
                           ? load_file(work, made, NULL)
                           : NULL;
    return text ? read_llvm(work, text) : NULL;
}

// Makes the edits of `sil` to the module `original`. Gives NULL if none is made.
static const llvm_text *transfer_edits(workspace *work, sil_file sil,
                                       const llvm_text *const lowered[2], const char *original,
                                       const char **reason) {
    llvm_text *real = read_llvm(work, original);
    bool is_edited = false;
    for (const sil_item *item = sil.items; item < sil.items + sil.count; item++) {
        if (!item->is_edited || !defines_function(work, real, item->name))
            continue;
        if (transfer_edit(work, item->name, lowered[0], lowered[1], real))
            is_edited = true;
        else if (!*reason)
            *reason = print(work, "the SIL of %s does not read back faithfully", item->title);
    }
    return is_edited ? real : NULL;
}

static bool take_back_edits(sil_file sil, strings names) {
    bool found = false;
    for (sil_item *item = sil.items; item < sil.items + sil.count; item++) {
        for (size_t i = 0; item->is_edited && i < names.count; i++) {
            item->is_edited = strcmp(item->name, names.items[i]) != 0;
            found |= !item->is_edited;
        }
    }
    return found;
}

// The same, without the edits after which a foreign deinitialiser could run at another time.
static const llvm_text *transfer_safe_edits(workspace *work, const unit *part, sil_file sil,
                                            const llvm_text *const lowered[2], const char *original,
                                            const char **reason) {
    enum { MAX_ATTEMPTS = 2 };
    const llvm_text *edited = transfer_edits(work, sil, lowered, original, reason);
    if (!edited || !part->foreign_deinit)
        return edited;
    const llvm_text *plain = optimise_llvm(work, part->job, read_llvm(work, original));
    for (int attempt = 0; plain && edited && attempt < MAX_ATTEMPTS; attempt++) {
        const llvm_text *optimised = optimise_llvm(work, part->job, edited);
        strings reordered = optimised ? find_reordered(work, plain, optimised) : (strings){0};
        if (optimised && !reordered.count)
            return edited;
        *reason = print(work, shows_order, part->foreign_deinit);
        edited = take_back_edits(sil, reordered)
                     ? transfer_edits(work, sil, lowered, original, reason)
                     : NULL;
    }
    *reason = print(work, shows_order, part->foreign_deinit);
    return NULL;
}

static const char *replace_object(workspace *work, const job *given, const char *original,
                                  const llvm_text *edited, const char *object) {
    const char *path = temporary(work, "unit.ll"), *made = temporary(work, "unit.o");
    if (!save_file(path, original) || !compile_llvm(work, given, "-c", path, made) ||
        !do_objects_agree(work, made, object))
        return "its LLVM IR, even unedited, compiles to another object than the source does";
    if (!save_llvm(path, edited) || !compile_llvm(work, given, "-c", path, made))
        return "Swift rejects the edited LLVM IR";
    return replace_file(work, object, made) ? NULL : "the output cannot be replaced";
}

// Sets `*is_partial` if the reason holds for only a part of the unit.
static const char *apply_edits(workspace *work, const unit *part, sil_file sil, bool *is_partial) {
    const char *lowered[2], *reason = NULL;
    strings originals = {0};
    const job *given = part->job;
    if (!write_module(work, given))
        return "Swift does not write the module for its SIL to import";
    if (!lower_edited_functions(work, sil, given->command, given->module_name, lowered))
        return "Swift does not read its own SIL back";
    if (!print_llvm(work, part, &originals))
        return "Swift does not print its LLVM IR";
    const llvm_text *versions[] = {read_llvm(work, lowered[0]), read_llvm(work, lowered[1])};

    for (size_t i = 0; i < originals.count; i++) {
        const llvm_text *real =
            transfer_safe_edits(work, part, sil, versions, originals.items[i], &reason);
        if (!real)
            continue;
        const char *failure =
            replace_object(work, part->job, originals.items[i], real, part->objects.items[i]);
        reason = failure ? failure : reason;
        *is_partial |= !failure;
    }
    return reason;
}

static const char *improve(workspace *work, unit *part, bool *is_partial) {
    const char *path = temporary(work, "unit.sil");
    if (!print_sil(work, part->job, part->primary, path))
        return "Swift does not print its SIL";
    // Each of these passes leaves a function right whether or not the others keep their edits.
    const char *reason = NULL;
    const char *edited = optimise_file(work, path, "before-linking", &reason);
    const char *original = edited ? load_file(work, path, NULL) : NULL;
    if (!original)
        return reason;
    sil_file sil = read_sil(work, original);
    if (!note_edits(&sil, read_sil(work, edited)))
        return NULL;
    reason = check_deinits(work, part, sil);
    return reason ? reason : apply_edits(work, part, sil, is_partial);
}

static void improve_units(workspace *work, const job *given) {
    const char *obstacle = find_obstacle(work, given);
    for (size_t i = 0; i < given->primaries.count || i == 0; i++) {
        unit part = {given, NULL, given->objects};
        if (given->primaries.count) {
            part.primary = given->primaries.items[i];
            part.objects = obstacle ? (strings){0} : (strings){given->objects.items + i, 1};
        }
        bool is_partial = false;
        const char *reason = obstacle ? obstacle : improve(work, &part, &is_partial);
        const char *name = part.primary ? part.primary : given->module_name;
        if (reason)
            explain_plain_result(is_partial ? print(work, "part of %s", name) : name, reason);
    }
}

// ---- The two ways in

bool is_swift_frontend(void) { return getenv(frontend_variable) != NULL; }

int run_swift_frontend(char **words) {
    char frontend[PATH_MAX];
    snprintf(frontend, sizeof frontend, "%s", getenv(frontend_variable));
    words[0] = frontend;
    unsetenv(frontend_variable);
    workspace work;
    int status = -1;
    if (open_workspace(&work)) {
        job given = read_job(&work, words);
        strings command = {0};
        append_all(&work, &command, (const char *const *)words);
        if (given.makes_code && (status = run_command(&work, command, NULL, NULL)) == 0)
            improve_units(&work, &given);
        close_workspace(&work);
    }
    if (status == -1) {
        // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the user chose the compiler.
        execv(words[0], words);
        return !complain("cannot run '%s': %s", words[0], strerror(errno));
    }
    // The driver reports a crash of the front end by its signal.
    if (WIFSIGNALED(status))
        raise(WTERMSIG(status));
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

// The path of the front end, from a job such as `/usr/bin/swift-frontend -frontend ...`.
static const char *find_frontend(workspace *work, const char *driver) {
    strings command = {0};
    APPEND(work, &command, driver, "-###", "-print-target-info");
    const char *text, *end;
    if (!run_quietly(work, command, &text) || !(end = strstr(text, " -frontend ")))
        return NULL;
    const char *start = memrchr(text, '\n', (size_t)(end - text));
    start = start ? start + 1 : text;
    int quotes = *start == '\'' || *start == '"';
    const char *path = print(work, "%.*s", (int)(end - start) - 2 * quotes, start + quotes);
    return access(path, X_OK) == 0 ? path : NULL;
}

void launch_swift(int count, char **words) {
    static const char *const other_modes[] = {"-frontend", "-modulewrap",     "--driver-mode=*",
                                              "-###",      "-driver-print-*", NULL};
    for (int i = 1; i < count; i++) {
        if (matches(words[i], other_modes))
            return;
        if (strcmp(words[i], "-driver-use-frontend-path") == 0) {
            explain_plain_result("the module", "it has a front end of its own");
            return;
        }
    }
    workspace work;
    if (!open_workspace(&work))
        return;
    const char *frontend = find_frontend(&work, words[0]);
    bool is_found = frontend && setenv(frontend_variable, frontend, 1) == 0;
    close_workspace(&work);

    // With a high threshold, the driver names the files of a job in its arguments.
    char *self = realpath("/proc/self/exe", NULL);
    char *added[] = {words[0], "-driver-use-frontend-path", self, "-driver-filelist-threshold",
                     "1000000"};
    char **command = (char **)calloc(1, sizeof added + (size_t)count * sizeof *words);
    if (is_found && self && command) {
        memcpy(mempcpy((void *)command, (void *)added, sizeof added), (void *)(words + 1),
               (size_t)count * sizeof *words);
        execvp(command[0], command);
    } else if (!frontend) {
        explain_plain_result("the module", "the driver does not name its front end");
    }
    unsetenv(frontend_variable);
    free((void *)command);
    free(self);
}
