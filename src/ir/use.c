// Use lists.
#include "ir/ir.h"

#include <stdlib.h>

tn_text tn_value_name(const tn_value *value) { return value->name; }
tn_op *tn_value_op(const tn_value *value) {
    return value->kind == TN_VALUE_RESULT ? value->op : NULL;
}
tn_block *tn_value_block(const tn_value *value) {
    return value->kind == TN_VALUE_RESULT ? value->op->block : value->block;
}
tn_use *tn_value_first_use(const tn_value *value) { return value->uses; }
bool tn_value_has_no_use(const tn_value *value) { return !value->uses; }
bool tn_value_has_one_use(const tn_value *value) { return value->uses && !value->uses->next; }

tn_use *tn_use_next(const tn_use *use) { return use->next; }
tn_value *tn_use_value(const tn_use *use) { return use->value; }
tn_op *tn_use_owner(const tn_use *use) { return use->owner; }
size_t tn_use_index(const tn_use *use) {
    return (size_t)(use - (use->is_label ? use->owner->labels : use->owner->operands));
}

// Looks backwards, so that all uses of one value in an operation cost one pass over its operands.
static bool is_owners_first(const tn_use *use) {
    for (size_t back = 1, index = tn_use_index(use); back <= index; back++)
        if ((use - back)->value == use->value)
            return false;
    return true;
}

static tn_use *first_user_from(tn_use *use) {
    while (use && !is_owners_first(use))
        use = use->next;
    return use;
}

tn_use *tn_value_first_user(const tn_value *value) { return first_user_from(value->uses); }
tn_use *tn_use_next_user(const tn_use *use) { return first_user_from(use->next); }

void tn_use_unlink(tn_use *use) {
    if (!use->value)
        return;
    *use->link = use->next;
    if (use->next)
        use->next->link = use->link;
    use->value = NULL;
    use->next = NULL;
    use->link = NULL;
}

void tn_use_drop(tn_use *use) {
    tn_use_unlink(use);
    use->changed = true;
    use->owner->flags |= TN_OP_DIRTY;
    use->owner->function->changed = true;
}

void tn_use_set(tn_use *use, tn_value *value) {
    tn_use_drop(use);
    tn_use_link(use, value);
}

void tn_value_replace_uses_if(tn_value *value, tn_value *with, tn_use_predicate *predicate,
                              void *user) {
    if (value == with)
        return;
    for (tn_use *use = value->uses, *next; use; use = next) {
        next = use->next;
        if (!predicate || predicate(use, user))
            tn_use_set(use, with);
    }
}

void tn_value_replace_uses(tn_value *value, tn_value *with) {
    tn_value_replace_uses_if(value, with, NULL, NULL);
}

void tn_value_drop_uses(tn_value *value) {
    while (value->uses)
        tn_use_drop(value->uses);
}

tn_status tn_value_reorder_uses(tn_value *value, const size_t *order, size_t count) {
    tn_use **placed = calloc(count + 1, sizeof *placed);
    if (!placed)
        return TN_ERROR_MEMORY;
    size_t seen = 0;
    tn_use *use = value->uses;
    for (; use && seen < count && order[seen] < count && !placed[order[seen]]; use = use->next)
        placed[order[seen++]] = use;
    bool is_permutation = !use && seen == count;
    if (is_permutation) {
        value->uses = NULL;
        while (count > 0)
            tn_use_link(placed[--count], value);
    }
    free(placed);
    return is_permutation ? TN_OK : TN_ERROR_REFUSED;
}

void tn_value_rename(tn_function *function, tn_value *value, tn_text name) {
    value->name = name;
    value->flags |= TN_VALUE_RENAMED;
    function->changed = function->spelling.renamed = true;
}

tn_status tn_value_renumber(tn_function *function, tn_value *value, uint32_t number) {
    tn_text name;
    if (tn_text_number(value->name) == number)
        return TN_OK;
    TN_TRY(tn_number_text(function->arena, number, &name));
    tn_value_rename(function, value, name);
    return TN_OK;
}

tn_status tn_values_rename(tn_function *function, tn_value *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        tn_value *value = &values[i];
        tn_text name;
        if (value->flags & TN_VALUE_PINNED)
            continue;
        if (value->site.size)
            TN_TRY(tn_function_fresh_name(function, &name));
        else if (i > 0 && value->member > 0)
            name = values[i - 1].name;
        else
            continue;
        value->flags &= (uint16_t)~TN_VALUE_NUMBERED;
        tn_value_rename(function, value, name);
    }
    return TN_OK;
}

tn_value *tn_use_private_copy(const tn_use *use) {
    tn_block *entry = use->access == TN_ACCESS_PRIVATE ? use->owner->regions->first : NULL;
    for (uint32_t i = 0; entry && i < entry->argument_count; i++)
        if (entry->arguments[i].member == tn_use_index(use) + 1)
            return &entry->arguments[i];
    return NULL;
}
