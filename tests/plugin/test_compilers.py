"""The plugin in the oldest and the newest clang, and in Flang and lld."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import ROOT, TENURE, attempt, run

BOXES = ROOT / "examples/own-runtime"
PHASES = ["-std=c++20", "-O2", ROOT / "examples/phases.cpp"]


@pytest.fixture(params=[19, 22])
def llvm(request):
    return request.param


def plugin(llvm):
    return Path(TENURE).with_name(f"libtenure-llvm-{llvm}.so")


def said(*command):
    done = attempt(*command)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def frame_sizes(*command):
    return [int(n) for n in re.findall(r"frame_size=(\d+)", said(*command, "-Rpass=coro-split"))]


@pytest.mark.parametrize("flags", ["-O1", "-O2 -g", "-O3 -flto", "-Os", "-O2 -flto=thin"])
def test_a_frame_shrinks_and_the_program_says_the_same(llvm, flags):
    command = [f"clang++-{llvm}", *PHASES, *flags.split(), "-fuse-ld=lld"]
    (before,) = frame_sizes(*command, "-o", "plain")
    (after,) = frame_sizes(TENURE, "cc", *command, "-mllvm", "-tenure-check", "-o", "ours")
    assert after < before and run("./ours") == run("./plain")


def test_debug_information_changes_no_code(llvm):
    for name, flags in {"bare": [], "described": ["-g"]}.items():
        run(TENURE, "cc", f"clang++-{llvm}", *PHASES, *flags, "-c", "-o", name)
        run("llvm-objcopy-22", "--dump-section", f".text={name}.text", name)
    assert Path("bare.text").read_bytes() == Path("described.text").read_bytes()
    run("llvm-dwarfdump-22", "--verify", "described")


def test_a_file_with_nothing_to_do_compiles_to_the_same_object(llvm):
    Path("a.cpp").write_text(
        "#include <map>\n#include <string>\n"
        "int count(std::map<std::string, int> &seen, const char *word) { return ++seen[word]; }\n"
    )
    run(f"clang++-{llvm}", "-O2", "-g", "-c", "a.cpp", "-o", "plain.o")
    run(f"clang++-{llvm}", f"-fpass-plugin={plugin(llvm)}", "-O2", "-g", "-c", "a.cpp")
    assert Path("a.o").read_bytes() == Path("plain.o").read_bytes()


@pytest.mark.parametrize("flags", ["-mllvm -tenure-passes=none", "-mllvm -tenure-passes=refcount"])
def test_passes_can_be_left_out(llvm, flags):
    command = [f"clang++-{llvm}", *PHASES, "-c"]
    assert frame_sizes(TENURE, "cc", *command, *flags.split()) == frame_sizes(*command)


@pytest.mark.parametrize(
    ("elsewhere", "shares"),
    [
        ("", True),
        ("%v = call ptr @llvm.invariant.start(i64 8, ptr @constant)", True),
        ("%v = call ptr @llvm.invariant.start(i64 8, ptr %p)", False),
        ("%v = call ptr @llvm.launder.invariant.group(ptr %p)", False),
        ("%v = load i8, ptr %p, !invariant.group !{}", False),
        ("%v = load i8, ptr %p, !invariant.load !{}", False),
        ('call void @llvm.assume(i1 true) ["separate_storage"(ptr %p, ptr @constant)]', False),
    ],
)
def test_a_function_that_is_not_read_can_keep_objects_apart(elsewhere, shares):
    text = f"""target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
