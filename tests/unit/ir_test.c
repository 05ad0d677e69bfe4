// The public IR: what each edit does to the text, and what is refused.
#include "harness.h"

static const char loop[] = "func.func @f(%a: i32, %n: index) -> i32 {\n"
                           "  // first\n"
                           "  %b = arith.addi %a, %a : i32 // twice\n"
                           "  %r = scf.for %i = %n to %n step %n iter_args(%x = %b) -> i32 {\n"
                           "    %y = arith.muli %x, %b : i32\n"
                           "    scf.yield %y : i32\n"
                           "  }\n"
                           "  return %r : i32\n"
                           "}\n";

static tn_value *parameter(const sample *s, size_t index) {
    return tn_block_argument(tn_region_first_block(s->body), index);
}

static void assert_has(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("no '%s' in:\n%s", part, text);
}

TEST(uses_and_users) {
    sample s = open_sample(loop);
    tn_value *a = parameter(&s, 0);
    tn_use *use = tn_value_first_use(a);
    assert_ptr_equal(tn_use_owner(use), op_at(&s, 0));
    assert_int_equal(tn_use_index(use) + tn_use_index(tn_use_next(use)), 1);
    assert_null(tn_use_next_user(tn_value_first_user(a)));
    assert_false(tn_value_has_one_use(a));
    assert_true(tn_value_has_one_use(tn_op_result(op_at(&s, 1), 0)));
    assert_string_equal(text_of(&s), loop);
    close_sample(&s);
}

TEST(erasing_is_refused_until_the_uses_are_gone) {
    sample s = open_sample(loop);
    tn_op *add = op_at(&s, 0);
    assert_int_equal(tn_op_erase(add), TN_ERROR_REFUSED);
    assert_string_equal(text_of(&s), loop);
    tn_value_replace_uses(tn_op_result(add, 0), parameter(&s, 0));
    OK(tn_op_erase(add));
    assert_has(text_of(&s), "  // first\n  %r = scf.for %i = %n to %n step %n iter_args(%x = %a)");
    assert_has(text_of(&s), "arith.muli %x, %a :");
    close_sample(&s);
}

static bool is_nested(const tn_use *use, void *body) {
    return tn_block_region(tn_op_block(tn_use_owner(use))) != body;
}

TEST(replacing_some_uses) {
    sample s = open_sample(loop);
    tn_value_replace_uses_if(tn_op_result(op_at(&s, 0), 0), parameter(&s, 0), is_nested, s.body);
    assert_has(text_of(&s), "(%x = %b) -> i32 {\n    %y = arith.muli %x, %a");
    close_sample(&s);
}

TEST(a_clone_has_names_of_its_own) {
    sample s = open_sample(loop);
    tn_op *copy, *last = op_at(&s, 4);
    OK(tn_op_clone(op_at(&s, 1), &copy));
    OK(tn_op_move(copy, tn_op_block(last), last));
    tn_use_set(tn_op_operand(last, 0), tn_op_result(copy, 0));
    assert_has(text_of(&s),
               "  %tn1 = scf.for %tn2 = %n to %n step %n iter_args(%tn3 = %b) -> i32 {\n"
               "    %tn4 = arith.muli %tn3, %b : i32\n"
               "    scf.yield %tn4 : i32\n"
               "  }\n"
               "  return %tn1 : i32\n");
    close_sample(&s);
}

TEST(the_verifier_sees_a_use_above_its_definition) {
    sample s = open_sample(loop);
    tn_op *add = op_at(&s, 0), *last = op_at(&s, 4);
    assert_int_equal(tn_op_move(op_at(&s, 1), tn_op_block(op_at(&s, 2)), NULL), TN_ERROR_REFUSED);
    OK(tn_op_move(add, tn_op_block(last), last));
    assert_int_equal(tn_function_verify(s.function), TN_ERROR_INVALID);
    assert_has(tn_context_error(s.context)->message, "'%b' does not dominate");
    assert_int_equal(tn_context_error(s.context)->location.line, 4);
    close_sample(&s);
}

