// Runs the chosen passes on each group of functions that call each other, callees first.
#include "analysis/escape/points_to.h"
#include "format/skim.h"
#include "format/writer.h"
#include "pass/pass.h"
#include "pass/schedule.h"

#include <time.h>

enum { READING, WRITING, FIRST_PASS };
enum { MAX_PASSES = 64, MAX_JOBS = 256, BYTES_PER_JOB = 1 << 16, ALWAYS_READ = 1 << 20 };

typedef struct pass_entry {
    tn_status (*run)(tn_pass *pass);
    // Gives functions that call each other the summaries with which to start. Optional.
    tn_status (*summarise_cycle)(tn_pass *pass, const tn_functions *group);
    tn_description description;
    unsigned topics; // It has nothing to do in a function without these.
    tn_evidence evidence;
    bool follows_calls; // It also runs on all that such a function calls, and on those first.
    bool runs_in_doubt; // It does not rely on what the operations mean.
    bool is_serial;     // Functions share its state.
} pass_entry;

static tn_status summarise_cycle(tn_pass *pass, const tn_functions *group) {
    return tn_summarise(group, true, false, pass->keep, &pass->scratch);
}

// Functions that call each other release nothing if, supposing so, all of their releases go.
static tn_status summarise_optimistically(tn_pass *pass, const tn_functions *group) {
    TN_TRY(tn_summarise(group, true, true, pass->keep, &pass->scratch));
    bool leaves = group->items[0]->summary.effects & TN_EFFECT_RELEASE;
    for (uint32_t i = 0; i < group->count && !leaves; i++) {
        tn_arena_mark mark = tn_arena_save(&pass->scratch);
        pass->function = group->items[i];
        TN_TRY(tn_refcount_leaves_release(pass, &leaves));
        tn_arena_rewind(&pass->scratch, mark);
    }
    return leaves ? summarise_cycle(pass, group) : TN_OK;
}

static const char default_passes[] =
    "guaranteed,cleanup,refcount,dead-alloc,copies,temporaries,reuse,frame";
static const pass_entry passes[] = {
    {.description = {"guaranteed",
                     "erase scopes in which an object is promised to live, and their counts"},
     .run = tn_run_guaranteed,
     .topics = TN_TOPIC_COUNTS,
     .evidence = TN_ERASES_SCOPES,
     .summarise_cycle = summarise_cycle},
    {.description = {"cleanup",
                     "release what a function still holds when it fails, where it would leak"},
     .run = tn_run_cleanup,
     .topics = TN_TOPIC_COUNTS,
     .evidence = TN_ADDS_CLEANUP,
     .summarise_cycle = summarise_cycle},
    {.description = {"refcount", "cancel, move and merge retains and releases"},
     .run = tn_run_refcount,
     .topics = TN_TOPIC_COUNTS,
     .evidence = TN_EDITS_COUNTS,
     .summarise_cycle = summarise_optimistically},
    {.description = {"split",
                     "split a count that only some paths need, between two runs of `refcount`"},
     .run = tn_run_split,
     .topics = TN_TOPIC_COUNTS,
     .evidence = TN_SPLITS_COUNTS,
     .summarise_cycle = summarise_cycle},
    {.description = {"dead-alloc", "erase storage that nothing reads, and what served only it"},
     .run = tn_run_dead_alloc,
     .topics = TN_TOPIC_STORAGE,
     .evidence = TN_ERASES_STORAGE},
    {.description = {"kernel-alloc",
                     "erase storage in device kernels that is only viewed and freed"},
     .run = tn_run_kernel_alloc,
     .topics = TN_TOPIC_STORAGE,
     .evidence = TN_ERASES_STORAGE},
    {.description = {"copies", "use one buffer where a whole copy makes two the same"},
     .run = tn_run_copies,
     .topics = TN_TOPIC_STORAGE,
     .evidence = TN_MERGES_BUFFERS},
    {.description = {"temporaries", "put allocations that do not escape on the stack"},
     .run = tn_run_temporaries,
     .topics = TN_TOPIC_BLOCKS,
     .follows_calls = true,
     .evidence = TN_MOVES_TO_STACK},
    {.description = {"reuse",
                     "in loops, keep a released block for the next allocation of its size"},
     .run = tn_run_reuse,
     .topics = TN_TOPIC_BLOCKS,
     .evidence = TN_REUSES_BLOCKS},
    {.description = {"inline-allocators",
                     "have calls that return new objects inlined, for `temporaries`"},
     .run = tn_run_inline_allocators,
     .topics = TN_TOPIC_BLOCKS | TN_TOPIC_ANYTHING,
     .follows_calls = true},
    {.description = {"remat", "recompute values after a suspend where that saves bytes"},
     .run = tn_run_remat,
     .topics = TN_TOPIC_FRAMES,
     .evidence = TN_SHRINKS_FRAME},
    {.description = {"frame", "remat, keep stack slots off coroutine frames, and share the rest"},
     .run = tn_run_frame,
     .topics = TN_TOPIC_FRAMES,
     .evidence = TN_SHRINKS_FRAME},
    {.description = {"frame-view", "record what is in each frame, for `tenure frames`"},
     .run = tn_run_frame_view,
     .topics = TN_TOPIC_FRAMES},
    {.description = {"verify", "read and check everything, and change nothing"},
     .run = tn_run_verify,
     .topics = TN_TOPIC_ANYTHING,
     .runs_in_doubt = true},
    {.description = {"rename", "give every value a name of its own, %tnN"},
     .run = tn_run_rename,
     .topics = TN_TOPIC_ANYTHING,
     .runs_in_doubt = true,
     .is_serial = true},
};

