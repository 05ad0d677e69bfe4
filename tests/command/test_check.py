"""`tenure check`, on one module and on two."""

import re
from pathlib import Path

import pytest
from conftest import LIT, ROOT, TENURE, attempt, optimise, run

STEPS = {
    "+": "async.runtime.add_ref %t {count = 1 : i64} : !async.token",
    "-": "async.runtime.drop_ref %t {count = 1 : i64} : !async.token",
    "u": "async.runtime.await %t : !async.token",
    "t": "func.call @take(%t) : (!async.token) -> ()",
    "s": "%z = arith.select %c, %t, %o : !async.token",
    "Z": "async.runtime.add_ref %z {count = 1 : i64} : !async.token",
    "z": "async.runtime.drop_ref %z {count = 1 : i64} : !async.token",
    "o": "async.runtime.drop_ref %o {count = 1 : i64} : !async.token",
    "(": "scf.for %i = %n to %n step %n {",
    ")": "}",
}


def check(*programs):
    """Each program is a function that owns %t, with a letter for each line from line 3 on."""
    for index, steps in enumerate(programs):
        Path(f"{index}.mlir").write_text(
            "func.func private @take(!async.token)\n"
            "func.func @f(%t: !async.token, %n: index, %o: !async.token, %c: i1) {\n"
            + "".join(f"  {STEPS[step]}\n" for step in steps)
            + "  return\n}\n"
        )
    return attempt(TENURE, "check", *(f"{index}.mlir" for index in range(len(programs))))


@pytest.mark.parametrize("before, after", [("+u--", "u-"), ("+t-", "t"), ("(+u-)-", "(u)-")])
def test_a_right_rewrite_is_proved(before, after):
    done = check(before, after)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "before, after", [("+tu-", "tu"), ("(+t)-", "(t)"), ("+u--", "+u-"), ("u-", "-u")]
)
def test_a_wrong_rewrite_is_shown_with_its_path(before, after):
    done = check(before, after)
    assert done.returncode == 1
    assert re.match(r"[01].mlir:\d+:\d+: error: .*\n.*\n.*\^\n.*: note: ", done.stderr)


def test_an_object_that_has_died_is_followed_through_a_select():
    assert check("+tsZ-zo", "tsZzo").returncode == 1
    assert check("+usZ--zo", "usZ-zo").returncode == 0


def test_a_fault_that_was_there_is_not_the_rewrites():
    assert check("+-uu", "uu").returncode == 0


def test_another_program_is_undecided():
    assert check("uu-", "u-").returncode == 2


@pytest.mark.parametrize("steps, line", [("-u", 4), ("--", 4), ("t-", 4), ("++u-", 7)])
def test_definite_errors(steps, line):
    done = check(steps)
    assert done.returncode == 1 and re.match(rf"0.mlir:{line}:3: error: ", done.stderr)


def test_a_double_free():
    text = "define void @f() {\n  %p = call ptr @malloc(i64 1)\n"
    text += "  call void @free(ptr %p)\n" * 2 + "  ret void\n}\n"
    text += "declare ptr @malloc(i64)\ndeclare void @free(ptr)\n"
    assert attempt(TENURE, "check", stdin=text).stderr.startswith("<stdin>:4:3: error: ")


@pytest.mark.parametrize("body, status", [("", 0), ("memref.dealloc %m : memref<f32>", 1)])
def test_storage_that_no_path_frees_may_be_freed_by_other_means(body, status):
    text = f"""func.func @f(%c: i1) {{
      %m = memref.alloc() : memref<f32>
      cf.cond_br %c, ^left, ^right
    ^left:
      {body}
      return
    ^right:
      return
    }}"""
    done = attempt(TENURE, "check", stdin=text)
    assert done.returncode == status and "storage leaks" in done.stderr


def test_no_false_error():
    assert attempt(TENURE, "check", ROOT / "examples/calls.mlir").stderr == ""
    assert check("+u-").returncode == 0  # It may be meant to borrow.


