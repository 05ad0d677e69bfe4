// What the text says of an address: how far it is from its base, which symbol it names, and what
// kind of value it is read or written as.
#include "format/llvm/parser.h"
#include "support/scan.h"

// ---- Steps

static tn_text resolved(const tn_llvm_module *module, tn_text type) {
    const tn_text *body =
        *type.data == '%'
            ? tn_map_get(&module->types, tn_llvm_name(tn_llvm_lex(type.data, tn_text_end(type))))
            : NULL;
    return body ? *body : type;
}

// Adds the offset of a field to `*bytes`. Gives its type, or nothing if that is not known.
static tn_text enter_field(const tn_llvm_module *module, tn_text record, int64_t index,
                           int64_t *bytes) {
    bool is_packed = tn_text_starts(record, "<{");
    uint64_t offset = 0;
    for (int64_t i = 0; i <= index && index <= TN_MAX_FIELD_INDEX; i++) {
        tn_text field = tn_llvm_field_type(module, record, tn_field_of((uint8_t)i));
        tn_layout layout = tn_llvm_measure(module, field);
        if (!tn_layout_is_known(layout))
            break;
        offset = tn_align_up(offset, is_packed ? 1 : layout.align);
        if (i == index) {
            *bytes += (int64_t)offset;
            return field;
        }
        offset += layout.size;
    }
    return (tn_text){0};
}

// Gives `step` one more index, of elements of `type`. False if their size is not known.
static bool add_index(const tn_op *op, uint32_t operand, tn_text type, tn_displacement *step) {
    tn_layout element = tn_llvm_measure(op->function->module->format_data, type);
    int64_t index;
    if (!tn_layout_is_known(element))
        return false;
    if (tn_decode_integer(op->function, tn_op_input(op, operand), &index))
        return !__builtin_add_overflow(step->bytes, index * element.size, &step->bytes);
    step->stride = tn_greatest_divisor(step->stride, element.size);
    return true;
}

tn_displacement tn_llvm_decode_displacement(const tn_op *op, tn_arena *scratch) {
    const tn_llvm_module *module = op->function->module->format_data;
    tn_llvm_parser p;
    tn_llvm_draft draft;
    tn_displacement step = {0};
    if (tn_text_is(tn_op_name(op), "bitcast"))
        return step;
    if (!tn_text_is(tn_op_name(op), "getelementptr") ||
        tn_llvm_reread(op, scratch, &p, &draft) != TN_OK)
        return TN_ANY_DISPLACEMENT;
    tn_text type = draft.types[0];
    for (uint32_t i = 1; i < op->operand_count; i++) {
        tn_text outer = i > 1 ? resolved(module, type) : (tn_text){0};
        int64_t index;
        // A narrower index would be read with its sign, and a vector has many.
        bool is_word = tn_text_is(p.operands.items[i].type, "i64");
        if (tn_text_starts(outer, "{") || tn_text_starts(outer, "<{")) {
            if (!tn_decode_integer(op->function, tn_op_input(op, i), &index) ||
                !(type = enter_field(module, outer, index, &step.bytes)).size)
                return TN_ANY_DISPLACEMENT;
            continue;
        }
        if (i > 1)
            type = tn_text_starts(outer, "[") ? tn_llvm_field_type(module, outer, tn_field_of(0))
                                              : (tn_text){0};
        if (!type.size || !(is_word || tn_text_is(p.operands.items[i].spelling, "0")) ||
            !add_index(op, i, type, &step))
            return TN_ANY_DISPLACEMENT;
    }
    tn_text flags = tn_text_between(op->text + op->name.offset, draft.types[0].data);
    bool never_wraps = draft.is_in_bounds || tn_text_find(flags, "nu");
    step.stride &= never_wraps ? UINT32_MAX : -step.stride;
    step.may_go_back = step.stride && !tn_text_find(flags, "nuw");
    step.is_in_bytes = op->operand_count == 2 && tn_text_is(draft.types[0], "i8");
    return step;
}

// ---- Symbols

