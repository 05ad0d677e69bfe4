// The command line.
#include "cli/cli.h"
#include "tool/workspace.h"

#include <getopt.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FORMAT = 256,
    PASSES,
    MODEL,
    STATS,
    REMARKS,
    JSON,
    MAX_BYTES,
    REMARKS_OUTPUT,
    CHECK_PASSES,
    TIME_PASSES,
    PRINT_ALL,
    BISECT,
    DIFF,
    SPLIT,
    STRIP,
    PASS_LIST,
    MODEL_LIST,
    VERSION,
    PRESET_REFCOUNT,
    PRESET_GUARANTEED,
    PRESET_KERNELS,
};

static const struct option flags[] = {
    {"format", required_argument, NULL, FORMAT},
    {"passes", required_argument, NULL, PASSES},
    {"model", required_argument, NULL, MODEL},
    {"stats", optional_argument, NULL, STATS},
    {"remarks", optional_argument, NULL, REMARKS},
    {"json", no_argument, NULL, JSON},
    {"max-bytes", required_argument, NULL, MAX_BYTES},
    {"remarks-output", required_argument, NULL, REMARKS_OUTPUT},
    {"check", no_argument, NULL, CHECK_PASSES},
    {"time-passes", no_argument, NULL, TIME_PASSES},
    {"print-after-all", no_argument, NULL, PRINT_ALL},
    {"opt-bisect-limit", required_argument, NULL, BISECT},
    {"diff", no_argument, NULL, DIFF},
    {"split-input-file", no_argument, NULL, SPLIT},
    {"strip-comments", no_argument, NULL, STRIP},
    {"list-passes", no_argument, NULL, PASS_LIST},
    {"list-models", no_argument, NULL, MODEL_LIST},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, VERSION},
    {"async-runtime-ref-counting-opt", no_argument, NULL, PRESET_REFCOUNT},
    {"unsafe-guaranteed-peephole", no_argument, NULL, PRESET_GUARANTEED},
    {"acc-erase-unused-kernel-allocations", no_argument, NULL, PRESET_KERNELS},
    {0},
};

void show_help(void) {
    fputs("Usage: tenure [options] [FILE]          optimise FILE, or standard input\n"
          "       tenure check [BEFORE] FILE       find lifetime errors, or validate a rewrite\n"
          "       tenure frames COMPILER ARGS...   show what is in each coroutine frame\n"
          "       tenure frames FILE               estimate that from IR, and say why\n"
          "       tenure cc COMPILER ARGS...       run clang, Flang or swiftc with the passes\n"
          "\n"
          "Optimises object lifetimes in MLIR, LLVM IR or Swift SIL, and writes the rest back\n"
          "byte for byte.\n"
          "\n"
          "  -o FILE                 write to FILE, which a failed run leaves as it was\n"
          "  --format=FORMAT         mlir, llvm or sil (default: by suffix or first lines)\n"
          "  --passes=A,B            passes or stages; -B leaves one out, as in default,-reuse\n"
          "  --model=FILE            also read this YAML model of a runtime; may be repeated\n"
          "  -j N                    use N threads (default: one for each processor)\n"
          "  --check                 prove each rewrite; write nothing if one is wrong\n"
          "  --diff                  write what changed, as a unified diff\n"
          "  --split-input-file      read each part between '// -----' lines on its own\n"
          "  --strip-comments        leave comments out\n"
          "  -S                      no effect: the output is always text\n"
          "\n"
          "For frames, before the compiler:\n"
          "  --json                  write JSON\n"
          "  --max-bytes=N           fail if a frame has more than N bytes\n"
          "\n"
          "On standard error:\n"
          "  --stats[=json]          count what was done\n"
          "  --remarks[=KIND]        say what was optimised (passed), or why not (missed)\n"
          "  --remarks-output=FILE   write the remarks to FILE instead, as LLVM's YAML\n"
          "  --time-passes           time each pass\n"
          "  --print-after-all       print each function after each pass\n"
          "  --opt-bisect-limit=N    number the runs of a pass on a function; stop after N\n"
          "\n"
          "  --list-passes, --list-models, --help, --version\n"
          "\n"
          "In place of another compiler's pass (these imply --strip-comments):\n"
          "  --async-runtime-ref-counting-opt        --passes=refcount\n"
          "  --unsafe-guaranteed-peephole            --passes=guaranteed\n"
          "  --acc-erase-unused-kernel-allocations   --passes=kernel-alloc\n"
          "\n"
          "Flags take one dash or two. Exit status: 0 done, 1 error, 2 undecided by check.\n",
          stdout);
}

