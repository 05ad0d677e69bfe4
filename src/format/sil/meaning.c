// What an instruction does, where that depends on more than its name: on a callee's type, on
// declarations, or on where an address comes from.
#include "format/sil/parser.h"

#include <stdio.h>

static const tn_sil_module *module_of(const tn_op *op) { return op->function->module->format_data; }
static bool is_named(const tn_op *op, const char *name) {
    return op && tn_text_is(tn_op_name(op), name);
}
static tn_op *maker_of(const tn_op *op, uint32_t operand) {
    return operand < op->operand_count ? tn_value_op(tn_op_input(op, operand)) : NULL;
}

// Whether `[flag]` stands among the tokens.
static bool has_flag(tn_sil_tokens tokens, const char *flag) {
    for (const tn_sil_token *token = tokens.first + 1; token < tokens.end; token++)
        if (token[-1].kind == '[' && tn_sil_is(*token, flag))
            return true;
    return false;
}

// ---- Function types

typedef enum convention { UNMARKED, OWNED, GUARANTEED, IN_GUARANTEED, INDIRECT, ERROR } convention;

// A list of parameters or of results.
typedef struct list {
    const tn_sil_token *next, *end;
    uint32_t count;
} list;

static list list_at(const tn_sil_token *first, const tn_sil_token *end) {
    if (first >= end || first->kind != '(')
        return (list){first, tn_sil_type_at(first, end).end, first < end};
    list found = {first + 1, first + 1, 0};
    for (; found.end < end && found.end->depth > first->depth; found.end++)
        found.count += found.end == found.next ||
                       (found.end->kind == ',' && found.end->depth == first->depth + 1);
    return found;
}

// Steps to the next item. Of an item that is a function, only the first attributes are its own.
static convention take_convention(list *items) {
    static const struct {
        const char *attribute;
        convention meaning;
    } marks[] = {{"@owned", OWNED},
                 {"@guaranteed", GUARANTEED},
                 {"@in_guaranteed", IN_GUARANTEED},
                 {"@out", INDIRECT},
                 {"@error", ERROR}};
    convention found = UNMARKED;
    for (const tn_sil_token *token = items->next; token < items->end && token->kind == TN_SIL_AT;
         token++)
        for (size_t i = 0; i < TN_COUNT(marks) && found == UNMARKED; i++)
            found = tn_sil_is(*token, marks[i].attribute) ? marks[i].meaning : found;
    items->next =
        TN_MIN(tn_sil_find((tn_sil_tokens){items->next, items->end}, ",") + 1, items->end);
    return found;
}

// `type` starts at the `$`. Parentheses that touch an attribute are that attribute's.
static bool split_type(tn_sil_tokens type, list *parameters, list *results) {
    for (const tn_sil_token *token = type.first + 1; token < type.end; token++) {
        if (token->kind != '(' || token->depth != type.first->depth ||
            (token[-1].kind == TN_SIL_AT && tn_sil_end(token[-1]) == token->start))
            continue;
        *parameters = list_at(token, type.end);
        if (type.end - parameters->end < 3 || parameters->end[1].kind != TN_SIL_ARROW)
            return false;
        *results = list_at(parameters->end + 2, type.end);
        return true;
    }
    return false;
}

// Indirect results come before the parameters.
void tn_sil_interpret_parameters(tn_block *entry, tn_sil_tokens tokens) {
    list parameters, results;
    if (!split_type(tokens, &parameters, &results) || parameters.count > entry->argument_count)
        return;
    // A class's destructor releases the fields of its guaranteed `self`, and inlined getters mark
    // them `[immutable]` even there. Only the mangled name tells a destructor.
    bool is_destructor = tn_text_find(entry->region->owner->function->name, "Cfd");
    for (uint32_t i = entry->argument_count - parameters.count; i < entry->argument_count; i++) {
        convention found = take_convention(&parameters);
        bool is_held = (found == GUARANTEED || found == IN_GUARANTEED) && !is_destructor;
        entry->arguments[i].owned = found == OWNED;
        entry->arguments[i].flags |= is_held ? TN_VALUE_HELD : 0;
    }
}

