// Which values of a flow graph are made of each other, wherever their objects come from.
#ifndef TN_ANALYSIS_ESCAPE_ALIASES_H
#define TN_ANALYSIS_ESCAPE_ALIASES_H

#include "analysis/escape/routes.h"
#include "analysis/identity.h"

// All is by number of value, and speaks of roots: see identity.h.
typedef struct tn_aliases {
    tn_arena *arena;
    tn_graph becomes, comes_from;
    tn_indices stored; // Those that the function may put in memory. One may stand twice.
} tn_aliases;

// Follows phis, and `routes`.
tn_status tn_aliases_find(const tn_flow *flow, const tn_identity *identity, unsigned routes,
                          tn_aliases *out);

static inline bool tn_has_alias(const tn_aliases *aliases, uint32_t root) {
    return tn_row_size(&aliases->becomes, root) || tn_row_size(&aliases->comes_from, root);
}

// Lists what is stored or leads to something that is, and all that is made of those.
tn_status tn_aliases_in_memory(const tn_aliases *aliases, tn_indices *out);

// Gives one number to all that are linked, in either direction.
tn_status tn_alias_classes(const tn_aliases *aliases, uint32_t **out);

#endif