def test_names_and_spelling_may_differ():
    source = LIT / "mlir/cancel.mlir"
    generic = run("mlir-opt-22", "--mlir-print-op-generic", stdin=run(TENURE, source))
    Path("after.mlir").write_text(generic)
    assert attempt(TENURE, "check", source, "after.mlir").returncode == 0


def test_a_stored_reference_must_not_become_the_only_one():
    source = LIT / "sil/must-keep.sil"
    Path("after.sil").write_text(re.sub(r"  strong_re\w+ %3 .*\n", "", source.read_text()))
    assert "to be the only one" in attempt(TENURE, "check", source, "after.sil").stderr


# ---- Two programs that differ in more than their counts

LLVM = """target datalayout = "e-i64:64"
%pair = type { i64, i64 }
@limit = constant i64 7
declare void @NRT_incref(ptr)
declare void @NRT_decref(ptr)
declare void @llvm.trap()
declare i64 @one(ptr) #0
declare i64 @two(ptr) #0
define i64 @same(ptr %p) #1 {
  %v = load i64, ptr %p, !range !1
  ret i64 %v
}
define i64 @f(ptr %p, i64 %a, i64 %b, float %x) {
entry:
  call void @NRT_incref(ptr %p) ; count
  call void @NRT_decref(ptr %p) ; count
  %c = icmp slt i64 %a, %b
  %s = add nsw i64 %a, 1
  %g = getelementptr %pair, ptr %p, i64 0, i32 1
  %l = load i64, ptr @limit, align 8, !range !0
  %r = call i64 @one(ptr %g) #2
  call void @NRT_decref(ptr %g) #2
  switch i64 %r, label %left [ i64 1, label %left  i64 2, label %right ]
left:
  call void @llvm.trap()
  br label %right, !llvm.loop !2
right:
  %y = phi float [ %x, %entry ], [ 1.0, %left ]
  ret i64 %s
}
attributes #0 = { nofree }
attributes #1 = { norecurse }
attributes #2 = { nounwind }
!0 = !{i64 0, i64 8}
!1 = !{i64 0, i64 9}
!2 = distinct !{!2}
"""
MLIR = """#map = affine_map<(d0) -> (d0 + 1)>
memref.global constant @limit : memref<i32> = dense<7>
func.func private @one(i32) -> i32
func.func private @two(i32) -> i32
llvm.func @other(%a: i32, %b: i32) -> i32 {
  %d = llvm.sub %a, %b : i32
  llvm.return %d : i32
}
func.func @f(%t: !async.token, %a: i32, %b: i32, %i: index) -> i32 attributes {level = 1} {
  async.runtime.add_ref %t {count = 1 : i64} : !async.token // count
  async.runtime.drop_ref %t {count = 1 : i64} : !async.token // count
  %k = arith.constant 3 : i32
  %c = arith.cmpi slt, %a, %b : i32
  %s = arith.addi %a, %k overflow<nsw> : i32
  %w = arith.extsi %s : i32 to i64
  %j = affine.apply #map(%i)
  %r = func.call @one(%s) : (i32) -> i32
  "some.region"() ({
    "some.use"(%r) : (i32) -> ()
  }) : () -> ()
  return %r : i32
}
"""
SIL = """sil_stage canonical
import Builtin
sil_global @limit : $Builtin.Int64
sil @one : $@convention(thin) (Builtin.Int64) -> ()
sil @two : $@convention(thin) (Builtin.Int64) -> ()
sil [noinline] @f : $@convention(thin) (@guaranteed Builtin.NativeObject) -> Builtin.Int1 {
bb0(%0 : $Builtin.NativeObject):
  strong_retain %0 : $Builtin.NativeObject // count
  strong_release %0 : $Builtin.NativeObject // count
  %1 = integer_literal $Builtin.Int64, 3
  %2 = builtin "cmp_slt_Int64"(%1 : $Builtin.Int64, %1 : $Builtin.Int64) : $Builtin.Int1
  %3 = function_ref @one : $@convention(thin) (Builtin.Int64) -> ()
  %4 = apply %3(%1) : $@convention(thin) (Builtin.Int64) -> ()
  strong_retain %0 : $Builtin.NativeObject
  return %2 : $Builtin.Int1
}
"""
PROGRAMS = {"ll": LLVM, "mlir": MLIR, "sil": SIL}
DIFFERENCES = {
    "ll": [
        ("icmp slt", "icmp sgt"),
        ("add nsw", "add nuw"),
        ("%a, 1", "%a, 2"),
        ("%a, %b", "%b, %a"),
        ("align 8", "align 16"),
        ("load i64, ptr @limit", "load volatile i64, ptr @limit"),
        ("call i64 @one", "call i64 @two"),
        ("{ i64, i64 }", "{ i32, i64 }"),
        ("constant i64 7", "constant i64 8"),
        ("e-i64:64", "E-i64:64"),
        ("{ nofree }", "{ nosync }"),
        ("{ norecurse }", "{ noreturn }"),
        ("{ nounwind }", "{ noreturn }"),
        ("i64 0, i64 8", "i64 0, i64 4"),
        ("i64 0, i64 9", "i64 0, i64 4"),
        ("@f(ptr %p", "@f(ptr noalias %p"),
        ("define i64 @f", "define weak i64 @f"),
        ("@NRT_decref(ptr)", "@NRT_decref(ptr) noreturn"),
        ("@NRT_decref(ptr %g)", "@NRT_decref(ptr nonnull %g)"),
        ("i64 1, label %left", "i64 1, label %right"),
        ("  call void @llvm.trap()\n", ""),
        (", !llvm.loop !2", ""),
        ("phi float", "phi nnan float"),
        ("[ 1.0,", "[ 2.0,"),
    ],
    "mlir": [
        ("cmpi slt", "cmpi sgt"),
        ("constant 3", "constant 4"),
        ("overflow<nsw>", "overflow<nuw>"),
        ("to i64", "to i128"),
        ("call @one", "call @two"),
        ("d0 + 1", "d0 + 2"),
        ("dense<7>", "dense<8>"),
        ("level = 1", "level = 2"),
        ("llvm.sub %a, %b", "llvm.sub %b, %a"),
        ('"some.use"(%r)', '"some.use"(%a)'),
        ('"some.use"', '"some.other"'),
    ],
    "sil": [
        ("cmp_slt", "cmp_sgt"),
        ("Int64, 3", "Int64, 4"),
        ("function_ref @one", "function_ref @two"),
        ("apply %3", "apply [nothrow] %3"),
        ("@limit : $Builtin.Int64", "@limit : $Builtin.Int32"),
        ("[noinline]", "[readnone]"),
        ("@guaranteed", "@owned"),
        ("strong_retain %0", "strong_retain [nonatomic] %0"),
    ],
}


