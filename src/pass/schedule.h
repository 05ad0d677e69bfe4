// Hands out the components of a call graph to threads.
#ifndef TN_PASS_SCHEDULE_H
#define TN_PASS_SCHEDULE_H

#include "support/graph.h"

typedef struct tn_schedule {
    const tn_graph *calls;
    tn_graph components;
    uint32_t *component_of; // By function.
    tn_graph by_height;     // Its targets are the components, in the order in which they are taken.
    bool waits;             // A component starts only when those that it calls are done.
} tn_schedule;

tn_status tn_schedule_make(const tn_graph *calls, bool waits, tn_arena *arena, tn_schedule *out);

typedef tn_status tn_job(void *worker, uint32_t component);

// Runs `job` on each component, with a thread for each of `count` workers. If any fail, gives the
// status of the first in the order, and its worker, which has done nothing since.
tn_status tn_schedule_run(const tn_schedule *schedule, tn_job *job, void *const *workers,
                          size_t count, tn_arena *arena, void **failed);

#endif
