// The table of passes, and the stages in which hosts run them.
#include "pass/passes.h"
#include "analysis/summarise/summarise.h"

static tn_status summarise_cycle(tn_pass *pass, const tn_functions *group) {
    return tn_summarise(group, true, false, pass->keep, &pass->scratch);
}

// First assumes that the functions of a cycle release nothing. That stands if `refcount` would then
// erase every release in them.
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

static const tn_pass_entry passes[] = {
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
    {.description = {"fuse", "compute arrays where they are read, and build them where they go"},
     .run = tn_run_fuse,
     .topics = TN_TOPIC_STORAGE,
     .evidence = TN_FUSES},
    {.description = {"lend",
                     "before `temporaries`, have callees build results in the caller's area"},
     .run = tn_run_lend,
     .topics = TN_TOPIC_SIZED,
     .evidence = TN_LENDS_REGIONS},
    {.description = {"temporaries", "put allocations that do not escape on the stack"},
     .run = tn_run_temporaries,
     .topics = TN_TOPIC_SIZED,
     .needs_escapes = true,
     .evidence = TN_MOVES_TO_STACK},
    {.description = {"regions",
                     "in the plugin, serve what callees allocate and grow from the owner's frame"},
     .plan = tn_run_regions},
    {.description = {"reuse",
                     "in loops, keep a released block for the next allocation of its size"},
     .run = tn_run_reuse,
     .topics = TN_TOPIC_SIZED,
     .evidence = TN_REUSES_OBJECTS},
    {.description = {"inline-allocators",
                     "have calls that return new objects inlined, for `temporaries`"},
     .run = tn_run_inline_allocators,
     .topics = TN_TOPIC_SIZED | TN_TOPIC_ANYTHING,
     .needs_escapes = true},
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
    {.description = {"sites", "record the source line of each count, allocation and unseen call"},
     .run = tn_run_sites,
     .topics = TN_TOPIC_ANYTHING,
     .runs_in_doubt = true},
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

// A stage is named for the point in a host's pipeline at which it runs. Its summary is its passes.
static const tn_description stages[] = {
    {"default", "guaranteed,cleanup,refcount,dead-alloc,fuse,lend,temporaries,regions,reuse,frame"},
    // The host goes on to inline these functions, so calls that allocate are put forward.
    {"before-inlining", "cleanup,refcount,dead-alloc,inline-allocators"},
    {"after-inlining", "cleanup,refcount,dead-alloc,split,refcount"},
    // Unseen code may yet inline these functions, so nothing is added to them.
    {"before-linking", "guaranteed,refcount,dead-alloc,fuse"},
    // After `after-inlining`, on code that nothing will inline. Once the temporaries' releases are
    // gone, other counts may go too.
    {"after-linking", "lend,temporaries,cleanup,refcount,dead-alloc,reuse"},
};

const tn_description *tn_pass_description(size_t index) {
    return index < TN_COUNT(passes) ? &passes[index].description : NULL;
}

const tn_description *tn_stage_description(size_t index) {
    return index < TN_COUNT(stages) ? &stages[index] : NULL;
}

size_t tn_step_of(const tn_pass_entry *entry) {
    _Static_assert(TN_FIRST_PASS_STEP + TN_COUNT(passes) <= TN_MAX_STEPS, "each pass is timed");
    return TN_FIRST_PASS_STEP + (size_t)(entry - passes);
}

const char *tn_step_name(size_t step) {
    if (step < TN_FIRST_PASS_STEP)
        return step == TN_STEP_READING ? "reading bodies" : "spelling edits";
    const tn_description *pass = tn_pass_description(step - TN_FIRST_PASS_STEP);
    return pass ? pass->name : NULL;
}

static void leave_out(tn_pass_list *list, const tn_pass_entry *entry) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] != entry)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static tn_status choose(tn_text name, tn_pass_list *out, tn_error *error) {
    for (size_t i = 0; i < TN_COUNT(stages); i++)
        if (tn_text_is(name, stages[i].name))
            return tn_choose_passes(stages[i].summary, out, error);
    bool is_left_out = tn_text_starts(name, "-");
    name = (tn_text){name.data + is_left_out, name.size - is_left_out};
    name = tn_text_is(name, "copies") ? tn_text_of("fuse") : name;
    const tn_pass_entry *entry = passes;
    while (entry < passes + TN_COUNT(passes) && !tn_text_is(name, entry->description.name))
        entry++;
    if (tn_text_is(name, "borrow"))
        return TN_FAIL(error, TN_ERROR_REFUSED, NULL,
                       "the pass 'borrow' is gone: leave it out, as CHANGELOG.md explains");
    if (entry == passes + TN_COUNT(passes))
        return TN_FAIL(error, TN_ERROR_REFUSED, NULL, "there is no pass '%.*s'", TN_SHOW(name));
    if (is_left_out)
        leave_out(out, entry);
    else if (out->count < TN_MAX_CHOSEN)
        out->items[out->count++] = entry;
    else
        return TN_FAIL(error, TN_ERROR_REFUSED, NULL, "more than %d passes", TN_MAX_CHOSEN);
    return TN_OK;
}

tn_status tn_choose_passes(const char *names, tn_pass_list *out, tn_error *error) {
    for (const char *at = names ? names : stages[0].name; *at;) {
        tn_text name = {at, strcspn(at, ",")};
        at += name.size + (at[name.size] == ',');
        TN_TRY(choose(name, out, error));
    }
    return TN_OK;
}
