// Answers a model's `storage-if` and `storage-unless`: has an operation this type or attribute?
//
// The operation is cut into pieces, with each alias replaced by what it stands for, and a pattern
// must match a run of whole pieces. So a word in a string, a comment or a name matches nothing.
#include "format/mlir/parser.h"
#include "support/scan.h"

// Aliases can make a short text stand for a huge one. Past these limits the storage stays.
enum { MAX_DEPTH = 64, MAX_ALIAS_NESTING = 16, MAX_ALIAS_BYTES = 1 << 14 };
enum { FIRST_PIECES = 40 };

typedef struct tn_mlir_piece {
    tn_text text;
    uint8_t kind;
    bool may_start_own_type;      // It is in no dictionary, and in no other type or attribute.
    bool may_start_own_attribute; // It is a keyword, or a key of the operation's own dictionary.
} piece;

typedef struct cutter {
    tn_mlir_parser *p;
    char open[MAX_DEPTH];      // The brackets that are open.
    uint32_t depth, enclosing; // How many there are, and how many of them are `<` or `{`.
    size_t alias_bytes;
    uint32_t max_pieces;
    bool is_unclear;
} cutter;

static char innermost(const cutter *c) { return c->depth ? c->open[c->depth - 1] : '\0'; }

static void close_bracket(cutter *c) {
    c->enclosing -= innermost(c) == '<' || innermost(c) == '{';
    c->depth -= c->depth > 0;
}

// `<` and `>` may also be comparisons, and then have no partner.
static void follow_brackets(cutter *c, uint8_t kind) {
    if (kind == '(' || kind == '[' || kind == '{' || kind == '<') {
        c->is_unclear |= c->depth == MAX_DEPTH;
        if (c->depth < MAX_DEPTH)
            c->open[c->depth++] = (char)kind;
        c->enclosing += kind == '<' || kind == '{';
    } else if (kind == ')' || kind == ']' || kind == '}') {
        while (innermost(c) == '<')
            close_bracket(c);
        close_bracket(c);
    } else if (kind == '>' && innermost(c) == '<') {
        close_bracket(c);
    }
}

static tn_status add_piece(cutter *c, tn_mlir_token token) {
    tn_mlir_parser *p = c->p;
    piece previous = p->pieces.count ? TN_LAST(p->pieces) : (piece){0};
    bool is_key = innermost(c) == '{' && (previous.kind == '{' || previous.kind == ',');
    bool in_own_dictionary = c->depth == 1 || (c->depth == 2 && c->open[0] == '<');
    // `!dialect<...>` may be another spelling of any of the dialect's types.
    c->is_unclear |=
        token.kind == TN_MLIR_BROKEN || (token.kind == '<' && previous.kind == TN_MLIR_TYPE &&
                                         !memchr(previous.text.data, '.', previous.text.size));
    TN_PUSH(p->scratch, p->pieces,
            (piece){.text = is_key ? tn_text_unquote(tn_mlir_text(token)) : tn_mlir_text(token),
                    .kind = token.kind,
                    .may_start_own_type = c->enclosing == 0,
                    .may_start_own_attribute = c->depth == 0 || (is_key && in_own_dictionary)});
    follow_brackets(c, token.kind);
    return TN_OK;
}

static tn_status cut(cutter *c, tn_text text, int nesting) {
    const char *end = tn_text_end(text);
    for (tn_mlir_token token = tn_mlir_lex_piece(text.data, end, 0);
         token.kind != TN_MLIR_END && !c->is_unclear && c->p->pieces.count < c->max_pieces;
         token = tn_mlir_lex_piece(tn_mlir_end(token), end, token.kind)) {
        bool may_be_alias = token.kind == TN_MLIR_TYPE || token.kind == TN_MLIR_ATTRIBUTE;
        const tn_text *meaning =
            may_be_alias ? tn_map_get(tn_mlir_aliases(c->p), tn_mlir_text(token)) : NULL;
        if (!meaning) {
            TN_TRY(add_piece(c, token));
            continue;
        }
        c->alias_bytes += meaning->size;
        c->is_unclear = nesting == MAX_ALIAS_NESTING || c->alias_bytes > MAX_ALIAS_BYTES;
        TN_TRY(cut(c, *meaning, nesting + 1));
    }
    return TN_OK;
}