static void own_results(tn_op *op, list results) {
    uint32_t direct = 0, owned = 0;
    for (uint32_t i = 0; i < results.count; i++) {
        convention found = take_convention(&results);
        direct += found != INDIRECT && found != ERROR;
        owned += found == OWNED;
    }
    const tn_block *normal = op->label_count ? op->labels[0].value->block : NULL;
    if (direct != 1 || owned != 1)
        return;
    if (!normal && op->result_count == 1)
        op->results->owned = 1;
    else if (normal && normal->argument_count == 1 && tn_value_has_one_use(&normal->label))
        normal->arguments->owned = 1;
}

// The last operand is the callee. A partial application binds the last parameters, and owns them.
static bool read_call(tn_op *op, tn_sil_tokens tokens) {
    tn_sil_tokens type = {tn_sil_find(tokens, "$"), tokens.end};
    list parameters, results;
    if (!op->operand_count || type.first == type.end || !split_type(type, &parameters, &results))
        return false;
    uint32_t arguments = op->operand_count - 1;
    if (is_named(op, "partial_apply"))
        return !has_flag(tokens, "on_stack");
    if (parameters.count > arguments)
        return false;
    for (uint32_t i = 0; i < arguments; i++) {
        bool is_owned = i >= arguments - parameters.count && take_convention(&parameters) == OWNED;
        op->operands[i].mode = is_owned ? TN_MODE_CONSUME : TN_MODE_BORROW;
    }
    tn_sil_tokens attributes = {type.first, parameters.end};
    bool is_consumed = tn_sil_find(attributes, "@callee_owned") < attributes.end;
    op->operands[arguments].mode = is_consumed ? TN_MODE_CONSUME : TN_MODE_BORROW;
    if (is_named(op, "begin_apply"))
        return true;
    own_results(op, results);
    const tn_op *reference = maker_of(op, arguments);
    if (is_named(reference, "function_ref")) {
        const char *end = reference->text + reference->size;
        tn_sil_token name = tn_sil_lex(tn_text_end(tn_op_name(reference)), end);
        op->callee = tn_map_get(op->function->symbols,
                                (tn_text){name.start + 1, name.size - (name.size > 0)});
        // It may suspend, whatever its body shows.
        if (tn_sil_find(attributes, "@async") < attributes.end)
            op->callee = NULL;
    }
    return true;
}

// ---- Identity and parts

static void forward(tn_op *op, uint32_t operand) {
    if (operand >= op->operand_count || op->result_count != 1)
        return;
    if (operand > 0) {
        tn_use *first = op->operands, *chosen = &op->operands[operand];
        tn_value *values[] = {first->value, chosen->value};
        tn_span hole = first->hole;
        first->hole = chosen->hole;
        chosen->hole = hole;
        tn_use_unlink(first);
        tn_use_unlink(chosen);
        tn_use_link(first, values[1]);
        tn_use_link(chosen, values[0]);
    }
    op->operands->mode = TN_MODE_FORWARD;
    op->gives.alias = TN_ALIASES_OPERAND;
}

// The first type among the tokens that is no operand's.
static tn_text own_type(tn_sil_tokens tokens) {
    const tn_sil_token *dollar = tokens.first + 1;
    if (dollar >= tokens.end || dollar->kind != '$')
        return tn_text_of("");
    tn_sil_tokens type = tn_sil_type_at(dollar + 1, tokens.end);
    if (type.first < type.end)
        type.end =
            tn_sil_find((tn_sil_tokens){type.first + (type.first->kind == '('), type.end}, "(");
    return tn_sil_span(type);
}

static void read_aggregate(tn_op *op, tn_sil_tokens tokens) {
    tn_text type = own_type(tokens);
    const tn_sil_declaration *declaration = tn_sil_declaration_of(module_of(op), type);
    if (declaration && declaration->types.count == op->operand_count)
        forward(op, tn_sil_sole_field(module_of(op), type));
    else if (is_named(op, "tuple") && op->result_count)
        forward(op, tn_sil_sole_field(module_of(op), op->results->type));
}

