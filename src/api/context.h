#ifndef TN_API_CONTEXT_H
#define TN_API_CONTEXT_H

#include "model/model.h"

struct tn_context {
    tn_models models;
    tn_reporter reporter;
};

#endif