// If `pattern` ends in `*`, its last piece stands for all that start like it.
static bool matches(tn_text pattern, const piece *at, const piece *end) {
    bool is_prefix = tn_text_ends(pattern, "*");
    const char *pattern_end = tn_text_end(pattern) - is_prefix;
    for (tn_mlir_token wanted = tn_mlir_lex_piece(pattern.data, pattern_end, 0);
         wanted.kind != TN_MLIR_END;
         wanted = tn_mlir_lex_piece(tn_mlir_end(wanted), pattern_end, wanted.kind)) {
        if (at == end)
            return false;
        tn_text found = at++->text;
        if (is_prefix && tn_mlir_end(wanted) == pattern_end)
            found.size = TN_MIN(found.size, wanted.size);
        if (!tn_text_equal(found, tn_mlir_text(wanted)))
            return false;
    }
    return true;
}

// What is required must be the operation's own. What is forbidden may stand at any depth.
static bool test_pieces(const void *subject, const tn_test *test, bool is_required) {
    const tn_mlir_parser *p = subject;
    const piece *end = p->pieces.items + p->pieces.count;
    char first = *test->pattern.data;
    bool starts_with_piece = first > ' ' && first != '*';
    for (const piece *at = p->pieces.items; at < end; at++) {
        if (starts_with_piece && *at->text.data != first)
            continue;
        bool is_own =
            test->kind == TN_TEST_TYPE ? at->may_start_own_type : at->may_start_own_attribute;
        if ((is_own || !is_required) && matches(test->pattern, at, end))
            return true;
    }
    return false;
}

// For the start of an operation. What is required may yet follow.
static bool test_first_pieces(const void *subject, const tn_test *test, bool is_required) {
    return is_required || test_pieces(subject, test, false);
}

// Most operations lack even the words of the forbidden patterns, and so need not be cut up.
static bool test_words(const void *subject, const tn_test *test, bool is_required) {
    tn_text text = *(const tn_text *)subject;
    if (is_required || !tn_scan_text(text, test->word))
        return false;
    // Any match has the pattern's characters in order, but `!a.b` may also be spelled `!a<b>`.
    const char *at = text.data, *end = tn_text_end(text);
    for (size_t i = 0; at && i < test->pattern.size; i++) {
        char wanted = test->pattern.data[i];
        if (wanted == '*' || wanted == '.' || (uint8_t)wanted <= ' ')
            continue;
        at = memchr(at, wanted, (size_t)(end - at));
        at = at ? at + 1 : NULL;
    }
    return at != NULL;
}

// Whether `text` may name an alias, or with `types_only` the alias of a type.
static bool has_alias(const tn_mlir_parser *p, tn_text text, bool types_only) {
    const tn_map *aliases = tn_mlir_aliases(p);
    const char *end = tn_text_end(text);
    for (const char *at = text.data; aliases->count && (at = tn_scan_for(at, end, "!#")) < end;
         at++)
        if ((*at == '!' || !types_only) &&
            tn_map_get(aliases, tn_mlir_text(tn_mlir_lex_piece(at, end, 0))))
            return true;
    return false;
}

tn_status tn_mlir_allows_storage(tn_mlir_parser *p, const tn_role *role, tn_text text, bool *out) {
    // The texts of a model of version 1 are not looked for behind an alias.
    *out = !role->keep_mentions || !has_alias(p, text, true);
    bool has_tests =
        role->storage_if.count || role->storage_unless.count || role->model_unless->count;
    if (!*out || !has_tests ||
        (tn_role_allows_storage(role, test_words, &text) && !has_alias(p, text, false)))
        return TN_OK;
    // A forbidden type may have thousands of pieces, and its first gives it away.
    for (uint32_t limit = FIRST_PIECES; *out; limit = UINT32_MAX) {
        cutter c = {.p = p, .max_pieces = limit};
        p->pieces.count = 0;
        TN_TRY(cut(&c, text, 0));
        bool is_whole = p->pieces.count < limit;
        *out = !c.is_unclear && p->pieces.count &&
               tn_role_allows_storage(role, is_whole ? test_pieces : test_first_pieces, p);
        if (is_whole)
            break;
    }
    return TN_OK;
}
