// Shows the rest of a path on which a rewrite ends with another count than before.
#include "check/counts/proof.h"

enum { MAX_NOTES = 32 };

static tn_status say_differences(const tn_proof *p, tn_range range, uint32_t object, int *notes) {
    for (uint32_t i = range.first; i < range.end && *notes < MAX_NOTES; i++) {
        const tn_aligned_op *aligned = &p->pair->aligned.items[i];
        if (aligned->object != object ||
            tn_check_delta(aligned->before) == tn_check_delta(aligned->after))
            continue;
        ++*notes;
        TN_TRY(tn_check_say(p->checker, TN_SEVERITY_NOTE,
                            tn_op_position(aligned->after ? aligned->after : aligned->before),
                            !aligned->after    ? "this count is gone"
                            : !aligned->before ? "this count is new"
                                               : "this count has another amount"));
    }
    return TN_OK;
}

// NULL at an exit.
static const tn_link *link_to_exit(const tn_proof *p, uint32_t node) {
    TN_ROW (l, p->pair->links_from, node) {
        const tn_link *link = &p->pair->links.items[*l];
        if (link->later && p->distance[link->to] < p->distance[node] &&
            !tn_link_starts_failure(p, link))
            return link;
    }
    return NULL;
}

// The phi that takes over the deficit of `object`, or `object`.
static uint32_t phi_after(const tn_proof *p, const tn_link *link, uint32_t object) {
    for (uint32_t i = 0; i < link->last->transfer_count; i++) {
        tn_transfer transfer = link->last->transfers[i];
        if (transfer.from != TN_NONE && p->pair->objects[transfer.from] == object &&
            tn_state_get(p->future[link->to], transfer.to).deficit)
            return transfer.to;
    }
    return object;
}

tn_status tn_say_rest_of_path(const tn_proof *p, uint32_t node, const tn_link *link,
                              uint32_t object) {
    for (int notes = 0; notes < MAX_NOTES; node = link->to, link = NULL) {
        if (!link) {
            TN_TRY(say_differences(p, p->pair->ranges[node], object, &notes));
            if (!(link = link_to_exit(p, node)))
                break;
            const tn_op *next = p->flow->nodes.items[link->first->to].start;
            if (next && tn_row_size(&p->flow->out, node) > 1 && ++notes)
                TN_TRY(tn_check_say(p->checker, TN_SEVERITY_NOTE, tn_op_position(next),
                                    "the path branches to here"));
        }
        TN_TRY(say_differences(p, link->range, object, &notes));
        object = phi_after(p, link, object);
    }
    return TN_OK;
}
