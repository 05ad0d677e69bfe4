// Binds names to values and blocks, by MLIR's rules of scope.
//
// A name that stands unbound before a region of an unknown operation is guessed to be that region's
// argument. If a definition turns up later that the name could equally have referred forward to,
// both values are pinned.
#include "format/mlir/parser.h"

typedef struct tn_mlir_pending {
    struct tn_mlir_pending *next;
    tn_use *use;
    tn_text name;
    uint32_t member;
    bool must_bind;
} pending;

typedef struct guess {
    struct guess *next;
    tn_value *value;
} guess;

// Both lists start with the newest.
struct tn_mlir_name {
    tn_mlir_binding binding;
    pending *pending;
    guess *guesses;
};

void tn_mlir_open_scope(tn_mlir_parser *p, tn_mlir_scope *scope, tn_region *region, bool modelled) {
    *scope =
        (tn_mlir_scope){.outer = p->scope,
                        .region = region,
                        .start = p->consumed,
                        .block_start = p->consumed,
                        .undo_count = p->undo.count,
                        .is_modelled = modelled,
                        .is_all_modelled = modelled && (!p->scope || p->scope->is_all_modelled)};
    p->scope = scope;
}

tn_status tn_mlir_close_scope(tn_mlir_parser *p) {
    while (p->undo.count > p->scope->undo_count) {
        tn_mlir_undo undo = TN_POP(p->undo);
        const tn_value *value = undo.name->binding.values;
        if (value->kind == TN_VALUE_LABEL && !value->block->region)
            return TN_MLIR_FAIL(p, value->name.data - 1, "no block of this region is named '^%.*s'",
                                TN_SHOW(value->name));
        undo.name->binding = undo.before;
    }
    p->scope = p->scope->outer;
    return TN_OK;
}

static tn_status find(tn_mlir_parser *p, tn_text spelling, tn_mlir_name **out) {
    void **slot;
    TN_TRY(tn_map_slot(&p->names, p->scratch, spelling, &slot));
    if (!*slot) {
        TN_NEW(p->scratch, *out, 1);
        *slot = *out;
    }
    *out = *slot;
    return TN_OK;
}

static tn_status bind(tn_mlir_parser *p, tn_mlir_name *name, tn_mlir_binding binding) {
    TN_PUSH(p->scratch, p->undo, (tn_mlir_undo){name, name->binding});
    name->binding = binding;
    return TN_OK;
}

bool tn_mlir_is_bound(const tn_mlir_parser *p, tn_text name) {
    const tn_mlir_name *found = tn_map_get(&p->names, name);
    return p->given || (found && found->binding.values);
}

static tn_status link_member(tn_mlir_parser *p, tn_use *use, tn_mlir_binding binding,
                             uint32_t member) {
    if (member >= binding.count)
        return TN_MLIR_FAIL(p, use->owner->text + use->hole.offset, "'%%%.*s' has only %u result%s",
                            TN_SHOW(binding.values->name), binding.count,
                            binding.count == 1 ? "" : "s");
    tn_use_link(use, &binding.values[member]);
    return TN_OK;
}

static void pin(tn_value *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        values[i].flags |= TN_VALUE_PINNED;
}

// A region that is isolated from above may define an outer name anew. What it has used under that
// name so far was then a forward reference. The outer value can no longer be named everywhere.
static tn_status shadow(tn_mlir_parser *p, tn_mlir_binding old, tn_mlir_binding new) {
    for (uint32_t i = 0; i < old.count; i++) {
        for (tn_use *use; (use = old.values[i].uses) && use->owner->text >= p->scope->start;) {
            tn_use_unlink(use);
            TN_TRY(link_member(p, use, new, i));
        }
    }
    pin(old.values, old.count);
    return TN_OK;
}