static void read_extract(tn_op *op, tn_sil_tokens tokens) {
    const tn_sil_token *field = tn_sil_find(tokens, ",") + 1;
    if (field >= tokens.end)
        return;
    tn_text type = tn_op_input(op, 0)->type;
    if (field->kind == '#' && tokens.end - field > 3 &&
        (tokens.end - field == 4 || field[4].kind == ',')) {
        const tn_sil_declaration *declaration =
            tn_sil_declaration_of(module_of(op), tn_sil_text(field[1]));
        uint32_t sole = tn_sil_sole_field(module_of(op), tn_sil_text(field[1]));
        if (sole != TN_NONE && declaration &&
            tn_text_equal(declaration->names.items[sole], tn_sil_text(field[3])))
            forward(op, 0);
    } else if (tn_field_append(&op->field, tn_text_number(tn_sil_text(*field)))) {
        op->kind = TN_KIND_EXTRACT;
        if (tn_sil_sole_field(module_of(op), type) == tn_text_number(tn_sil_text(*field)))
            forward(op, 0);
    }
}

// Whether the enum that `#Name.case` names may have a deinitialiser of its own.
static bool has_own_death(const tn_op *op, tn_sil_tokens tokens) {
    const tn_sil_token *hash = tn_sil_find(tokens, "#"), *bang = tn_sil_find(tokens, "!");
    if (bang - hash > 3 &&
        tn_map_get(&module_of(op)->plain_enums, tn_sil_span((tn_sil_tokens){hash + 1, bang - 2})))
        return false;
    const tn_sil_declaration *declaration =
        hash + 1 < tokens.end ? tn_sil_declaration_of(module_of(op), tn_sil_text(hash[1])) : NULL;
    return declaration && !declaration->is_plain;
}

static bool is_empty_case(const tn_op *op, tn_text name) {
    return tn_text_is(name, "Optional.none") || tn_map_get(&module_of(op)->empty_cases, name);
}

// Each successor follows `case #Name!enumelt:`, or `default`.
static void read_switch(tn_op *op, tn_sil_tokens tokens) {
    tn_use *label = op->labels;
    const tn_sil_token *hash = NULL;
    bool is_empty = false;
    for (const tn_sil_token *token = tokens.first; token < tokens.end; token++) {
        if (token->kind == '#') {
            hash = token;
        } else if (token->kind == '!' && hash) {
            is_empty = is_empty_case(op, tn_sil_span((tn_sil_tokens){hash + 1, token}));
        } else if (token->kind == TN_SIL_LABEL) {
            is_empty &= label->value->block->argument_count == 0;
            label++->mode = TN_EDGE_FORWARDS | (is_empty ? TN_EDGE_IF_EMPTY : 0);
            is_empty = false;
        }
    }
}

// A cast between classes cannot bridge, so what it gives is the same object.
static void read_checked_cast(tn_op *op, tn_sil_tokens tokens) {
    tn_sil_tokens target = tn_sil_type_at(tn_sil_find(tokens, "to") + 1, tokens.end);
    target.first += target.first < target.end && target.first->kind == '$';
    const tn_sil_declaration *from = tn_sil_declaration_of(module_of(op), tn_op_input(op, 0)->type);
    const tn_sil_declaration *to = tn_sil_declaration_of(module_of(op), tn_sil_span(target));
    bool is_exact = has_flag(tokens, "exact");
    op->effects = TN_EFFECT_USE;
    if (!is_exact && !(from && from->is_class && to && to->is_class)) {
        tn_role_forget(op);
        return;
    }
    for (uint32_t i = 0; i < op->label_count; i++)
        op->labels[i].mode = TN_EDGE_FORWARDS;
}

static bool names_optional_case(const tn_op *op) {
    const char *end = op->text + op->size;
    for (tn_sil_token token = tn_sil_lex(op->text, end); token.kind != TN_SIL_END;
         token = tn_sil_lex(tn_sil_end(token), end))
        if (token.kind == TN_SIL_BROKEN ||
            tn_text_starts(tn_text_between(token.start, end), "#Optional."))
            return true;
    return false;
}

// A box that an enum holds is an indirect payload, which never changes.
static bool is_payload(const tn_value *box) {
    const tn_op *maker = tn_value_op(box);
    if (box->kind == TN_VALUE_ARGUMENT && tn_value_has_one_use(&box->block->label))
        maker = box->block->label.uses->owner;
    return (is_named(maker, "switch_enum") || is_named(maker, "unchecked_enum_data")) &&
           !names_optional_case(maker);
}

