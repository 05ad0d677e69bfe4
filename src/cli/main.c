// The `tenure` command.
#include "cli/cli.h"
#include "launcher/launcher.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_UNDECIDED = 2 };

static bool add_models(tn_context *context, const settings *chosen) {
    for (size_t i = 0; i < chosen->model_count; i++) {
        source model;
        bool added = open_source(chosen->models[i], &model) &&
                     (tn_context_add_model(context, model.name, model.text, model.size) == TN_OK ||
                      report_error(context)) &&
                     confirm_source(&model);
        close_source(&model);
        if (!added)
            return false;
    }
    return true;
}

// A file and what has been read from it.
typedef struct document {
    source file;
    tn_module *module;
} document;

static bool open_document(tn_context *context, const char *path, const settings *chosen,
                          document *out) {
    if (!open_source(path, &out->file))
        return false;
    tn_input input = {out->file.name, out->file.text, out->file.size, chosen->format,
                      chosen->split};
    return tn_module_parse(context, &input, &out->module) == TN_OK || report_error(context);
}

static void close_document(document *opened) {
    tn_module_free(opened->module);
    close_source(&opened->file);
}

static bool write_module(tn_context *context, const document *input, const settings *chosen) {
    tn_module *module = input->module;
    target output;
    tn_status status = TN_OK;
    if (!open_target(chosen->output, &output))
        return false;
    if (chosen->action == SHOW_FRAMES)
        show_frames(output.stream, module, chosen->json);
    else
        status = tn_module_write(module, chosen->write_flags, write_target, &output);
    if (status != TN_OK && status != TN_ERROR_OUTPUT)
        report_error(context);
    return close_target(&output, status == TN_OK && confirm_source(&input->file));
}

static bool write_remarks(const tn_module *module, const char *path) {
    target output;
    return open_target(path, &output) && close_target(&output, put_remarks(&output, module));
}

static bool optimise(tn_context *context, const document *input, const settings *chosen) {
    tn_module *module = input->module;
    tn_options options = chosen->run;
    options.remarks |=
        chosen->remarks_output && !options.remarks ? TN_REMARK_PASSED | TN_REMARK_MISSED : 0;
    tn_status status = tn_module_run(module, &options);
    report_findings(module);
    if (status == TN_ERROR_REFUSED)
        return complain("%s; 'tenure --list-passes' lists them",
                        tn_context_error(context)->message);
    if (status != TN_OK)
        return report_error(context);
    // The remarks go first: if they cannot be written, the output file is still as it was.
    if ((chosen->remarks_output && !write_remarks(module, chosen->remarks_output)) ||
        !write_module(context, input, chosen))
        return false;
    if (!chosen->remarks_output)
        report_remarks(module);
    if (chosen->stats)
        report_statistics(module, chosen->json);
    if (options.time_passes)
        report_times(module);
    return true;
}

static int check(tn_context *context, const document *before, const document *input) {
    tn_verdict verdict;
    if (tn_module_check(before ? before->module : NULL, input->module, &verdict) != TN_OK)
        return !report_error(context);
    if ((before && !confirm_source(&before->file)) || !confirm_source(&input->file))
        return EXIT_FAILURE;
    report_findings(input->module);
    return verdict == TN_VERDICT_RIGHT   ? EXIT_SUCCESS
           : verdict == TN_VERDICT_WRONG ? EXIT_FAILURE
                                         : EXIT_UNDECIDED;
}

static int work_on_files(tn_context *context, const settings *chosen) {
    document first = {0}, second = {0};
    int status = EXIT_FAILURE;
    if (!open_document(context, chosen->inputs[0], chosen, &first))
        status = EXIT_FAILURE;
    else if (chosen->action != CHECK)
        status = !optimise(context, &first, chosen);
    else if (chosen->input_count < 2)
        status = check(context, NULL, &first);
    else if (open_document(context, chosen->inputs[1], chosen, &second))
        status = check(context, &first, &second);
    close_document(&second);
    close_document(&first);
    return status;
}

static int act(tn_context *context, const settings *chosen) {
    const tn_description *item;
    switch (chosen->action) {
    case SHOW_HELP: show_help(); break;
    case SHOW_VERSION: puts("tenure " TN_VERSION); break;
    case LIST_PASSES:
    case LIST_MODELS:
        for (size_t i = 0; (item = chosen->action == LIST_PASSES ? tn_pass_description(i)
                                                                 : tn_context_model(context, i));
             i++)
            printf("%-18s %s\n", item->name, item->summary);
        for (size_t i = 0; chosen->action == LIST_PASSES && (item = tn_stage_description(i)); i++)
            printf("%s%-18s %s\n", i ? "" : "\nStages:\n", item->name, item->summary);
        break;
    default:
        return chosen->command ? !show_compiled_frames(chosen) : work_on_files(context, chosen);
    }
    return !(fflush(stdout) == 0 || complain("cannot write to standard output"));
}

int main(int count, char **arguments) {
    settings chosen;
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (count > 1 && is_swift_frontend())
        return run_swift_frontend(arguments);
    // Under this name the launcher is one word, as ccache wants it.
    if (count > 0 && strcmp(basename(arguments[0]), "tenure-cc") == 0)
        return launch_compiler(count - 1, arguments + 1);
    if (count > 1 && strcmp(arguments[1], "cc") == 0)
        return launch_compiler(count - 2, arguments + 2);
    if (!read_settings(count, arguments, &chosen))
        return EXIT_FAILURE;
    tn_context *context = tn_context_new();
    int status = !context                       ? !complain("out of memory")
                 : add_models(context, &chosen) ? act(context, &chosen)
                                                : EXIT_FAILURE;
    tn_context_free(context);
    return status;
}