def compare(suffix, before, after):
    Path(f"before.{suffix}").write_text(before)
    Path(f"after.{suffix}").write_text(after)
    return attempt(TENURE, "check", f"before.{suffix}", f"after.{suffix}")


def without_counts(text):
    return re.sub(r".*(;|//) count\n", "", text)


@pytest.mark.parametrize(
    "suffix, old, new", [(suffix, *pair) for suffix in DIFFERENCES for pair in DIFFERENCES[suffix]]
)
def test_any_other_difference_is_undecided(suffix, old, new):
    before = PROGRAMS[suffix]
    after = without_counts(before)
    assert old in after and compare(suffix, before, after).returncode == 0
    done = compare(suffix, before, after.replace(old, new))
    assert done.returncode == 2 and "warning: undecided: " in done.stderr


@pytest.mark.parametrize("old, new", [("= 2 : i64", "= 4 : i64"), ("3 : i32", "4 : i32")])
def test_a_generic_form_is_compared_by_its_meaning(old, new):
    before = """func.func @f(%a: i32) -> i1 {
      %k = arith.constant 3 : i32
      %c = arith.cmpi slt, %a, %k : i32
      return %c : i1
    }"""
    after = run("mlir-opt-22", "--mlir-print-op-generic", stdin=before)
    assert old in after and compare("mlir", before, after).returncode == 0
    assert compare("mlir", before, after.replace(old, new)).returncode == 2


