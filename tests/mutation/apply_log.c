// apply_log PASS FILE [MODEL] < LOG
//
// Has the checker judge a log as the pass's work on the function @f. Prints `LINE: MESSAGE` on
// standard error unless it is proved. The log has an edit on each line:
//
//     KIND OPERATION VALUE VALUE NUMBER TYPE PLACE VALUE CONSTANT
//
// An operation or a place is a line of the file. A value is `%name`, or else a constant. Any of the
// three may be `$N`, for what edit number N has made. A type is that of a value, `word`, `address`
// or `SIZE/ALIGNMENT`.
// `-` stands for nothing. A kind that starts with `!` is kept out of the log.
#include "harness.h"

#include <err.h>
#include <stdio.h>

enum { MAX_EDITS = 128, WORDS = 9 };

static const char *const kinds[] = {
    [TN_EDIT_ERASE] = "erase",      [TN_EDIT_REPLACE] = "replace",
    [TN_EDIT_SET_OPERAND] = "set",  [TN_EDIT_ATTRIBUTE] = "attribute",
    [TN_EDIT_SPLIT_EDGE] = "split", [TN_EDIT_GUARD] = "guard",
    [TN_EDIT_PHI] = "phi",          [TN_EDIT_COPY] = "copy",
    [TN_EDIT_CALL] = "call",        [TN_EDIT_COMPUTE] = "compute",
    [TN_EDIT_SLOT] = "slot",        [TN_EDIT_OFFSET] = "offset",
    [TN_EDIT_LOAD] = "load",        [TN_EDIT_STORE] = "store",
};

static tn_op *made[MAX_EDITS];

static uint32_t number_of(const char *word) { return (uint32_t)strtoul(word, NULL, 10); }

static uint32_t line_of(const trial *t, const char *at) {
    tn_locator locator = tn_locator_of("", t->function->module->text);
    return tn_locate(&locator, at).line;
}

static tn_op *op_of(const trial *t, const char *word) {
    if (*word == '-' || *word == '$')
        return *word == '$' ? made[number_of(word + 1)] : NULL;
    TN_EACH (op, t->replay.source->ops)
        if (line_of(t, tn_op_position(t->replay.ops[(*op)->id])) == number_of(word))
            return t->replay.ops[(*op)->id];
    errx(1, "line %s has no operation", word);
}

static tn_status value_of(const trial *t, const char *word, tn_value **out) {
    tn_text spelling;
    *out = *word == '$' ? op_of(t, word)->results : NULL;
    TN_EACH (value, t->replay.source->values)
        if (*word == '%' && tn_text_is(t->replay.values[(*value)->id]->name, word + 1))
            *out = t->replay.values[(*value)->id];
    if (*word == '%' && !*out)
        errx(1, "there is no %s", word);
    if (*out || strcmp(word, "-") == 0)
        return TN_OK;
    TN_TRY(tn_arena_copy(t->function->arena, tn_text_of(word), &spelling));
    return tn_text_is(spelling, "null") ? tn_constant_null(t->function, out)
                                        : tn_function_constant(t->function, spelling, out);
}

static tn_status read_edit(const trial *t, char words[WORDS][64], tn_edit *out) {
    tn_value *typed;
    const char *kind = words[0] + (*words[0] == '!'), *slash = strchr(words[5], '/');
    while (!kinds[out->kind] || strcmp(kinds[out->kind], kind) != 0)
        if (++out->kind == TN_COUNT(kinds))
            errx(1, "there is no edit '%s'", kind);
    out->op = op_of(t, words[1]);
    TN_TRY(value_of(t, words[2], &out->values[0]));
    TN_TRY(value_of(t, words[3], &out->values[1]));
    TN_TRY(value_of(t, words[7], &out->values[2]));
    out->number = number_of(words[4]);
    out->constant = strtoll(words[8], NULL, 10);
    bool is_word = strcmp(words[5], "word") == 0 || strcmp(words[5], "address") == 0;
    TN_TRY(value_of(t, slash || is_word ? "-" : words[5], &typed));
    if (is_word)
        out->type = tn_word_type(*words[5] == 'w' ? TN_TYPE_INTEGER : TN_TYPE_POINTER);
    if (typed)
        out->type = tn_type_of(t->function, typed);
    if (slash)
        out->type.layout = (tn_layout){number_of(words[5]), number_of(slash + 1)};
    if (op_of(t, words[6]))
        out->place = tn_before(op_of(t, words[6]));
    tn_allocation allocation;
    if (tn_edit_calls(out, TN_CALL_FUNCTION) && tn_decode_allocation(out->op, &allocation))
        out->callee = allocation.destructor;
    return TN_OK;
}

static bool read_words(char words[WORDS][64]) {
    for (int i = 0; i < WORDS; i++)
        if (scanf("%63s", words[i]) != 1)
            return false;
    return true;
}

static tn_status edit(const trial *t, bool *is_edited) {
    char w[WORDS][64];
    *is_edited = true;
    for (uint32_t count = 0; count < MAX_EDITS && read_words(w); count++) {
        tn_edit next = {0};
        TN_TRY(read_edit(t, w, &next));
        TN_TRY(tn_edit_apply(t->function, &next));
        t->function->log->edits.count -= *w[0] == '!';
        made[count] = next.made;
    }
    return TN_OK;
}

static decision judge(const trial *t, outcome result, const char *at, const char *message) {
    if (result != PROVED)
        fprintf(stderr, "%u: %s\n", line_of(t, at), message);
    return result == PROVED ? KEEP : DISCARD;
}

int main(int count, char **arguments) {
    return run_trials(&(tester){edit, judge, "f"}, count - 1, arguments + 1);
}