@constant = global i64 0
declare void @fill(ptr)
define void @elsewhere(ptr %p) {{
  {elsewhere}
  ret void
}}
define ptr @run(ptr %memory) presplitcoroutine {{
  %a = alloca [256 x i8]
  %b = alloca [256 x i8]
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @fill(ptr captures(none) %a)
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %end [i8 0, label %middle]
middle:
  call void @fill(ptr captures(none) %a)
  call void @fill(ptr captures(none) %b)
  %second = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %second, label %end [i8 0, label %last]
last:
  call void @fill(ptr captures(none) %b)
  br label %end
end:
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  ret ptr %frame
}}
"""
    edited = run("opt-22", f"-load-pass-plugin={plugin(22)}", "-passes=tenure", "-S", stdin=text)
    assert (edited.count("alloca [256 x i8]") == 1) == shares


# ---- Models and remarks


def compile_boxes(llvm, *flags, model=BOXES / "box.yaml"):
    return [TENURE, "cc", f"clang-{llvm}", "-O2", "-mllvm", f"-tenure-model={model}", *flags]


def test_remarks_and_records_have_the_sources_lines(llvm):
    flags = ["-Rpass=tenure", "-Rpass-missed=tenure", "-fsave-optimization-record", "-c"]
    remarks = said(*compile_boxes(llvm, *flags, BOXES / "program.c"))
    assert "program.c:5:5: remark: retain erased [-Rpass=tenure]" in remarks
    assert re.search(r"program.c:26:5: remark: .*program.c:25:5\) \[-Rpass-missed=tenure", remarks)
    records = Path("program.opt.yaml").read_text()
    assert re.search(r"!Passed\nPass: +tenure\nName: +refcount\nDebugLoc: [^}]*Line: 5,", records)


def test_a_bad_model_stops_the_compiler_and_says_where(llvm):
    Path("bad.yaml").write_text("version: 2\nname: a\nformat: llvm\nfunctions: {f: retian}\n")
    for model, message in {"bad.yaml": "bad.yaml:4:16: ", "absent.yaml": "cannot read"}.items():
        done = attempt(*compile_boxes(llvm, "-c", BOXES / "program.c", model=model))
        assert done.returncode == 1 and done.stderr.count(message) == 1
        assert not Path("program.o").exists()


@pytest.mark.parametrize(
    ("specifiers", "flags"),
    [
        ("", ""),
        ("static inline", ""),
        ("static inline", "-flto=thin -fuse-ld=lld"),
        ("extern inline __attribute__((gnu_inline, always_inline))", "-g"),
    ],
)
def test_a_runtime_in_a_header_is_inlined_after_the_passes(llvm, specifiers, flags):
    shutil.copy(BOXES / "program.c", ".")
    runtime = (BOXES / "runtime.c").read_text().replace('#include "runtime.h"', "")
    runtime = re.sub(
        r"(?m)^(?=\w+ \*?box_)", f"{specifiers} ", runtime.replace("static long", "long")
    )
    Path("runtime.h").write_text(f"typedef struct box box;\n{runtime}")
    run(*compile_boxes(llvm, *flags.split(), "program.c"))
    assert run("./a.out") == "3334\n3 count operations, 0 objects left\n"
    assert not re.search(r"(call|jmp).*<box_", run("llvm-objdump-22", "-d", "a.out"))

    Path("early.yaml").write_text((BOXES / "box.yaml").read_text().replace("late", "early"))
    run(*compile_boxes(llvm, *flags.split(), "program.c", model="early.yaml"))
    assert run("./a.out") == "3334\n6003 count operations, 0 objects left\n"


# ---- Other hosts

SCRATCH = """
#include <stdlib.h>
long sum(long n) {
    long *items = malloc(n * sizeof *items), total = 0;
    for (long i = 0; i < n; i++) items[i] = i * i;
    for (long i = 0; i < n; i++) total += items[items[i] % n];
    free(items);
    return total;
}
"""


@pytest.mark.parametrize("lto", ["-flto", "-flto=thin"])
def test_no_stack_slot_is_made_before_the_linker_has_inlined(lto, llvm):
    Path("sum.c").write_text(SCRATCH)
    command = [TENURE, "cc", f"clang-{llvm}", "-O2", "-S", "-emit-llvm", "sum.c", "-o", "-"]
    assert "alloca" in run(*command) and "alloca" not in run(*command, lto)


@pytest.mark.parametrize("flag", ["-Os", "-Oz", "-fsanitize=address"])
def test_no_stack_slot_is_made_for_size_or_under_a_sanitizer(flag):
    Path("sum.c").write_text(SCRATCH)
    command = ["clang-22", "-O2", flag, "-S", "sum.c", "-o", "-"]
    assert run(TENURE, "cc", *command) == run(*command)


@pytest.mark.parametrize("lto", ["-flto", "-flto=thin"])
def test_the_linker_takes_options(lto):
    run("clang-22", "-O2", lto, "-c", BOXES / "program.c")
    run("clang-22", "-O2", "-c", BOXES / "runtime.c")
    flags = ["-O2", lto, "-fuse-ld=lld", f"-Wl,-mllvm,-tenure-model={BOXES}/box.yaml"]
    run(TENURE, "cc", "clang-22", *flags, "program.o", "runtime.o")
    assert run("./a.out") == "3334\n3 count operations, 0 objects left\n"


def test_flang():
    Path("work.f90").write_text("""subroutine work(n, total)
  integer :: n, total, i
  integer, allocatable :: squares(:)
  allocate(squares(n))
  squares = [(i * i, i = 1, n)]
  total = squares(mod(squares(n), n) + 1)
end subroutine
""")
    command = ["flang-22", "-O2", "-c", "-Rpass-missed=tenure", "-Rpass=tenure", "work.f90"]
    assert "allocation" in said(*command, f"-fpass-plugin={plugin(22)}")
    assert "allocation" in said(TENURE, "cc", *command)
