#ifndef TN_API_CONTEXT_H
#define TN_API_CONTEXT_H

#include "model/model.h"

struct tn_context {
    tn_models models;
    tn_reporter reporter;
};

static inline tn_context *tn_context_of(const tn_module *module) {
    return (tn_context *)((char *)module->reporter - offsetof(tn_context, reporter));
}

#endif
