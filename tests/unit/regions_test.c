// The offsets of the analysis of contexts, and that the checker refuses sets or a plan that are a
// little off.
#include "harness.h"

#include "check/regions/regions.h"
#include "pass/pass.h"

// ---- Offsets

enum { NEAR = 96, FAR = 1024 }; // Places this close to the start are tried against those that far.

static tn_offsets any_offsets(uint64_t *seed) {
    static const uint32_t strides[] = {0, 0, 0, 1, 8, 12, 16, 24};
    uint32_t stride = strides[roll(seed, TN_COUNT(strides))];
    return tn_offsets_of((int64_t)roll(seed, 48) - 8, stride, stride && roll(seed, 4) == 0);
}

static bool is_among(int place, tn_offsets all) {
    return all.stride ? (all.is_unbounded || place >= all.first) &&
                            (place - all.first) % (int)all.stride == 0
                      : place == all.first;
}

static bool covers(tn_extent extent, int byte) {
    for (int start = byte; start > -FAR && (uint32_t)(byte - start) < extent.size; start--)
        if (is_among(start, extent.at))
            return true;
    return false;
}

static tn_extent any_extent(uint64_t *seed) {
    static const uint32_t sizes[] = {1, 4, 8, 8, 16, 20, TN_TO_THE_END};
    return (tn_extent){any_offsets(seed), sizes[roll(seed, TN_COUNT(sizes))]};
}

TEST(offsets_never_leave_a_byte_out) {
    uint64_t seed = 1;
    int apart = 0;
    for (int round = 0; round < 1500; round++) {
        tn_extent part = any_extent(&seed), source = any_extent(&seed);
        tn_offsets target = any_offsets(&seed), both = tn_offsets_join(part.at, source.at);
        bool overlap = tn_extents_overlap(part, source);
        apart += !overlap;
        for (int byte = -NEAR; byte < NEAR; byte++) {
            assert_true(is_among(byte, both) ||
                        !(is_among(byte, part.at) || is_among(byte, source.at)));
            if (!covers(part, byte))
                continue;
            assert_true(overlap || !covers(source, byte));
            int from = byte - (int)roll(&seed, 24);
            if (is_among(from, source.at) && (uint32_t)(byte - from) < source.size)
                assert_true(
                    covers(tn_extent_copied(part, source, target), target.first + byte - from));
        }
    }
    assert_true(apart > 100);
}

// ---- The checker

static const char program[] =
    "target datalayout = \"e-i64:64\"\n"
    "target triple = \"x86_64-pc-linux-gnu\"\n"
    "declare ptr @malloc(i64)\n"
    "declare void @free(ptr)\n"
    "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1) nocallback\n"
    "define dso_local void @owner(i64 %n, ptr %out) {\n"
    "  %pair = alloca [2 x ptr]\n"
    "  %copy = alloca [2 x ptr]\n"
    "  %second = getelementptr i8, ptr %pair, i64 8\n"
    "  call void @fill(ptr %second, i64 %n)\n"
    "  call void @fill(ptr %out, i64 %n)\n"
    "  store ptr @drop, ptr %pair\n"
    "  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %pair, i64 16, i1 false)\n"
    "  %function = load ptr, ptr %copy\n"
    "  call void %function(ptr %copy)\n"
    "  ret void\n"
    "}\n"
    "define internal void @fill(ptr %place, i64 %n) {\n"
    "  %made = call ptr @malloc(i64 %n)\n"
    "  store ptr %made, ptr %place\n"
    "  ret void\n"
    "}\n"
    "define internal void @drop(ptr %pair) {\n"
    "  %place = getelementptr i8, ptr %pair, i64 8\n"
    "  %held = load ptr, ptr %place\n"
    "  call void @free(ptr %held)\n"
    "  ret void\n"
    "}\n";

typedef struct trial {
    tn_pass *pass;
    tn_contexts *all;
    uint32_t owner;
} trial;

static int owners;

// Empty if the checker has no complaint.
static const char *complaint(trial t) {
    tn_checker checker = {&t.pass->scratch, t.pass->keep};
    OK(tn_check_regions(&checker, t.all, t.pass->function->module->region_plan, t.owner));
    return checker.lines.count ? checker.lines.items->message : "";
}

// No set may lose an object that is followed, nor have it at another place.
static void spoil_sets(trial t) {
    int spoiled = 0;
    TN_EACH (variable, t.all->variables) {
        TN_EACH (pointee, variable->pointees) {
            tn_pointee right = *pointee;
            if (right.object < TN_FIRST_OWN_OBJECT || t.all->objects.items[right.object].fate)
                continue;
            pointee->object = TN_THE_NULL;
            assert_non_null(strstr(complaint(t), "further"));
            *pointee = right;
            pointee->at.first += 4;
            assert_non_null(strstr(complaint(t), "further"));
            *pointee = right;
            spoiled++;
        }
    }
    assert_true(spoiled >= 10);
    TN_EACH (object, t.all->objects) {
        if (!object->site || object->fate == TN_FATE_LOCAL)
            continue;
        object->fate = TN_FATE_LOCAL;
        assert_non_null(strstr(complaint(t), "further"));
        object->fate = TN_FATE_REACHES_CALLER;
    }
}

static void spoil_plan(trial t) {
    tn_version *owner = &t.pass->function->module->region_plan->versions.items[t.owner];
    assert_int_equal(owner->uses.count, 2);
    tn_region_use *fill = owner->uses.items, *drop = fill + 1, right = *drop;
    *drop = (tn_region_use){fill->op->next, fill->callee, true};
    assert_non_null(strstr(complaint(t), "after its region is gone"));
    *drop = (tn_region_use){right.op, fill->callee};
    assert_non_null(strstr(complaint(t), "another function"));
    *drop = right;
    owner->uses.count--;
    assert_non_null(strstr(complaint(t), "to the heap"));
    owner->uses.count++;
    for (tn_op *op = owner->function->root; (op = tn_walk_next(op));) {
        owner->exits = (tn_ops){&op, 1, 1};
        assert_non_null(strstr(complaint(t), "may still be used"));
    }
    owner->exits = (tn_ops){0};
}

static tn_status try_owner(tn_pass *pass, const tn_contexts *contexts, uint32_t version) {
    trial t = {pass, (tn_contexts *)contexts, version};
    assert_string_equal(complaint(t), "");
    spoil_sets(t);
    spoil_plan(t);
    assert_string_equal(complaint(t), "");
    owners++;
    return TN_OK;
}

TEST(the_checker_refuses_what_is_a_little_off) {
    sample s = open_sample(program);
    tn_options options = {.passes = "regions"};
    s.module->areas = TN_AREAS_STACK;
    OK(tn_pipeline_run(s.module, &options, &(tn_validator){.check_owner = try_owner},
                       &(tn_error){0}));
    assert_int_equal(owners, 1);
    close_sample(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_never_leave_a_byte_out),
        cmocka_unit_test(the_checker_refuses_what_is_a_little_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
