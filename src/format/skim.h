// What the text of a function shows before its body is read: whom it may call, and whether any pass
// has a reason to read it.
#ifndef TN_FORMAT_SKIM_H
#define TN_FORMAT_SKIM_H

#include "model/model.h"
#include "support/graph.h"

// A graph from each of the module's bodies to those that its text names.
tn_status tn_call_graph(const tn_module *module, tn_arena *arena, tn_graph *out);

// Once that is made: whether the text of `function` may hold an operation on one of `topics`, and
// whether any function may count references.
bool tn_mentions(const tn_function *function, unsigned topics);
bool tn_may_count(const tn_module *module);

#endif