typedef struct pipeline {
    tn_module *module;
    const tn_options *options;
    const tn_validator *validator;
    uint64_t runs; // Of a pass on a group of functions, while they are counted.
    const pass_entry *chosen[MAX_PASSES];
    size_t chosen_count;
    unsigned topics;    // A function without any of these is not read,
    bool needs_callees; // unless it is called and this is set: summaries are then in use.
    unsigned followed;  // The topics of the passes that follow calls.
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

const tn_description *tn_pass_description(size_t index) {
    return index < TN_COUNT(passes) ? &passes[index].description : NULL;
}

const char *tn_step_name(size_t index) {
    _Static_assert(FIRST_PASS + TN_COUNT(passes) <= TN_MAX_STEPS, "each pass is timed");
    if (index < FIRST_PASS)
        return index == READING ? "reading bodies" : "spelling edits";
    return index - FIRST_PASS < TN_COUNT(passes) ? passes[index - FIRST_PASS].description.name
                                                 : NULL;
}

static tn_status choose_passes(pipeline *p, const char *list) {
    for (const char *at = list; *at;) {
        tn_text name = {at, strcspn(at, ",")};
        at += name.size + (at[name.size] == ',');
        const pass_entry *entry = passes;
        while (entry < passes + TN_COUNT(passes) && !tn_text_is(name, entry->description.name))
            entry++;
        if (tn_text_is(name, "borrow"))
            return TN_FAIL(p->error, TN_ERROR_REFUSED, NULL,
                           "the pass 'borrow' is gone: leave it out, as CHANGELOG.md explains");
        if (entry == passes + TN_COUNT(passes))
            return TN_FAIL(p->error, TN_ERROR_REFUSED, NULL, "there is no pass '%.*s'",
                           TN_SHOW(name));
        if (p->chosen_count == MAX_PASSES)
            return TN_FAIL(p->error, TN_ERROR_REFUSED, NULL, "more than %d passes", MAX_PASSES);
        p->chosen[p->chosen_count++] = entry;
        p->topics |= entry->topics;
        p->followed |= entry->follows_calls ? entry->topics & ~TN_TOPIC_ANYTHING : 0;
        p->is_serial |= entry->is_serial;
    }
    return TN_OK;
}

// ---- One component

static tn_status run_pass(tn_pass *pass, const pass_entry *entry, tn_function *function) {
    pass->function = function;
    if (function->doubt && !entry->runs_in_doubt) {
        tn_text message;
        TN_TRY(tn_arena_print(pass->keep, &message, "function left alone: %s", function->doubt));
        return tn_pass_remark(pass, TN_REMARK_MISSED, function->doubt_at, NULL, message.data);
    }
    tn_arena_mark mark = tn_arena_save(&pass->scratch);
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
static tn_status bisect(pipeline *p, tn_pass *pass, const pass_entry *entry,
                        const tn_functions *group, bool *runs) {
    tn_text line;
    *runs = ++p->runs <= p->options->bisect_limit;
    TN_TRY(tn_arena_print(&pass->scratch, &line, "BISECT: %srunning pass (%llu) %s on @%.*s%s\n",
                          *runs ? "" : "NOT ", (unsigned long long)p->runs, entry->description.name,
                          TN_SHOW(group->items[0]->name),
                          group->count > 1 ? " and the functions that call it back" : ""));
    return write_log(p, pass, line);
}

static tn_status run_on_group(worker *w, const pass_entry *entry, const tn_functions *group,
                              bool is_recursive, tn_verdict *verdict) {
    pipeline *p = w->pipeline;
    tn_pass *pass = &w->pass;
    void *state = NULL;
    bool runs = true;
    if (p->options->bisects)
        TN_TRY(bisect(p, pass, entry, group, &runs));
    // An outline cannot be read anew, so what stands in it could be neither checked nor undone.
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
    pass->times[FIRST_PASS + (entry - passes)] += clock_of(p) - start;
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
    pass->times[READING] += clock_of(p) - start;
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

// Takes back all that was done to the group, and all that was said of it.
static tn_status undo_group(worker *w, const tn_functions *group, const checkpoint *earlier) {
    const tn_validator *validator = w->pipeline->validator;
    memcpy(w->pass.counters, earlier->pass.counters, sizeof earlier->pass.counters);
    w->pass.notes.count = earlier->pass.notes.count;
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
    for (size_t i = 0; i < p->chosen_count && verdict == TN_VERDICT_RIGHT; i++) {
        tn_arena_mark mark = tn_arena_save(&pass->scratch);
        TN_TRY(run_on_group(w, p->chosen[i], group, is_recursive, &verdict));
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
    pass->times[WRITING] += clock_of(p) - start;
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
        TN_ROW (callee, p->calls, *member) {
            const tn_escape_summary *escapes = p->followed ? bodies[*callee]->escapes : NULL;
            is_recursive |= *callee == *member;
            bodies[*member]->calls.calls_slots |= escapes && escapes->stack_bytes;
        }
    }
    assert(group.count > 0);
    bool is_needed = (p->needs_callees && group.items[0]->calls.is_called) ||
                     group.items[0]->calls.callers_topics & p->followed;
    TN_EACH (member, group)
        is_needed = is_needed || (*member)->calls.calls_slots ||
                    (*member)->state != TN_BODY_UNREAD || tn_mentions(*member, p->topics);
    return is_needed ? run_group(w, &group, is_recursive) : TN_OK;
}

// ---- The module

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
        states[w - workers] = &w->pass;
        handles[w - workers] = w;
        w->pass.next_name = p->is_serial ? tn_first_free_name(module->text) : 0;
        TN_NEW(&module->arena, w->pass.keep, 1);
        w->memo.arena = w->pass.keep;
        TN_PUSH(&module->arena, module->results->arenas, w->pass.keep);
    }
    void *failed = NULL;
    tn_status status = tn_schedule_run(&p->schedule, run_component, handles, jobs, arena, &failed);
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

// Tells each function what is above it in the call graph. Components are numbered callees first.
static void tell_callees(const pipeline *p) {
    const tn_schedule *schedule = &p->schedule;
    tn_function **bodies = p->module->bodies.items;
    for (uint32_t component = schedule->components.count; component-- > 0;) {
        TN_ROW (member, schedule->components, component) {
            tn_function *caller = bodies[*member];
            unsigned topics = caller->calls.callers_topics | caller->calls.topics;
            if (tn_row_size(&p->calls, *member) && tn_mentions(caller, p->followed))
                topics |= p->followed;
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
    TN_TRY(choose_passes(p, p->options->passes ? p->options->passes : default_passes));
    TN_TRY(tn_call_graph(p->module, arena, &p->calls));
    p->needs_callees = p->validator || (p->topics & TN_TOPIC_COUNTS && tn_may_count(p->module));
    TN_TRY(tn_schedule_make(&p->calls, p->needs_callees || p->followed, arena, &p->schedule));
    if (p->followed)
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
