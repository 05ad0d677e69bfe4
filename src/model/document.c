// Reads a model's YAML within limits, and words, numbers and lists from its nodes.
#include "model/loader.h"

#include <stdio.h>

enum { MAX_MODEL_SIZE = 1 << 20, MAX_MODEL_NESTING = 16 };

// ---- Nodes

// libyaml counts lines, and characters within a line.
const char *tn_yaml_place(const tn_loader *l, yaml_mark_t mark) {
    const char *at = tn_skip_bom(l->text), *end = tn_text_end(l->text);
    for (size_t line = 0; line < mark.line && at < end; at++)
        line += *at == '\n';
    for (size_t column = 0; column < mark.column && at < end; column++)
        while (++at < end && (*at & 0xc0) == 0x80) {
        }
    return at;
}

tn_status tn_yaml_text(tn_loader *l, const yaml_node_t *node, tn_text *out) {
    if (node->type != YAML_SCALAR_NODE || node->data.scalar.length == 0)
        return TN_REJECT(l, node, "expected a word");
    tn_text text = {(const char *)node->data.scalar.value, node->data.scalar.length};
    return tn_arena_copy(l->arena, text, out);
}

tn_status tn_yaml_number(tn_loader *l, const yaml_node_t *node, uint32_t most, uint32_t *out) {
    tn_text text;
    TN_TRY(tn_yaml_text(l, node, &text));
    *out = tn_text_number(text);
    return *out <= most ? TN_OK : TN_REJECT(l, node, "expected a number from 0 to %u", most);
}

static bool is_known(const tn_loader *l, const tn_word *word) {
    return !word->version || word->version == l->version;
}

tn_status tn_yaml_word(tn_loader *l, const yaml_node_t *node, const char *what,
                       const tn_word *words, int *out) {
    tn_text text;
    TN_TRY(tn_yaml_text(l, node, &text));
    for (const tn_word *w = words; w->name; w++) {
        *out = w->value;
        if (!tn_text_is(text, w->name))
            continue;
        return is_known(l, w) ? TN_OK
                              : TN_REJECT(l, node, "'%s' is only in version %d of the format",
                                          w->name, w->version);
    }
    char known[320] = "";
    for (const tn_word *w = words; w->name; w++)
        if (is_known(l, w))
            snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s",
                     *known ? ", " : "", w->name);
    return TN_REJECT(l, node, "unknown %s '%.40s'; expected one of: %s", what, text.data, known);
}

tn_status tn_yaml_fields(tn_loader *l, const yaml_node_t *node, const tn_word *keys,
                         yaml_node_t **values) {
    if (node->type != YAML_MAPPING_NODE)
        return TN_REJECT(l, node, "expected keys and values");
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        int key = 0;
        TN_TRY(tn_yaml_word(l, tn_yaml_node(l, pair->key), "key", keys, &key));
        if (values[key])
            return TN_REJECT(l, tn_yaml_node(l, pair->key), "this key is given twice");
        values[key] = tn_yaml_node(l, pair->value);
    }
    return TN_OK;
}

size_t tn_yaml_count(const yaml_node_t *node) {
    return node->type == YAML_SEQUENCE_NODE
               ? (size_t)(node->data.sequence.items.top - node->data.sequence.items.start)
               : 1;
}

const yaml_node_t *tn_yaml_item(tn_loader *l, const yaml_node_t *node, size_t index) {
    return node->type == YAML_SEQUENCE_NODE
               ? tn_yaml_node(l, node->data.sequence.items.start[index])
               : node;
}

tn_status tn_yaml_texts(tn_loader *l, const yaml_node_t *node, tn_texts *out) {
    for (size_t i = 0; node && i < tn_yaml_count(node); i++) {
        tn_text text;
        TN_TRY(tn_yaml_text(l, tn_yaml_item(l, node, i), &text));
        TN_PUSH(l->arena, *out, text);
    }
    return TN_OK;
}

// ---- Files

static tn_status parser_error(const tn_loader *l, const yaml_parser_t *parser) {
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return TN_ERROR_MEMORY;
    const char *at = parser->error == YAML_READER_ERROR
                         ? l->text.data + TN_MIN(parser->problem_offset, l->text.size)
                         : tn_yaml_place(l, parser->problem_mark);
    return TN_FAIL(l->error, TN_ERROR_SYNTAX, at, "%s", parser->problem);
}

// libyaml's time is quadratic in the depth of brackets, and an alias lets a small text describe a
// large model. A second document would be ignored.
static tn_status check_events(const tn_loader *l, yaml_parser_t *parser) {
    for (int depth = 0, documents = 0;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return parser_error(l, parser);
        yaml_event_type_t type = event.type;
        const char *problem = NULL;
        depth += (type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) -
                 (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT);
        documents += type == YAML_DOCUMENT_START_EVENT;
        if (depth > MAX_MODEL_NESTING)
            problem = "no model is nested this deep";
        else if (documents > 1)
            problem = "a file holds one model";
        else if (type == YAML_ALIAS_EVENT)
            problem = "a model cannot use aliases";
        yaml_mark_t mark = event.start_mark;
        yaml_event_delete(&event);
        if (problem)
            return TN_FAIL(l->error, TN_ERROR_SYNTAX, tn_yaml_place(l, mark), "%s", problem);
        if (type == YAML_STREAM_END_EVENT)
            return TN_OK;
    }
}

static tn_status load_document(const tn_loader *l, yaml_document_t *document) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return TN_ERROR_MEMORY;
    yaml_parser_set_input_string(&parser, (const unsigned char *)l->text.data, l->text.size);
    tn_status status = !document                             ? check_events(l, &parser)
                       : yaml_parser_load(&parser, document) ? TN_OK
                                                             : parser_error(l, &parser);
    yaml_parser_delete(&parser);
    return status;
}

tn_status tn_yaml_load(tn_loader *l, bool is_trusted) {
    if (l->text.size > MAX_MODEL_SIZE)
        return TN_FAIL(l->error, TN_ERROR_SYNTAX, NULL, "a model may have at most 1 MiB");
    if (!is_trusted)
        TN_TRY(load_document(l, NULL));
    return load_document(l, &l->document);
}
