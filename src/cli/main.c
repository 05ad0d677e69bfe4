// The `tenure` command.
#include "cli/cli.h"

#include <stdlib.h>

static bool add_models(tn_context *context, const settings *chosen) {
    for (size_t i = 0; i < chosen->model_count; i++) {
        source model;
        bool added = open_source(chosen->models[i], &model) &&
                     (tn_context_add_model(context, model.name, model.text, model.size) == TN_OK ||
                      report_error(context));
        close_source(&model);
        if (!added)
            return false;
    }
    return true;
}

static bool write_module(tn_context *context, tn_module *module, const settings *chosen) {
    target output;
    if (!open_target(chosen->output, &output))
        return false;
    tn_status status = tn_module_write(module, chosen->write_flags, write_target, &output);
    if (status != TN_OK && status != TN_ERROR_OUTPUT)
        report_error(context);
    return close_target(&output, status == TN_OK);
}

static bool optimise(tn_context *context, const source *file, const settings *chosen) {
    tn_input input = {file->name, file->text, file->size, chosen->format, chosen->split};
    tn_module *module;
    if (tn_module_parse(context, &input, &module) != TN_OK)
        return report_error(context);
    tn_status status = tn_module_run(module, &chosen->run);
    if (status == TN_ERROR_REFUSED)
        complain("%s; 'tenure --list-passes' lists them", tn_context_error(context)->message);
    else if (status != TN_OK)
        report_error(context);
    bool done = status == TN_OK && write_module(context, module, chosen);
    if (done)
        report_remarks(module);
    if (done && chosen->stats)
        report_statistics(module);
    tn_module_free(module);
    return done;
}

static bool act(tn_context *context, const settings *chosen) {
    const tn_description *item;
    source file;
    switch (chosen->action) {
    case SHOW_HELP: show_help(); break;
    case SHOW_VERSION: puts("tenure " TN_VERSION); break;
    case LIST_PASSES:
    case LIST_MODELS:
        for (size_t i = 0; (item = chosen->action == LIST_PASSES ? tn_pass_description(i)
                                                                 : tn_context_model(context, i)); i++)
            printf("%-12s %s\n", item->name, item->summary);
        break;
    case OPTIMISE: {
        bool done = open_source(chosen->input, &file) && optimise(context, &file, chosen);
        close_source(&file);
        return done;
    }
    }
    return fflush(stdout) == 0 || complain("cannot write to standard output");
}

int main(int count, char **arguments) {
    settings chosen;
    setvbuf(stderr, NULL, _IOLBF, 0);
    if (!read_settings(count, arguments, &chosen))
        return EXIT_FAILURE;
    tn_context *context = tn_context_new();
    bool done = context ? add_models(context, &chosen) && act(context, &chosen)
                        : complain("out of memory");
    tn_context_free(context);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
