// The custom forms of common operations, each beside its generic form. These two agree:
//
//     arith.cmpi slt, %a, %b : i32
//     "arith.cmpi"(%a, %b) <{predicate = 2 : i64}> : (i32, i32) -> i1
//
// Only a dialect knows what its custom form means, so nothing is inferred for other operations.
// A pattern is a list of words:
//
//     A to Z          any words in which brackets balance; both forms must have the same there
//     N               a symbol, which the generic form spells as a string
//     _               names of values and blocks, and the punctuation between them
//     *               types that the operands already decide, and so need no comparing
//     (? a | b ?)     either alternative
//     (V a | b ?)     the same, and both forms must take the alternative of the same number
#include "format/mlir/forms.h"

typedef struct form {
    const char *names, *custom, *generic;
} form;

#define OVERFLOW "< { overflowFlags = #arith.overflow<none> } >"
#define FAST_MATH "< { fastmath = #arith.fastmath<none> } >"
#define DEFAULTS "(? " OVERFLOW " | " FAST_MATH " | ?)"
#define TARGET "^ (? ( _ : * ) | ?)"

static const form forms[] = {
    {"builtin.module", "(? N | ?) (? attributes { D } | ?) { }",
     "( ) (? < { sym_name = N } > | ?) ( { } ) (? { D } | ?) : *"},
    {"func.func",
     "(V private | public | nested | ?) N ( A ) (? -> R | ?) (? attributes { D } | ?) (? { } | ?)",
     "( ) < { function_type = ( A ) -> (? ( ) | R ?) , sym_name = N (V , sym_visibility = "
     "\"private\" | , sym_visibility = \"public\" | , sym_visibility = \"nested\" | ?) } > ( { } ) "
     "(? { D } | ?) : *"},
    {"func.call", "F ( _ ) : T", "( _ ) < { callee = F } > : T"},
    {"func.call_indirect", "% ( _ ) : *", "( _ ) : *"},
    {"func.constant", "F : T", "( ) < { value = F } > : ( ) -> ( T )"},

    {"cf.assert", "% , M", "( % ) < { msg = M } > : *"},
    {"cf.cond_br", "% , " TARGET " , " TARGET,
     "( _ ) [ _ ] < { operandSegmentSizes = array < * > } > : *"},
    {"scf.if", "% (? -> * | ?) { } (? else { } | ?)", "( % ) ( { } , { } ) : *"},
    {"scf.for", "= % to % step % (? iter_args ( _ ) -> * | ?) (? : * | ?) { }",
     "( _ ) ( { } ) : *"},
    {"scf.while", "(? ( _ ) | ?) : * { } do { }", "( _ ) ( { } , { } ) : *"},
    {"scf.condition", "( % ) _ (? : * | ?)", "( _ ) : *"},

    {"arith.constant", "V", "( ) < { value = V } > : *"},
    {"arith.cmpi", "(P eq | ne | slt | sle | sgt | sge | ult | ule | ugt | uge ?) , _ : *",
     "( _ ) < { predicate = (P 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9 ?) : i64 } > : *"},
    {"arith.cmpf",
     "(P false | oeq | ogt | oge | olt | ole | one | ord | ueq | ugt | uge | ult | ule | une | uno "
     "| true ?) , _ : *",
     "( _ ) < { fastmath = #arith.fastmath<none> , predicate = (P 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | "
     "8 | 9 | 10 | 11 | 12 | 13 | 14 | 15 ?) : i64 } > : *"},
    {"arith.extsi arith.extui arith.extf arith.trunci arith.truncf arith.sitofp arith.uitofp "
     "arith.fptosi arith.fptoui arith.index_cast arith.index_castui arith.bitcast memref.cast",
     "% : * to T", "( % ) " DEFAULTS " : ( * ) -> T"},
    {"arith.addi arith.subi arith.muli arith.divsi arith.divui arith.ceildivsi arith.ceildivui "
     "arith.floordivsi arith.remsi arith.remui arith.andi arith.ori arith.xori arith.shli "
     "arith.shrsi arith.shrui arith.maxsi arith.maxui arith.minsi arith.minui arith.addf "
     "arith.subf arith.mulf arith.divf arith.remf arith.negf arith.select func.return "
     "memref.dealloc memref.copy memref.dim async.runtime.await async.runtime.await_and_resume "
     "async.runtime.resume async.runtime.set_available async.runtime.set_error "
     "async.runtime.is_error async.runtime.load async.runtime.store async.runtime.add_to_group "
     "async.runtime.create_group async.runtime.num_worker_threads async.coro.id async.coro.begin "
     "async.coro.free async.coro.end async.coro.save scf.yield",
     "_ (? : * | ?)", "( _ ) " DEFAULTS " : *"},

    {"memref.alloc memref.alloca", "( _ ) : T",
     "( _ ) < { operandSegmentSizes = array < * , 0 > } > : ( * ) -> T"},
    {"memref.load memref.store", "_ [ _ ] : *", "( _ ) : *"},
    {"vector.print", "% : *", "( % ) < { punctuation = #vector.punctuation<newline> } > : *"},
    {"async.runtime.create", ": T", "( ) : ( ) -> T"},
    {"async.coro.suspend", "_", "( _ ) [ _ ] : *"},
};