TEST(a_dropped_use_is_neither_verified_nor_written) {
    sample s = open_sample(loop);
    tn_value_drop_uses(parameter(&s, 0));
    assert_true(tn_value_has_no_use(parameter(&s, 0)));
    assert_int_equal(tn_function_verify(s.function), TN_ERROR_INVALID);
    assert_int_equal(tn_module_write(s.module, 0, to_stream, stdout), TN_ERROR_INVALID);
    assert_int_equal(tn_module_run(s.module, &(tn_options){0}), TN_ERROR_INVALID);
    close_sample(&s);
}

TEST(building_in_each_format) {
    static const char *const cases[][3] = {
        {"func.func @f(%a: i32) {\n  return\n}\n", "%s = arith.addi %0, %0 : i32",
         "  %tn1 = arith.addi %a, %a : i32\n  return"},
        {"define void @f(i32 %a) {\n  ret void\n}\n", "%s = add i32 %0, 1",
         "  %tn1 = add i32 %a, 1\n  ret void"},
        {"sil @f : $@convention(thin) (Int) -> Int {\nbb0(%0 : $Int):\n  return %0 : $Int\n}\n",
         "%s = struct_extract %0 : $Int, #Int._value",
         "  %1 = struct_extract %0 : $Int, #Int._value\n"},
    };
    for (size_t i = 0; i < 3; i++) {
        sample s = open_sample(cases[i][0]);
        tn_value *a = parameter(&s, 0);
        tn_op *op;
        assert_int_equal(tn_op_build(s.function, cases[i][1], &a, 0, &op), TN_ERROR_SYNTAX);
        OK(tn_op_build(s.function, cases[i][1], &a, 1, &op));
        OK(tn_op_move(op, tn_region_first_block(s.body), op_at(&s, 0)));
        assert_has(text_of(&s), cases[i][2]);
        assert_has(text_of(&s), cases[i][2]);
        close_sample(&s);
    }
}

TEST(splitting_an_edge_with_arguments) {
    sample s = open_sample("func.func @f(%c: i1, %a: tuple<i1, i8>) {\n"
                           "  cf.cond_br %c, ^end(%a : tuple<i1, i8>), ^end(%a : tuple<i1, i8>)\n"
                           "^end(%x: tuple<i1, i8>):\n"
                           "  return\n}\n");
    tn_block *block;
    OK(tn_edge_split(op_at(&s, 0), 1, &block));
    assert_has(text_of(&s), "^tn1(%a : tuple<i1, i8>)\n^tn1(%tn2: tuple<i1, i8>):\n"
                            "  cf.br ^end(%tn2 : tuple<i1, i8>)\n^end(");
    close_sample(&s);
}

TEST(splitting_a_block_tells_the_phis) {
    sample s = open_sample("define i32 @f(i32 %0) {\n  %2 = add i32 %0, 1\n  br label %3\n"
                           "3:\n  %4 = phi i32 [ %2, %1 ]\n  ret i32 %4\n}\n");
    tn_block *block;
    assert_int_equal(tn_block_split_before(op_at(&s, 2), &block), TN_ERROR_REFUSED);
    OK(tn_block_split_before(op_at(&s, 1), &block));
    assert_has(text_of(&s),
               "  br label %tn1\n\ntn1:\n  br label %3\n3:\n  %4 = phi i32 [ %2, %tn1 ]");
    close_sample(&s);

    s = open_sample(loop);
    assert_int_equal(tn_block_split_before(op_at(&s, 3), &block), TN_ERROR_REFUSED);
    close_sample(&s);
}

// ---- Against plain arrays, under random edits

enum { VALUES = 4, OPS = 6, MAX_OPERANDS = 24 };

typedef struct place {
    size_t op, operand;
} place;

typedef struct naive_list {
    place uses[OPS * MAX_OPERANDS];
    size_t count;
} naive_list;

static void naive_set(naive_list *lists, place at, size_t value) {
    for (naive_list *list = lists; list < lists + VALUES; list++)
        for (size_t i = 0; i < list->count; i++)
            if (list->uses[i].op == at.op && list->uses[i].operand == at.operand)
                memmove(&list->uses[i], &list->uses[i + 1], (--list->count - i) * sizeof at);
    if (value == VALUES)
        return;
    memmove(&lists[value].uses[1], lists[value].uses, lists[value].count++ * sizeof at);
    lists[value].uses[0] = at;
}