// The number of characters to change, add or remove to turn `word` into `name`.
static size_t distance(const char *word, size_t length, const char *name) {
    size_t row[64], size = strlen(name);
    for (size_t j = 0; j <= size; j++)
        row[j] = j;
    for (size_t i = 0; i < length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= size; j++) {
            size_t changed = diagonal + (word[i] != name[j - 1]);
            size_t shifted = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = changed < shifted ? changed : shifted;
        }
    }
    return row[size];
}

static bool reject_flag(const char *argument) {
    const char *word = argument + strspn(argument, "-"), *nearest = NULL;
    size_t length = strcspn(word, "="), least = length / 3 + 2;
    for (const struct option *flag = flags; flag->name; flag++) {
        size_t found = distance(word, length, flag->name);
        nearest = found < least ? flag->name : nearest;
        least = found < least ? found : least;
    }
    if (least == 0)
        return complain("--%s takes no value", nearest);
    if (nearest)
        return complain("unknown flag '%s'; did you mean '--%s'?", argument, nearest);
    return complain("unknown flag '%s'; 'tenure --help' lists them", argument);
}

static bool read_format(const char *name, settings *out) {
    static const char *const names[] = {
        [TN_FORMAT_MLIR] = "mlir", [TN_FORMAT_LLVM] = "llvm", [TN_FORMAT_SIL] = "sil"};
    for (size_t i = TN_FORMAT_MLIR; i < sizeof names / sizeof *names; i++) {
        out->format = (tn_format_id)i;
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return complain("unknown format '%s'; expected mlir, llvm or sil", name);
}

static bool read_remarks(const char *kind, settings *out) {
    out->run.remarks = (!kind || strcmp(kind, "passed") == 0 ? TN_REMARK_PASSED : 0) |
                       (!kind || strcmp(kind, "missed") == 0 ? TN_REMARK_MISSED : 0);
    return out->run.remarks || complain("--remarks takes 'passed' or 'missed', not '%s'", kind);
}

static bool read_jobs(const char *number, settings *out) {
    char *end;
    long jobs = strtol(number, &end, 10);
    out->run.jobs = (unsigned)jobs;
    return (!*end && jobs >= 1 && jobs <= 65536) ||
           complain("-j takes a number of threads, not '%s'", number);
}

// As for `opt`, -1 numbers the runs and skips none.
static bool read_limit(const char *number, settings *out) {
    char *end;
    long long limit = strtoll(number, &end, 10);
    out->run.bisects = true;
    out->run.bisect_limit = (uint64_t)limit;
    return (*number && !*end && limit >= -1) ||
           complain("--opt-bisect-limit takes a number, not '%s'", number);
}

static bool read_max_bytes(const char *number, settings *out) {
    char *end;
    out->has_limit = true;
    out->max_bytes = strtoull(number, &end, 10);
    return (*number >= '0' && *number <= '9' && !*end) ||
           complain("--max-bytes takes a number, not '%s'", number);
}

static bool read_flag(int flag, const char *argument, settings *out) {
    switch (flag) {
    case 'o': out->output = strcmp(optarg, "-") == 0 ? NULL : optarg; break;
    case 'j': return read_jobs(optarg, out);
    case 'S': break;
    case 'h': out->action = SHOW_HELP; break;
    case VERSION: out->action = SHOW_VERSION; break;
    case PASS_LIST: out->action = LIST_PASSES; break;
    case MODEL_LIST: out->action = LIST_MODELS; break;
    case FORMAT: return read_format(optarg, out);
    case PASSES: out->run.passes = optarg; break;
    case MODEL:
        if (out->model_count == MAX_MODELS)
            return complain("more than %d models", MAX_MODELS);
        out->models[out->model_count++] = optarg;
        break;
    case STATS:
        out->stats = true;
        out->json |= optarg != NULL;
        return !optarg || strcmp(optarg, "json") == 0 ||
               complain("--stats takes only 'json', not '%s'", optarg);
    case REMARKS_OUTPUT: out->remarks_output = optarg; break;
    case CHECK_PASSES: out->run.check = true; break;
    case TIME_PASSES: out->run.time_passes = true; break;
    case PRINT_ALL: out->run.prints = true; break;
    case BISECT: return read_limit(optarg, out);
    case REMARKS: return read_remarks(optarg, out);
    case JSON: out->json = true; break;
    case MAX_BYTES: return read_max_bytes(optarg, out);
    case DIFF: out->write_flags |= TN_WRITE_DIFF; break;
    case SPLIT: out->split = true; break;
    case STRIP: out->write_flags |= TN_WRITE_STRIP_COMMENTS; break;
    case PRESET_REFCOUNT:
    case PRESET_GUARANTEED:
    case PRESET_KERNELS:
        out->run.passes = flag == PRESET_REFCOUNT     ? "refcount"
                          : flag == PRESET_GUARANTEED ? "guaranteed"
                                                      : "kernel-alloc";
        out->write_flags |= TN_WRITE_STRIP_COMMENTS;
        break;
    case ':': return complain("%s needs a value", argument);
    default: return reject_flag(argument);
    }
    return true;
}

static bool read_file_name(const char *name, settings *out) {
    if (out->input_count == 1U + (out->action == CHECK))
        return complain("one input file too many: '%s'", name);
    out->inputs[out->input_count++] = strcmp(name, "-") == 0 ? NULL : name;
    return true;
}

// `tenure frames` takes a file of IR, or a compiler with its arguments.
static bool starts_command(char **words, const settings *so_far) {
    static const char *const files[] = {"-", "*.ll", "*.mlir", "*.fir", "*.sil", NULL};
    bool is_data = access(*words, F_OK) == 0 && access(*words, X_OK) != 0;
    return so_far->action == SHOW_FRAMES && !so_far->input_count && words[1] && !is_data &&
           !matches(*words, files);
}

// Reads the word at `words`, which is no flag.
static bool read_operand(char **words, settings *out) {
    out->command = starts_command(words, out) ? words : NULL;
    return out->command || read_file_name(*words, out);
}

bool read_settings(int count, char **arguments, settings *out) {
    cpu_set_t processors;
    CPU_ZERO(&processors);
    sched_getaffinity(0, sizeof processors, &processors);
    *out = (settings){
        .run = {.jobs = (unsigned)CPU_COUNT(&processors), .final = true, .log = write_log}};
    if (count > 1 && strcmp(arguments[1], "frames") == 0) {
        out->action = SHOW_FRAMES;
        out->run.passes = "frame-view";
        optind++;
    } else if (count > 1 && strcmp(arguments[1], "check") == 0) {
        out->action = CHECK;
        optind++;
    }
    for (int flag, at = optind;
         !out->command &&
         (flag = getopt_long_only(count, arguments, "-:o:j:Sh", flags, NULL)) != -1;
         at = optind)
        if (!(flag == 1 ? read_operand(&arguments[at], out) : read_flag(flag, arguments[at], out)))
            return false;
    for (; !out->command && optind < count; optind++)
        if (!read_operand(&arguments[optind], out))
            return false;
    if (out->has_limit && !out->command)
        return complain(
            "--max-bytes needs real sizes, as from 'tenure frames clang++ -O2 -c FILE'");
    if (out->write_flags & TN_WRITE_DIFF)
        out->write_flags = TN_WRITE_DIFF;
    return true;
}
