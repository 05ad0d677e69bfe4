#include "harness.h"

#include <err.h>
#include <stdio.h>

// Stands between the pipeline and the checker.
typedef struct relay {
    const tester *tester;
    tn_validator checker;
    tn_function edited; // The reading that the pass worked on,
    tn_listing listing; // and its parts before that.
} relay;

static tn_status begin(void *user, tn_pass *pass, const tn_functions *group, void **state) {
    relay *r = user;
    TN_TRY(r->checker.begin(r->checker.user, pass, group, state));
    return tn_list_function(group->items[0], &pass->scratch, &r->listing);
}

// The earlier readings stay in the function's arena.
static tn_status read_anew(tn_pass *pass, tn_function *function) {
    tn_function_reset(function);
    function->log = NULL;
    return tn_function_read(function, NULL, &pass->scratch, &pass->error);
}

static tn_status try_once(relay *r, trial *t, const tn_functions *group, tn_evidence evidence,
                          decision *out) {
    tn_pass *pass = t->pass;
    tn_verdict verdict = TN_VERDICT_RIGHT;
    void *state;
    bool is_edited = false;
    *out = DISCARD;
    TN_TRY(read_anew(pass, t->function));
    TN_TRY(r->checker.begin(r->checker.user, pass, group, &state));
    TN_TRY(tn_replay_begin(&r->listing, t->function, &pass->scratch, &t->replay));
    TN_TRY(r->tester->edit(t, &is_edited));
    if (!is_edited)
        return TN_OK;
    tn_status status = r->checker.end(r->checker.user, pass, group, state, evidence, &verdict);
    if (status == TN_ERROR_INVALID)
        *out = r->tester->judge(t, MALFORMED, pass->error.at, pass->error.message);
    else if (status != TN_OK)
        return status;
    else if (verdict == TN_VERDICT_RIGHT)
        *out = r->tester->judge(t, PROVED, NULL, "");
    else
        *out = r->tester->judge(t, verdict == TN_VERDICT_WRONG ? REFUSED : UNDECIDED,
                                pass->findings.items->at, pass->findings.items->message);
    pass->findings.count = 0;
    return TN_OK;
}

static tn_status end(void *user, tn_pass *pass, const tn_functions *group, void *state,
                     tn_evidence evidence, tn_verdict *verdict) {
    relay *r = user;
    r->edited = *group->items[0];
    TN_TRY(r->checker.end(r->checker.user, pass, group, state, evidence, verdict));
    if (evidence == TN_NO_EVIDENCE || group->count > 1 ||
        (r->tester->only && !tn_text_is(r->edited.name, r->tester->only)))
        return TN_OK;
    if (*verdict != TN_VERDICT_RIGHT)
        errx(1, "the pass's own log is not proved: %s", pass->findings.items->message);
    r->listing.function = &r->edited;
    trial t = {pass, group->items[0], r->edited.log};
    decision last = TRY_AGAIN;
    while (last == TRY_AGAIN) {
        tn_arena_mark mark = tn_arena_save(&pass->scratch);
        TN_TRY(try_once(r, &t, group, evidence, &last));
        tn_arena_rewind(&pass->scratch, mark);
    }
    t.function->log = NULL;
    // The pipeline takes back what is undecided, and goes on.
    *verdict = last == KEEP ? TN_VERDICT_RIGHT : TN_VERDICT_UNDECIDED;
    return TN_OK;
}

static tn_text read_file(const char *name, char **memory) {
    FILE *file = fopen(name, "r");
    ssize_t size = file ? getdelim(memory, &(size_t){0}, '\0', file) : -1;
    if (size < 0 || fclose(file) != 0)
        err(1, "%s", name);
    return (tn_text){*memory, (size_t)size};
}

static bool print(void *user, const char *bytes, size_t size) {
    return fwrite(bytes, 1, size, user) == size;
}

int run_trials(const tester *test, int count, char **arguments) {
    tn_context *context = tn_context_new();
    tn_module *module;
    char *input = NULL, *model = NULL;
    relay r = {test};
    if (count < 2 || !context)
        errx(1, "expected a pass, a file, and perhaps a model");
    tn_text text = read_file(arguments[1], &input);
    tn_text yaml = count > 2 ? read_file(arguments[2], &model) : (tn_text){0};
    if ((model && tn_context_add_model(context, arguments[2], yaml.data, yaml.size) != TN_OK) ||
        tn_module_parse(context, &(tn_input){arguments[1], text.data, text.size}, &module) !=
            TN_OK ||
        tn_make_validator(module, &module->arena, &r.checker) != TN_OK ||
        tn_module_report(module, tn_pipeline_run(module, &(tn_options){.passes = arguments[0]},
                                                 &(tn_validator){&r, begin, end},
                                                 &module->reporter->error)) != TN_OK ||
        tn_module_write(module, 0, print, stdout) != TN_OK)
        errx(1, "%s", tn_context_error(context)->message);
    tn_module_free(module);
    tn_context_free(context);
    free(input);
    free(model);
    return 0;
}