static void shuffle(naive_list *list, tn_value *value, uint64_t *seed) {
    size_t order[OPS * MAX_OPERANDS] = {0};
    naive_list old = *list;
    for (size_t i = 0; i < list->count; i++) {
        size_t other = roll(seed, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    assert_int_equal(tn_value_reorder_uses(value, order, list->count + 1), TN_ERROR_REFUSED);
    OK(tn_value_reorder_uses(value, order, list->count));
    for (size_t i = 0; i < list->count; i++)
        list->uses[order[i]] = old.uses[i];
}

static void edit(const sample *s, naive_list *lists, uint64_t *seed) {
    size_t value = roll(seed, VALUES), other = roll(seed, VALUES);
    place at = {roll(seed, OPS), 0};
    tn_op *op = op_at(s, (int)at.op);
    size_t count = tn_op_operand_count(op);
    uint32_t action = roll(seed, 5);
    at.operand = action == 0 || count == 0 ? count : roll(seed, count);
    if (at.operand == count && count < MAX_OPERANDS) {
        OK(tn_op_append_operand(op, parameter(s, value), tn_op_text(op).size, count ? ", " : " "));
        naive_set(lists, at, value);
    } else if (action == 1) {
        tn_use_set(tn_op_operand(op, at.operand), parameter(s, value));
        naive_set(lists, at, value);
    } else if (action == 2) {
        tn_use_drop(tn_op_operand(op, at.operand));
        naive_set(lists, at, VALUES);
    } else if (action == 3) {
        shuffle(&lists[value], parameter(s, value), seed);
    } else if (value != other) {
        tn_value_replace_uses(parameter(s, value), parameter(s, other));
        while (lists[value].count)
            naive_set(lists, lists[value].uses[0], other);
    }
}

TEST(use_lists_agree_with_arrays) {
    for (uint64_t run = 0, seed = 1; run < 20; run++) {
        sample s = open_sample("func.func @f(%a: i1, %b: i1, %c: i1, %d: i1) {\n"
                               "x.a\nx.b\nx.c\nx.d\nx.e\nx.f\nreturn\n}");
        naive_list lists[VALUES] = {0};
        for (int step = 0; step < 400; step++) {
            edit(&s, lists, &seed);
            for (size_t v = 0; v < VALUES; v++) {
                const tn_use *use = tn_value_first_use(parameter(&s, v));
                for (size_t i = 0; i < lists[v].count; i++, use = tn_use_next(use))
                    assert_ptr_equal(use, tn_op_operand(op_at(&s, (int)lists[v].uses[i].op),
                                                        lists[v].uses[i].operand));
                assert_null(use);
            }
        }
        close_sample(&s);
    }
}

TEST(order_agrees_with_the_list) {
    sample s = open_sample("func.func @f() {\nx.a\nreturn\n}");
    tn_block *block = tn_region_first_block(s.body);
    tn_op *spot = op_at(&s, 0), *copy;
    uint64_t seed = 1;
    // Always inserting at one spot uses up any gap between the numbers.
    for (int i = 0; i < 3000; i++) {
        OK(tn_op_clone(spot, &copy));
        OK(tn_op_move(copy, block, spot));
        spot = roll(&seed, 2) ? copy : spot;
        for (tn_op *op = tn_block_first_op(block); i % 100 == 0 && tn_op_next(op);
             op = tn_op_next(op))
            assert_true(tn_op_is_before(op, tn_op_next(op)) &&
                        !tn_op_is_before(tn_op_next(op), op));
    }
    OK(tn_function_verify(s.function));
    close_sample(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uses_and_users),
        cmocka_unit_test(erasing_is_refused_until_the_uses_are_gone),
        cmocka_unit_test(replacing_some_uses),
        cmocka_unit_test(a_clone_has_names_of_its_own),
        cmocka_unit_test(the_verifier_sees_a_use_above_its_definition),
        cmocka_unit_test(a_dropped_use_is_neither_verified_nor_written),
        cmocka_unit_test(building_in_each_format),
        cmocka_unit_test(splitting_an_edge_with_arguments),
        cmocka_unit_test(splitting_a_block_tells_the_phis),
        cmocka_unit_test(use_lists_agree_with_arrays),
        cmocka_unit_test(order_agrees_with_the_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
