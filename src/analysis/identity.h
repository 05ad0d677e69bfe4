// Which values are certainly the same object.
#ifndef TN_ANALYSIS_IDENTITY_H
#define TN_ANALYSIS_IDENTITY_H

#include "analysis/flow.h"

// By number of value. A value's root is born before it on every path, and is its own root. It may
// stand in an inner region, where it cannot be named from outside.
typedef struct tn_identity {
    uint32_t *root;
} tn_identity;

// Looks through operations that forward an operand, through an aggregate from a field's insertion
// to its extraction, and through phis whose inputs agree.
tn_status tn_identity_find(const tn_flow *flow, tn_identity *out);

#endif
