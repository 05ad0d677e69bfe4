// Finds the enums that have no deinitialiser, nested ones too, and the cases that have no payload.
//
//     struct Graph {
//       indirect enum Path {
//         case end, step(Int, Graph.Path)    // notes "Graph.Path.end"
//       }
//     }
#include "format/sil/parser.h"

enum { MAX_DEPTH = 16 };

// What stands between one pair of braces.
typedef struct scope {
    tn_text name; // Qualified, as instructions spell it. Empty unless this is a type's body.
    bool is_enum, may_have_deinit;
} scope;

static bool names_scope(tn_sil_token token) {
    return tn_sil_is(token, "struct") || tn_sil_is(token, "enum") || tn_sil_is(token, "class") ||
           tn_sil_is(token, "actor") || tn_sil_is(token, "extension");
}

// Words with dots between them.
static tn_text path_after(tn_sil_token keyword, const char *end) {
    tn_sil_token first = tn_sil_lex(tn_sil_end(keyword), end), last = first;
    for (tn_sil_token dot; (dot = tn_sil_lex(tn_sil_end(last), end)).kind == '.';)
        last = tn_sil_lex(tn_sil_end(dot), end);
    return tn_text_between(first.start, tn_sil_end(last));
}

static tn_status qualify(tn_arena *arena, const scope *outer, tn_text name, tn_text *out) {
    return tn_arena_print(arena, out, "%.*s.%.*s", TN_SHOW(outer->name), TN_SHOW(name));
}

// Reads the rest of a line that starts with `case`.
static tn_status note_cases(tn_sil_module *module, tn_arena *arena, const scope *inside,
                            tn_sil_token token, const char *end) {
    int brackets = 0;
    for (bool is_name = true; token.kind > TN_SIL_BROKEN && !token.starts_line;) {
        tn_sil_token next = tn_sil_lex(tn_sil_end(token), end);
        if (is_name && token.kind == TN_SIL_WORD && (next.kind == ',' || next.starts_line)) {
            tn_text name;
            TN_TRY(qualify(arena, inside, tn_sil_text(token), &name));
            TN_TRY(tn_map_put(&module->empty_cases, arena, name, module));
        }
        brackets += (token.kind == '(') - (token.kind == ')');
        is_name = token.kind == ',' && brackets == 0;
        token = next;
    }
    return TN_OK;
}

tn_status tn_sil_note_enums(tn_sil_module *module, tn_arena *arena, tn_text declaration) {
    const char *end = tn_text_end(declaration);
    scope scopes[MAX_DEPTH], coming = {0};
    int depth = 0;
    for (tn_sil_token token = tn_sil_lex(declaration.data, end);
         token.kind > TN_SIL_BROKEN && depth < MAX_DEPTH;
         token = tn_sil_lex(tn_sil_end(token), end)) {
        scope *inside = depth ? &scopes[depth - 1] : NULL;
        if (token.starts_line)
            coming = (scope){0};
        if (token.kind == '{') {
            scopes[depth++] = coming;
            coming = (scope){0};
        } else if (token.kind == '}' && inside) {
            if (inside->is_enum && !inside->may_have_deinit)
                TN_TRY(tn_map_put(&module->plain_enums, arena, inside->name, module));
            depth--;
        } else if (token.kind == '~') {
            coming.may_have_deinit = true;
        } else if (inside && tn_sil_is(token, "deinit")) {
            inside->may_have_deinit = true;
        } else if (names_scope(token) && (!inside || inside->name.size)) {
            coming = (scope){path_after(token, end), tn_sil_is(token, "enum")};
            if (inside)
                TN_TRY(qualify(arena, inside, coming.name, &coming.name));
        } else if (token.starts_line && inside && inside->is_enum && tn_sil_is(token, "case")) {
            TN_TRY(note_cases(module, arena, inside, tn_sil_lex(tn_sil_end(token), end), end));
        }
    }
    return TN_OK;
}