enum { MAX_STEPS = 1 << 16 };

// What a letter stands for: some words, or with none of them the number of an alternative.
typedef struct binding {
    const tn_text *words;
    uint32_t count;
} binding;

typedef struct matcher {
    const tn_text *end;
    binding letters['Z' - 'A' + 1];
    uint32_t steps;
} matcher;

static tn_text take_item(const char **list) {
    tn_text item = {*list, strcspn(*list, " ")};
    *list += item.size + ((*list)[item.size] == ' ');
    return item;
}

static bool is_one_of(tn_text word, const char *list) {
    while (*list)
        if (tn_text_equal(take_item(&list), word))
            return true;
    return false;
}

static bool match(matcher *m, const char *pattern, const tn_text *at);

static bool match_bound(matcher *m, char letter, binding bound, const char *rest,
                        const tn_text *at) {
    if (!match(m, rest, at))
        return false;
    if (letter >= 'A' && letter <= 'Z')
        m->letters[letter - 'A'] = bound;
    return true;
}

static bool match_alternatives(matcher *m, char letter, const char *rest, const tn_text *at) {
    for (uint32_t number = 0;; number++) {
        if (match_bound(m, letter, (binding){NULL, number}, rest, at))
            return true;
        tn_text item = take_item(&rest);
        while (!is_one_of(item, "| ?)"))
            item = take_item(&rest);
        if (tn_text_is(item, "?)"))
            return false;
    }
}

// Takes the shortest run of words after which the rest matches.
static bool match_run(matcher *m, char letter, const char *rest, const tn_text *at) {
    int depth = 0;
    for (const tn_text *stop = at; depth >= 0 && m->steps++ < MAX_STEPS; stop++) {
        if (depth == 0 && match_bound(m, letter, (binding){at, (uint32_t)(stop - at)}, rest, stop))
            return true;
        if (stop == m->end || (letter == '_' && !is_one_of(*stop, "% ^ , =")) ||
            (letter == '*' && tn_text_is(*stop, "{")))
            break;
        depth += is_one_of(*stop, "( [ { <") - is_one_of(*stop, ") ] } >");
    }
    return false;
}

static bool match(matcher *m, const char *pattern, const tn_text *at) {
    while (*pattern) {
        tn_text item = take_item(&pattern);
        char first = *item.data;
        if (item.size == 2 && first == '(')
            return match_alternatives(m, item.data[1], pattern, at);
        if (tn_text_is(item, "N"))
            return at < m->end && (*at->data == '@' || *at->data == '"') &&
                   match_bound(m, first, (binding){at, 1}, pattern, at + 1);
        if (item.size == 1 && (first == '_' || first == '*' || (first >= 'A' && first <= 'Z')))
            return match_run(m, first, pattern, at);
        if (tn_text_is(item, "|"))
            pattern = strstr(pattern, "?)");
        else if (!tn_text_is(item, "?)") && (at == m->end || !tn_text_equal(item, *at++)))
            return false;
    }
    return at == m->end;
}

static tn_text symbol_name(tn_text word) {
    return tn_text_unquote(*word.data == '@' ? (tn_text){word.data + 1, word.size - 1} : word);
}

static bool same_binding(binding custom, binding generic, bool is_symbol) {
    if (custom.count != generic.count)
        return false;
    for (uint32_t i = 0; custom.words && generic.words && i < custom.count; i++)
        if (is_symbol ? !tn_text_equal(symbol_name(custom.words[i]), symbol_name(generic.words[i]))
                      : !tn_text_equal(custom.words[i], generic.words[i]))
            return false;
    return true;
}

bool tn_mlir_forms_agree(tn_text name, const tn_texts *custom, const tn_texts *generic) {
    const form *known = forms;
    while (known < forms + TN_COUNT(forms) && !is_one_of(name, known->names))
        known++;
    matcher first = {custom->items + custom->count}, second = {generic->items + generic->count};
    if (known == forms + TN_COUNT(forms) || !match(&first, known->custom, custom->items) ||
        !match(&second, known->generic, generic->items))
        return false;
    for (size_t i = 0; i < TN_COUNT(first.letters); i++)
        if (!same_binding(first.letters[i], second.letters[i], i == 'N' - 'A'))
            return false;
    return true;
}
