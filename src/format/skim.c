#include "format/skim.h"
#include "ir/format.h"
#include "support/scan.h"

static const tn_vocabulary *vocabulary_of(const tn_module *module) {
    return &module->models->of[module->format->id];
}

// The format's own lexer reads the name, so no callee that the reader will find is missed.
static tn_status add_callees(tn_function *function, tn_arena *arena, uint32_t *named_by,
                             tn_arcs *arcs) {
    const char *at = function->text.data, *end = tn_text_end(function->text);
    while ((at = memchr(at, '@', (size_t)(end - at)))) {
        tn_text name = function->module->format->read_symbol(at++, end);
        tn_function *callee = tn_map_get(function->symbols, name);
        const tn_role *role = tn_roles_find(&vocabulary_of(function->module)->functions, name);
        function->calls.topics |= role ? tn_role_topics(role) : 0;
        if (!callee || callee->state == TN_BODY_NONE || name.data == function->name.data)
            continue;
        callee->calls.is_called = true;
        if (named_by[callee->index] == function->index)
            continue;
        named_by[callee->index] = function->index;
        TN_PUSH(arena, *arcs, (tn_arc){function->index, callee->index});
    }
    return TN_OK;
}

tn_status tn_call_graph(const tn_module *module, tn_arena *arena, tn_graph *out) {
    tn_arcs arcs = {0};
    uint32_t *named_by;
    TN_NEW_NONE(arena, named_by, module->bodies.count);
    TN_EACH (function, module->bodies)
        if (!(*function)->is_outline)
            TN_TRY(add_callees(*function, arena, named_by, &arcs));
    return tn_graph_build(arena, module->bodies.count, &arcs, out);
}

// A format may spell the parts of a dotted name apart, so only the last is looked for.
static bool mentions_operation(const tn_function *function, const tn_role *role) {
    tn_text name = {role->name.data, role->name.size - tn_text_ends(role->name, "*")};
    const char *dot = memrchr(name.data, '.', name.size);
    return tn_scan_text(function->text, dot ? tn_text_between(dot + 1, tn_text_end(name)) : name);
}

bool tn_mentions(const tn_function *function, unsigned topics) {
    const tn_vocabulary *vocabulary = vocabulary_of(function->module);
    if ((function->calls.topics | TN_TOPIC_ANYTHING) & topics)
        return true;
    TN_EACH (role, vocabulary->notable)
        if (tn_role_topics(*role) & topics && mentions_operation(function, *role))
            return true;
    return false;
}

bool tn_may_count(const tn_module *module) {
    unsigned topics = 0;
    TN_EACH (role, vocabulary_of(module)->notable)
        topics |= tn_role_topics(*role);
    TN_EACH (function, module->bodies)
        topics |= (*function)->calls.topics | ((*function)->changed ? TN_TOPIC_COUNTS : 0);
    return topics & TN_TOPIC_COUNTS;
}
