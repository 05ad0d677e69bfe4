// Runs the chosen passes on a module. A group is a component of the call graph: one function, or
// several that call each other. Callees come first, so their summaries are final when a caller
// reads them.
#include "analysis/summarise/summarise.h"
#include "format/skim.h"
#include "format/writer.h"
#include "pass/passes.h"
#include "pass/schedule.h"

#include <time.h>

enum { MAX_JOBS = 256, BYTES_PER_JOB = 1 << 16, ALWAYS_READ = 1 << 20 };

typedef struct pipeline {
    tn_module *module;
    const tn_options *options;
    const tn_validator *validator;
    uint64_t runs; // For `bisects`: how often a pass has been offered a group.
    tn_pass_list chosen;
    unsigned topics;        // Of the chosen passes. A function with none of them is not read.
    bool needs_callees;     // Count summaries are in use, so every function that is called is read.
    unsigned escape_topics; // Of the chosen passes that need escapes.
    const tn_pass_entry *planner; // The chosen pass that has a `plan`, if there is a host for it.
    bool is_serial;
    tn_graph calls;
    tn_schedule schedule;
    tn_error *error;
} pipeline;

typedef struct worker {
    pipeline *pipeline;
    tn_pass pass;
    tn_memo memo;
    tn_arena ir; // In a final run, holds the IR of one component after the other.
} worker;

// ---- One component

// A function is summarised for its callers whatever the pass then makes of it.
static tn_status find_escapes(tn_pass *pass) {
    tn_escape *escape;
    tn_function *function = pass->function;
    bool is_wanted = function->calls.callers_topics & TN_TOPIC_SIZED;
    if (function->is_outline || !(is_wanted || function->has.sized_allocations))
        return TN_OK;
    // Without areas, neither this function nor any caller can have a slot.
    if (!function->module->areas && tn_find_call_back(function))
        return TN_OK;
    TN_NEW(&pass->scratch, escape, 1);
    TN_TRY(tn_escape_find(function, &pass->scratch, escape));
    pass->escape = escape;
    // A call of the function itself must not see a summary that is half made.
    tn_escape_summary *summary;
    TN_TRY(tn_escape_summarise(escape, pass->keep, &summary));
    function->escapes = summary;
    return TN_OK;
}

static tn_status run_pass(tn_pass *pass, const tn_pass_entry *entry, tn_function *function) {
    pass->function = function;
    pass->escape = NULL;
    if (function->doubt && !entry->runs_in_doubt)
        return TN_REMARK(pass, TN_REASON_FUNCTION_IN_DOUBT);
    tn_arena_mark mark = tn_arena_save(&pass->scratch);
    if (entry->needs_escapes)
        TN_TRY(find_escapes(pass));
    TN_TRY(entry->run(pass));
    tn_arena_rewind(&pass->scratch, mark);
    return TN_OK;
}