tn_status tn_mlir_define(tn_mlir_parser *p, tn_text spelling, tn_value *values, uint32_t count,
                         bool is_guess) {
    const tn_mlir_scope *scope = p->scope;
    tn_mlir_binding binding = {values, count, is_guess, scope};
    tn_mlir_name *name;
    TN_TRY(find(p, spelling, &name));
    tn_mlir_binding old = name->binding;
    if (old.values && !old.is_guess &&
        (old.scope == scope || (scope->is_modelled && old.scope->is_modelled && !p->aliases)))
        return TN_MLIR_FAIL(p, spelling.data, "'%.*s' is already defined", TN_SHOW(spelling));
    if (old.values)
        TN_TRY(shadow(p, old, binding));
    TN_TRY(bind(p, name, binding));
    if (is_guess) {
        guess *added;
        TN_NEW(p->scratch, added, 1);
        *added = (guess){name->guesses, values};
        name->guesses = added;
        return TN_OK;
    }
    for (; name->pending && name->pending->name.data >= scope->start;
         name->pending = name->pending->next) {
        const pending *early = name->pending;
        TN_TRY(link_member(p, early->use, binding, early->member));
        if (!early->must_bind && scope->is_modelled && early->name.data >= scope->block_start) {
            pin(values, count);
            tn_function_doubt(p->function, early->name.data, "nothing visibly defines this name");
        }
    }
    for (; name->guesses && name->guesses->value->name.data >= scope->start;
         name->guesses = name->guesses->next) {
        if (!scope->is_modelled || name->guesses->value->name.data < scope->block_start) {
            pin(name->guesses->value, 1);
            pin(values, count);
        }
    }
    return TN_OK;
}

static tn_status find_given(tn_mlir_parser *p, tn_text name, tn_value **out) {
    uint32_t index = tn_text_number((tn_text){name.data + 1, name.size - 1});
    if (index >= p->given_count || (p->given[index]->kind == TN_VALUE_LABEL) != (*name.data == '^'))
        return TN_MLIR_FAIL(p, name.data, "'%.*s' is not one of the given values", TN_SHOW(name));
    *out = p->given[index];
    return TN_OK;
}

tn_status tn_mlir_use(tn_mlir_parser *p, tn_use *use, tn_text spelling, uint32_t member,
                      bool must_bind) {
    if (p->given) {
        tn_value *value;
        TN_TRY(find_given(p, spelling, &value));
        tn_use_link(use, value);
        return TN_OK;
    }
    tn_mlir_name *name;
    TN_TRY(find(p, spelling, &name));
    if (name->binding.values)
        return link_member(p, use, name->binding, member);
    pending *added;
    TN_NEW(p->scratch, added, 1);
    *added = (pending){name->pending, use, spelling, member, must_bind};
    name->pending = added;
    TN_PUSH(p->scratch, p->pending, added);
    return TN_OK;
}

tn_status tn_mlir_find_block(tn_mlir_parser *p, tn_text spelling, tn_block **out) {
    if (p->given) {
        tn_value *label;
        TN_TRY(find_given(p, spelling, &label));
        *out = label->block;
        return TN_OK;
    }
    tn_mlir_name *name;
    TN_TRY(find(p, spelling, &name));
    if (name->binding.values && name->binding.scope == p->scope) {
        *out = name->binding.values->block;
        return TN_OK;
    }
    TN_TRY(tn_block_new(p->function, out));
    (*out)->label.name = (tn_text){spelling.data + 1, spelling.size - 1};
    return bind(p, name, (tn_mlir_binding){&(*out)->label, 1, false, p->scope});
}

tn_status tn_mlir_use_block(tn_mlir_parser *p, tn_use *use, tn_text spelling) {
    tn_block *block;
    TN_TRY(tn_mlir_find_block(p, spelling, &block));
    tn_use_link(use, &block->label);
    return TN_OK;
}

tn_status tn_mlir_finish_names(tn_mlir_parser *p) {
    TN_EACH (item, p->pending) {
        const pending *left = *item;
        if (left->use->value)
            continue;
        if (left->must_bind)
            return TN_MLIR_FAIL(p, left->name.data, "nothing defines '%.*s'", TN_SHOW(left->name));
        tn_value *value;
        TN_TRY(tn_function_constant(p->function, tn_op_span(left->use->owner, left->use->hole),
                                    &value));
        pin(value, 1);
        tn_use_link(left->use, value);
        tn_function_doubt(p->function, left->name.data, "nothing visibly defines this name");
    }
    return TN_OK;
}