static bool is_immutable(const tn_value *address) {
    enum { LONGEST_PATH = 16 };
    for (int step = 0; step < LONGEST_PATH; step++) {
        const tn_op *op = tn_value_op(address);
        if (!op || op->operand_count != 1U + is_named(op, "index_addr"))
            return address->flags & TN_VALUE_HELD;
        if (is_named(op, "ref_element_addr") || is_named(op, "ref_tail_addr"))
            return tn_text_find((tn_text){op->text, op->operands->hole.offset}, "[immutable]");
        if (is_named(op, "project_box"))
            return is_payload(tn_op_input(op, 0));
        if (!is_named(op, "struct_element_addr") && !is_named(op, "tuple_element_addr") &&
            !is_named(op, "begin_access") && !is_named(op, "index_addr"))
            return false;
        address = tn_op_input(op, 0);
    }
    return false;
}

// ---- Instructions

static const tn_role *find_role(const tn_op *op, tn_sil_tokens tokens) {
    const tn_roles *roles = &op->function->module->models->of[TN_FORMAT_SIL].operations;
    char name[128];
    if (!is_named(op, "builtin") || tokens.end - tokens.first < 2)
        return tn_roles_find(roles, tn_op_name(op));
    snprintf(name, sizeof name, "builtin.%.*s",
             TN_SHOW(tn_text_unquote(tn_sil_text(tokens.first[1]))));
    return tn_roles_find(roles, tn_text_of(name));
}

// Returns whether the instruction still has its role.
static bool refine(tn_op *op, tn_sil_tokens tokens) {
    if (op->kind == TN_KIND_CALL || is_named(op, "partial_apply"))
        return read_call(op, tokens);
    if (tn_op_is_count(op))
        // Without operand types, a value could not be named above its definition.
        op->function->rigid |= tn_sil_find(tokens, "$") == tokens.end;
    else if (is_named(op, "load") || is_named(op, "store"))
        op->gives.alias = op->result_count && op->operand_count && is_immutable(tn_op_input(op, 0))
                              ? TN_ALIASES_PART
                              : op->gives.alias;
    else if (is_named(op, "struct") || is_named(op, "tuple"))
        read_aggregate(op, tokens);
    else if (is_named(op, "struct_extract") || is_named(op, "tuple_extract"))
        read_extract(op, tokens);
    else if (is_named(op, "enum") && op->result_count && !has_own_death(op, tokens))
        op->operand_count ? forward(op, 0) : (void)(op->results->flags |= TN_VALUE_NULL);
    else if (is_named(op, "switch_enum") && op->operand_count)
        read_switch(op, tokens);
    else if (is_named(op, "checked_cast_br") && op->operand_count)
        read_checked_cast(op, tokens);
    else if (is_named(op, "alloc_ref"))
        return !has_flag(tokens, "objc"); // A class may override the allocator.
    else if (is_named(op, "open_existential_addr") &&
             tn_sil_find(tokens, "mutable_access") < tokens.end)
        return false; // A shared box is copied, and the old one released.
    else if (is_named(op, "copy_addr"))
        return has_flag(tokens, "init") || has_flag(tokens, "initialization");
    else if (tn_text_starts(tn_op_name(op), "open_"))
        op->flags |= TN_OP_STAYS; // Types depend on it without naming it.
    if (is_named(op, "switch_enum") || is_named(op, "unchecked_enum_data"))
        return op->operand_count && !has_own_death(op, tokens);
    return !has_flag(tokens, "assign") && !has_flag(tokens, "copy") && !has_flag(tokens, "take");
}

void tn_sil_interpret(tn_op *op, tn_sil_tokens tokens) {
    const tn_role *role = find_role(op, tokens);
    if (role && role->kind == TN_KIND_CALL)
        op->kind = TN_KIND_CALL;
    if (!role || !tn_role_apply(role, op, op->operand_count) || !refine(op, tokens))
        tn_role_forget(op);
    // The operand's type is respelled when the function is written.
    op->count.takes_any_type = tn_op_is_count(op);
}
