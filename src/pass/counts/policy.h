// What the refcount pass may do under a runtime's `counting` assumptions.
#ifndef TN_PASS_COUNTS_POLICY_H
#define TN_PASS_COUNTS_POLICY_H

#include "model/model.h"

typedef struct tn_policy {
    // ---- Which references a value is certain to have

    bool parameters_are_held;  // The caller keeps each parameter alive throughout the call.
    bool parameters_are_owned; // Each parameter comes with one reference.
    bool calls_borrow;         // A call takes no reference from an argument.
    bool results_are_stored;   // A reference goes with a result that is stored through a parameter.
    // A retain's reference may be the one that a store hands over. So a reference is certain only
    // if the value also releases it later.
    bool needs_later_release;
    // A phi takes one reference from each input, rather than as many as the phi later releases.
    bool phis_take_one;
    bool tracks_aliases;        // A reference may be given up through another value than its own.
    bool captures_lose_track;   // An operation that captures a value may take all its references.
    bool opaque_ops_lose_track; // Code that nothing describes may take all a value's references.

    // ---- What stops a count from moving

    unsigned ignored_effects;     // The effects that no operation has in this runtime.
    bool calls_use_only_operands; // Calls and retains use their operands, and no other object.
    bool opaque_ops_read_counts;  // Code that nothing describes may test for a unique reference.
    bool deaths_are_visible;      // The program can tell when an object is freed.
    bool exposed_uses_are_hidden; // Any side effect may use an object that others know of.

    // ---- Which rewrites apply

    bool sinks_unnested_retains; // Whether to run TN_ROUND_SINK.
    bool cancels_around_consume; // See fold.c.
    bool failures_leak;          // A path that reports a failure need not release what it holds.
    bool cleans_up_failures;     // See cleanup.c.
} tn_policy;

static inline tn_policy tn_policy_for(const tn_counting *runtime) {
    // With known transfers, each reference comes and goes at an operation that a model describes.
    bool transfers_known = runtime->transfers_known;
    return (tn_policy){
        .parameters_are_held = runtime->arguments == TN_ARGUMENTS_HELD,
        .parameters_are_owned = runtime->arguments == TN_ARGUMENTS_OWNED,
        .calls_borrow = runtime->arguments == TN_ARGUMENTS_HELD,
        .results_are_stored = runtime->stores_results,
        .needs_later_release = !transfers_known,
        .phis_take_one = transfers_known,
        .tracks_aliases = transfers_known,
        .captures_lose_track = transfers_known || !runtime->stays_with_names,
        .opaque_ops_lose_track = !transfers_known && !runtime->stays_with_names,

        .ignored_effects = runtime->never_unwinds ? TN_EFFECT_UNWIND : 0,
        .calls_use_only_operands = transfers_known,
        .opaque_ops_read_counts = !runtime->finalizers_hidden,
        .deaths_are_visible = !runtime->finalizers_hidden,
        .exposed_uses_are_hidden = transfers_known,

        .sinks_unnested_retains = !transfers_known,
        .cancels_around_consume = transfers_known && runtime->finalizers_hidden,
        .failures_leak = runtime->failures_leak,
        .cleans_up_failures = runtime->failures_leak && runtime->finalizers_hidden,
    };
}

#endif