// LLVM gives a constant offset this form: `getelementptr inbounds (i8, ptr @name, i64 16)`.
tn_symbol tn_llvm_decode_symbol(const tn_function *function, const tn_value *constant) {
    const tn_llvm_module *module = function->module->format_data;
    const char *end = tn_text_end(constant->name), *at = constant->name.data;
    tn_symbol symbol = {0};
    if (tn_text_starts(constant->name, "getelementptr ")) {
        at = tn_text_find(constant->name, "(i8, ptr @");
        at = at && !tn_text_find(tn_text_between(at + 1, end), "(") ? strchr(at, '@') : NULL;
    }
    if (!at || *at != '@')
        return symbol;
    tn_llvm_token name = tn_llvm_lex(at, end);
    tn_text rest = tn_text_between(tn_llvm_end(name), end);
    if (!rest.size)
        symbol.function = tn_map_get(&module->functions, tn_llvm_name(name));
    else if (tn_text_starts(rest, ", i64 "))
        symbol.offset = tn_text_number(tn_text_between(rest.data + strlen(", i64 "), end - 1));
    else
        symbol.offset = TN_NONE;
    if (symbol.offset != TN_NONE)
        symbol.table = tn_map_get(&module->tables, tn_llvm_name(name));
    return symbol;
}

// Reads `[2 x ptr] [ptr @first, ptr null]`. A constant of any other form is no table.
tn_status tn_llvm_read_table(tn_module *module, tn_text name, tn_text definition) {
    tn_llvm_module *data = module->format_data;
    const char *end = tn_text_end(definition);
    const char *at = tn_text_find(tn_line_from(definition.data, end), " x ptr] [ptr ");
    tn_function_table *table;
    if (!at || !tn_text_starts(definition, " [") || definition.data[2] == '[' ||
        memchr(definition.data + 2, 'x', (size_t)(at - definition.data - 2)))
        return TN_OK;
    TN_NEW(&module->arena, table, 1);
    tn_llvm_token separator = tn_llvm_lex(at + strlen(" x ptr] "), end);
    do {
        tn_llvm_token type = tn_llvm_lex(tn_llvm_end(separator), end);
        tn_llvm_token entry = tn_llvm_lex(tn_llvm_end(type), end);
        TN_PUSH(&module->arena, table->entries,
                entry.kind == TN_LLVM_GLOBAL ? tn_map_get(&data->functions, tn_llvm_name(entry))
                                             : NULL);
        separator = tn_llvm_lex(tn_llvm_end(entry), end);
    } while (separator.kind == ',');
    return separator.kind == ']' ? tn_map_put(&data->tables, &module->arena, name, table) : TN_OK;
}

// ---- Type-based alias analysis

// The operand `index` of a node such as `!5 = !{!"int", !6, i64 0}`, which is itself a node.
static tn_text inner_node(const tn_module *module, tn_text node, int index) {
    const char *end = tn_text_end(node), *at = memchr(node.data, '{', node.size);
    for (; at && index > 0; index--)
        at = memchr(at + 1, ',', (size_t)(end - at - 1));
    return at ? tn_llvm_node(module, tn_llvm_lex(at + 1, end)) : tn_text_of("");
}

// Clang puts the types of pointers below "any pointer", and those of numbers directly below `char`.
tn_status tn_llvm_decode_access(const tn_op *op, tn_access_type *out) {
    enum { MAX_DEPTH = 8 };
    static const char key[] = "!tbaa ";
    tn_module *module = op->function->module;
    const char *at = tn_text_find(tn_op_text(op), key);
    *out = TN_OF_ANY_TYPE;
    if (!at)
        return TN_OK;
    TN_TRY(tn_llvm_index_nodes(module));
    tn_text tag = tn_llvm_node(module, tn_llvm_lex(at + strlen(key), op->text + op->size));
    tn_text type = inner_node(module, tag, 1);
    for (int depth = 0; type.size && depth < MAX_DEPTH; depth++) {
        tn_text parent = inner_node(module, type, 1);
        if (tn_text_find(type, "!{!\"any pointer\","))
            *out = TN_OF_POINTER_TYPE;
        else if (depth == 0 && tn_text_find(parent, "!{!\"omnipotent char\","))
            *out = TN_OF_NUMBER_TYPE;
        type = parent;
    }
    return TN_OK;
}
