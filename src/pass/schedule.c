// Threads take the components in one fixed order, and wait for those that theirs calls. So every
// summary is final when it is read, and the result does not depend on the threads. The order is by
// height above the leaves, so that they seldom have to wait.
#include "pass/schedule.h"

#include <pthread.h>

typedef struct progress {
    const tn_schedule *schedule;
    tn_job *job;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool *is_done;    // By component.
    uint32_t taken;   // Turns that have been handed out.
    uint32_t failed;  // The first turn that has failed, or TN_NONE,
    tn_status status; // how,
    void *culprit;    // and whose it was.
} progress;

typedef struct thread {
    progress *progress;
    void *worker;
    pthread_t handle;
} thread;

// Components are numbered callees first.
tn_status tn_schedule_make(const tn_graph *calls, bool waits, tn_arena *arena, tn_schedule *out) {
    tn_arcs heights = {0};
    *out = (tn_schedule){.calls = calls, .waits = waits};
    TN_TRY(tn_graph_components(arena, calls, &out->components));
    TN_TRY(tn_graph_find_components(arena, &out->components, &out->component_of));
    TN_RESERVE(arena, heights, out->components.count);
    for (uint32_t component = 0; component < out->components.count; component++) {
        uint32_t height = 0;
        TN_ROW (member, out->components, component)
            TN_ROW (callee, *calls, *member)
                if (waits && out->component_of[*callee] < component)
                    height = TN_MAX(height, heights.items[out->component_of[*callee]].from + 1);
        heights.items[heights.count++] = (tn_arc){height, component};
    }
    return tn_graph_build(arena, heights.count, &heights, &out->by_height);
}

// Called with the lock held.
static void wait_for_callees(progress *p, uint32_t component, uint32_t turn) {
    const tn_schedule *s = p->schedule;
    TN_ROW (member, s->components, component)
        TN_ROW (callee, *s->calls, *member)
            while (s->component_of[*callee] != component && !p->is_done[s->component_of[*callee]] &&
                   p->failed > turn)
                pthread_cond_wait(&p->changed, &p->lock);
}

static void *work(void *argument) {
    const thread *own = argument;
    progress *p = own->progress;
    pthread_mutex_lock(&p->lock);
    while (p->taken < p->schedule->components.count && p->failed == TN_NONE) {
        uint32_t turn = p->taken++, component = p->schedule->by_height.targets[turn];
        if (p->schedule->waits)
            wait_for_callees(p, component, turn);
        if (p->failed < turn)
            break;
        pthread_mutex_unlock(&p->lock);
        tn_status status = p->job(own->worker, component);
        pthread_mutex_lock(&p->lock);
        if (status != TN_OK && turn < p->failed) {
            p->failed = turn;
            p->status = status;
            p->culprit = own->worker;
        }
        p->is_done[component] = true;
        pthread_cond_broadcast(&p->changed);
    }
    pthread_mutex_unlock(&p->lock);
    return NULL;
}

tn_status tn_schedule_run(const tn_schedule *schedule, tn_job *job, void *const *workers,
                          size_t count, tn_arena *arena, void **failed) {
    progress p = {schedule, job, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                  .failed = TN_NONE};
    thread *threads;
    TN_NEW(arena, p.is_done, schedule->components.count);
    TN_NEW(arena, threads, count);
    for (size_t i = 0; i < count; i++)
        threads[i] = (thread){&p, workers[i]};
    size_t started = 1;
    while (started < count &&
           !pthread_create(&threads[started].handle, NULL, work, &threads[started]))
        started++;
    work(threads);
    while (--started > 0)
        pthread_join(threads[started].handle, NULL);
    *failed = p.culprit;
    return p.status;
}