static uint64_t clock_of(const pipeline *p) {
    struct timespec now = {0};
    if (p->options->time_passes)
        clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static tn_status write_log(const pipeline *p, tn_pass *pass, tn_text text) {
    if (!p->options->log || p->options->log(p->options->user, text.data, text.size))
        return TN_OK;
    return TN_FAIL(&pass->error, TN_ERROR_OUTPUT, NULL, "the log was refused");
}

static tn_status print(const pipeline *p, tn_pass *pass, tn_function *function) {
    tn_texts pieces = {0};
    tn_text text;
    TN_TRY(tn_arena_print(&pass->scratch, &text, "%s ----- after %s on @%.*s -----\n",
                          p->module->format->comment, pass->name, TN_SHOW(function->name)));
    TN_PUSH(&pass->scratch, pieces, text);
    TN_TRY(tn_render(function, &pass->scratch, &pieces, &pass->error));
    TN_PUSH(&pass->scratch, pieces, tn_text_of("\n"));
    TN_TRY(tn_join(&pass->scratch, &pieces, &text));
    return write_log(p, pass, text);
}

// Functions that call each other rely on each other's rewrites, so they count as one.
static tn_status bisect(pipeline *p, tn_pass *pass, const tn_pass_entry *entry,
                        const tn_functions *group, bool *runs) {
    tn_text line;
    *runs = ++p->runs <= p->options->bisect_limit;
    TN_TRY(tn_arena_print(&pass->scratch, &line, "BISECT: %srunning pass (%llu) %s on @%.*s%s\n",
                          *runs ? "" : "NOT ", (unsigned long long)p->runs, entry->description.name,
                          TN_SHOW(group->items[0]->name),
                          group->count > 1 ? " and the functions that call it back" : ""));
    return write_log(p, pass, line);
}

static tn_status run_on_group(worker *w, const tn_pass_entry *entry, const tn_functions *group,
                              bool is_recursive, tn_verdict *verdict) {
    pipeline *p = w->pipeline;
    tn_pass *pass = &w->pass;
    void *state = NULL;
    bool runs = true;
    if (!entry->run)
        return TN_OK;
    if (p->options->bisects)
        TN_TRY(bisect(p, pass, entry, group, &runs));
    // The checker needs a second reading of the text, which a module's outline cannot be given. So
    // a checked run does not edit operations that stand outside every function.
    if (!runs || (p->validator && group->items[0]->is_outline && entry->evidence != TN_NO_EVIDENCE))
        return TN_OK;
    if (p->validator)
        TN_TRY(p->validator->begin(p->validator->user, pass, group, &state));
    uint64_t start = clock_of(p);
    if (is_recursive && p->needs_callees && entry->summarise_cycle)
        TN_TRY(entry->summarise_cycle(pass, group));
    pass->name = entry->description.name;
    for (uint32_t i = 0; i < group->count; i++)
        TN_TRY(run_pass(pass, entry, group->items[i]));
    pass->times[tn_step_of(entry)] += clock_of(p) - start;
    TN_EACH (member, *group)
        if (p->options->prints && !(*member)->is_outline)
            TN_TRY(print(p, pass, *member));
    return p->validator
               ? p->validator->end(p->validator->user, pass, group, state, entry->evidence, verdict)
               : TN_OK;
}

static tn_status read_group(worker *w, const tn_functions *group) {
    const pipeline *p = w->pipeline;
    tn_pass *pass = &w->pass;
    uint64_t start = clock_of(p);
    TN_EACH (member, *group) {
        // The passes rely on sound IR, which a caller's own edits need not have left.
        if ((*member)->state == TN_BODY_READ && (*member)->changed)
            TN_TRY(tn_function_check(*member, &pass->scratch, &pass->error));
        (*member)->memo = &w->memo;
        tn_status status = tn_function_read(*member, p->options->final ? &w->ir : NULL,
                                            &pass->scratch, &pass->error);
        (*member)->memo = NULL;
        TN_TRY(status);
    }
    pass->times[TN_STEP_READING] += clock_of(p) - start;
    return TN_OK;
}

// What to go back to if the checker cannot prove a pass.
typedef struct checkpoint {
    tn_pass pass;
    tn_function *functions; // With the text that each had, which an earlier run may have changed.
} checkpoint;

static tn_status save_group(tn_pass *pass, const tn_functions *group, checkpoint *out) {
    TN_NEW(&pass->scratch, out->functions, group->count);
    for (uint32_t i = 0; i < group->count && !group->items[i]->is_outline; i++) {
        out->functions[i] = *group->items[i];
        TN_TRY(
            tn_render_joined(group->items[i], pass->keep, &pass->error, &out->functions[i].text));
    }
    out->pass = *pass;
    return TN_OK;
}

// Restores the group's text, and drops the remarks and counts that its edits made.
static tn_status undo_group(worker *w, const tn_functions *group, const checkpoint *earlier) {
    const tn_validator *validator = w->pipeline->validator;
    memcpy(w->pass.counters, earlier->pass.counters, sizeof earlier->pass.counters);
    w->pass.remarks.count = earlier->pass.remarks.count;
    for (uint32_t i = 0; i < group->count; i++) {
        tn_function *function = group->items[i];
        const tn_function *saved = &earlier->functions[i];
        tn_function_reset(function);
        function->text = saved->text;
        function->changed = saved->changed;
    }
    TN_TRY(read_group(w, group));
    return validator->end(validator->user, &w->pass, group, NULL, TN_NO_EVIDENCE, &(tn_verdict){0});
}

static tn_status run_group(worker *w, const tn_functions *group, bool is_recursive) {
    const pipeline *p = w->pipeline;
    tn_pass *pass = &w->pass;
    checkpoint earlier;
    tn_verdict verdict = TN_VERDICT_RIGHT;
    TN_TRY(read_group(w, group));
    if (p->validator)
        TN_TRY(save_group(pass, group, &earlier));
    for (size_t i = 0; i < p->chosen.count && verdict == TN_VERDICT_RIGHT; i++) {
        tn_arena_mark mark = tn_arena_save(&pass->scratch);
        TN_TRY(run_on_group(w, p->chosen.items[i], group, is_recursive, &verdict));
        tn_arena_rewind(&pass->scratch, mark);
    }
    pass->has_violation |= verdict == TN_VERDICT_WRONG;
    if (p->validator && verdict != TN_VERDICT_RIGHT)
        TN_TRY(undo_group(w, group, &earlier));
    if (p->needs_callees && group->items[0]->calls.is_called)
        TN_TRY(tn_summarise(group, is_recursive, false, pass->keep, &pass->scratch));
    uint64_t start = clock_of(p);
    TN_EACH (member, *group) {
        tn_function *function = *member;
        pass->counters[TN_FUNCTIONS_READ] += !function->is_outline;
        pass->counters[TN_FUNCTIONS_CHANGED] += !function->is_outline && function->changed;
        pass->counters[TN_FUNCTIONS_SKIPPED] += function->doubt != NULL;
        if (p->options->final && !function->is_outline)
            TN_TRY(tn_render_and_drop(function, pass->keep, &pass->scratch, &pass->error));
    }
    pass->times[TN_STEP_WRITING] += clock_of(p) - start;
    return TN_OK;
}

static tn_status run_component(void *own, uint32_t component) {
    worker *w = own;
    const pipeline *p = w->pipeline;
    tn_functions group = {0};
    bool is_recursive = tn_row_size(&p->schedule.components, component) > 1;
    tn_arena_rewind(&w->pass.scratch, (tn_arena_mark){0});
    tn_arena_rewind(&w->ir, (tn_arena_mark){0});
    TN_ROW (member, p->schedule.components, component) {
        tn_function **bodies = p->module->bodies.items;
        TN_PUSH(&w->pass.scratch, group, bodies[*member]);
        TN_ROW (callee, p->calls, *member)
            is_recursive |= *callee == *member;
    }
    assert(group.count > 0);
    bool is_needed = (p->needs_callees && group.items[0]->calls.is_called) ||
                     group.items[0]->calls.callers_topics & p->escape_topics;
    TN_EACH (member, group)
        is_needed =
            is_needed || (*member)->state != TN_BODY_UNREAD || tn_mentions(*member, p->topics);
    return is_needed ? run_group(w, &group, is_recursive) : TN_OK;
}

// ---- The module

static tn_status run_planner(const pipeline *p, tn_pass *pass) {
    uint64_t start = clock_of(p);
    pass->name = p->planner->description.name;
    TN_TRY(p->planner->plan(pass, p->module));
    pass->times[tn_step_of(p->planner)] += clock_of(p) - start;
    return TN_OK;
}

static tn_status run_workers(pipeline *p, tn_arena *arena) {
    tn_module *module = p->module;
    size_t jobs = TN_MIN(p->options->jobs, TN_MIN(module->text.size / BYTES_PER_JOB, MAX_JOBS));
    jobs = p->is_serial || p->options->bisects || p->options->prints || jobs == 0 ? 1 : jobs;
    worker *workers;
    tn_pass **states;
    void **handles;
    TN_NEW(arena, workers, jobs);
    TN_NEW(arena, states, jobs);
    TN_NEW(arena, handles, jobs);
    for (worker *w = workers; w < workers + jobs; w++) {
        w->pipeline = p;
        w->pass.options = p->options;
        w->pass.validator = p->validator;
        w->pass.plans_regions = p->planner;
        states[w - workers] = &w->pass;
        handles[w - workers] = w;
        w->pass.next_name = p->is_serial ? tn_first_free_name(module->text) : 0;
        TN_NEW(&module->arena, w->pass.keep, 1);
        w->memo.arena = w->pass.keep;
        TN_PUSH(&module->arena, module->results->arenas, w->pass.keep);
    }
    void *failed = NULL;
    tn_status status = tn_schedule_run(&p->schedule, run_component, handles, jobs, arena, &failed);
    if (status == TN_OK && p->planner && (status = run_planner(p, &workers->pass)) != TN_OK)
        failed = workers;
    for (worker *w = workers; w < workers + jobs; w++) {
        if (w == failed)
            *p->error = w->pass.error;
        tn_arena_free(&w->pass.scratch);
        tn_arena_free(&w->ir);
    }
    TN_TRY(status);
    TN_TRY(tn_collect_results(module, states, jobs, arena));
    for (size_t i = 0; i < jobs; i++)
        if (states[i]->has_violation)
            return TN_FAIL(p->error, TN_ERROR_INVALID, NULL, "the checker rejects a rewrite");
    return TN_OK;
}

// Hands `callers_topics` and `may_be_nested` down the call graph. Components are numbered callees
// first, so going backwards meets each caller before its callees.
static void tell_callees(const pipeline *p) {
    const tn_schedule *schedule = &p->schedule;
    tn_function **bodies = p->module->bodies.items;
    // With a pool, a function that allocates nothing may still lend to one that does.
    bool may_lend = false;
    TN_EACH (body, p->module->bodies)
        may_lend =
            may_lend || (p->module->areas == TN_AREAS_POOL && (*body)->traits.can_be_private &&
                         tn_mentions(*body, p->escape_topics));
    for (uint32_t component = schedule->components.count; component-- > 0;) {
        TN_ROW (member, schedule->components, component) {
            tn_function *caller = bodies[*member];
            unsigned topics = caller->calls.callers_topics | caller->calls.topics;
            if (tn_row_size(&p->calls, *member) &&
                (may_lend || tn_mentions(caller, p->escape_topics)))
                topics |= p->escape_topics;
            TN_ROW (callee, p->calls, *member)
                caller->calls.may_be_nested |= schedule->component_of[*callee] == component;
            TN_ROW (callee, p->calls, *member) {
                bodies[*callee]->calls.callers_topics |= topics;
                bodies[*callee]->calls.may_be_nested |=
                    caller->calls.may_be_nested || topics & TN_TOPIC_FRAMES;
            }
        }
    }
}

static tn_status run(pipeline *p, tn_arena *arena) {
    TN_TRY(tn_choose_passes(p->options->passes, &p->chosen, p->error));
    TN_EACH (entry, p->chosen) {
        p->topics |= (*entry)->topics;
        p->escape_topics |= (*entry)->needs_escapes ? (*entry)->topics & ~TN_TOPIC_ANYTHING : 0;
        p->is_serial |= (*entry)->is_serial;
        if ((*entry)->plan && p->module->areas == TN_AREAS_STACK)
            p->planner = *entry;
    }
    TN_TRY(tn_call_graph(p->module, arena, &p->calls));
    p->needs_callees = p->validator || (p->topics & TN_TOPIC_COUNTS && tn_may_count(p->module));
    TN_TRY(tn_schedule_make(&p->calls, p->needs_callees || p->escape_topics, arena, &p->schedule));
    if (p->escape_topics)
        tell_callees(p);
    // Small input is read whole, so that any error in it is reported.
    if (p->module->text.size <= ALWAYS_READ || p->validator)
        p->topics = TN_TOPIC_ANYTHING;
    return run_workers(p, arena);
}

tn_status tn_pipeline_run(tn_module *module, const tn_options *options,
                          const tn_validator *validator, tn_error *error) {
    pipeline p = {.module = module, .options = options, .validator = validator, .error = error};
    tn_arena arena = {0};
    tn_status status = run(&p, &arena);
    tn_arena_free(&arena);
    return status;
}