def test_metadata_and_attributes_may_be_renumbered():
    after = without_counts(LLVM).replace("declare void @NRT_incref(ptr)\n", "")
    after = re.sub(r"([!#])(\d)", lambda m: m[1] + str(7 - int(m[2])), after)
    assert compare("ll", LLVM, after).returncode == 0


def test_a_precise_release_must_stay_so():
    before = "define void @f(ptr %p) {\n  call void @llvm.objc.release(ptr %p)\n  ret void\n}\n"
    after = before.replace("%p)\n", "%p), !clang.imprecise_release !{}\n")
    assert compare("ll", before, after).returncode == 2


# ---- No false alarm


def numba(counts=""):
    """`+x` retains %x and `-x` releases it. They come before a use of %y and %z."""
    names = {"+": "incref", "-": "decref"}
    return (
        "define void @f(ptr %p) {\n"
        + "".join(f"  %{name} = load volatile ptr, ptr %p\n" for name in "xyz")
        + "".join(f"  call void @NRT_{names[sign]}(ptr %{name})\n" for sign, name in counts.split())
        + "  call void @use(ptr %y, ptr %z)\n  ret void\n}\n"
        + "declare void @NRT_incref(ptr)\ndeclare void @NRT_decref(ptr)\n"
    )


def test_a_run_of_counts_is_aligned_in_whichever_way_proves_it():
    before = numba("+x -x +y -y -x -z +y +z")
    assert optimise(before) == numba("-x +y")
    assert compare("ll", before, numba("-x +y")).returncode == 0


def test_a_run_that_is_too_long_to_align_is_no_violation():
    before = numba("+x -x +y -y " * 300 + "-x " * 300 + "+y " * 300)
    assert compare("ll", before, optimise(before)).returncode in (0, 2)


@pytest.mark.parametrize("other, status", [("undef", 0), ("poison", 0), ("null", 1)])
def test_only_null_clears_a_failure(other, status):
    text = f"""declare ptr @NRT_MemInfo_alloc_dtor(i64, ptr)
    declare void @NRT_decref(ptr)
    define i32 @f(ptr %excinfo, i1 %ok, i1 %is_user, ptr %exception) {{
      %object = call ptr @NRT_MemInfo_alloc_dtor(i64 8, ptr null)
      br i1 %ok, label %done, label %failed
    failed:
      %passed = select i1 %is_user, ptr %exception, ptr {other}
      store ptr %passed, ptr %excinfo
      ret i32 1
    done:
      call void @NRT_decref(ptr %object)
      ret i32 0
    }}"""
    done = attempt(TENURE, "check", stdin=text)
    assert done.returncode == status and "leaks" in done.stderr


@pytest.mark.parametrize("last, status", [("", 0), ("store i64 0, ptr %retptr", 1)])
def test_a_path_that_stores_no_result_has_failed(last, status):
    text = f"""declare ptr @NRT_MemInfo_alloc_dtor(i64, ptr)
    define i32 @f(ptr %retptr, i32 %status, i1 %ok) {{
      %object = call ptr @NRT_MemInfo_alloc_dtor(i64 8, ptr null)
      br i1 %ok, label %done, label %other
    other:
      {last}
      ret i32 %status
    done:
      store i64 1, ptr %retptr
      call void @NRT_decref(ptr %object)
      ret i32 0
    }}"""
    done = attempt(TENURE, "check", stdin=text)
    assert done.returncode == status and "leaks" in done.stderr


def test_a_proof_that_needs_too_much_memory_is_undecided():
    count = 6000
    lines = [f"%v{i} = load volatile ptr, ptr %p" for i in range(count)]
    for name in ("incref", "decref"):
        lines += [f"call void @NRT_{name}(ptr %v{i}) ; count" for i in range(count)]
    before = numba().replace("  call", "\n".join(lines) + "\n  call")
    Path("before.ll").write_text(before)
    Path("after.ll").write_text(without_counts(before))
    done = attempt("time", "-f", "%M", TENURE, "check", "before.ll", "after.ll")
    assert done.returncode == 2 and "time and memory" in done.stderr
    assert int(done.stderr.split()[-1]) < 300_000  # Kilobytes; it would take 2 GB.
