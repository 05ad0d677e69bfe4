"""Makes the benchmark's inputs in build/bench, once."""

import functools
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / "build/bench"
LARGE = 15_000_000
BEFORE_SPLIT = ["-std=c++20", "-O2", "-w", "-flto=thin", "-Xclang", "-fno-lto-unit"]
ASIO = ["-include", "utility", "-DASIO_HAS_CO_AWAIT", "-DASIO_HAS_STD_COROUTINE"]


def run(*command: str | Path, stdin: str = "") -> str:
    FOLDER.mkdir(parents=True, exist_ok=True)
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True, cwd=FOLDER
    ).stdout


def kept(suffix: str) -> Callable[[Callable[..., str]], Callable[..., Path]]:
    """Turns a function that makes text into one that gives the file that holds it."""

    def decorate(make: Callable[..., str]) -> Callable[..., Path]:
        @functools.wraps(make)
        def find(*arguments: object) -> Path:
            path = FOLDER / ("-".join([make.__name__, *map(str, arguments)]) + suffix)
            if not path.exists():
                text = make(*arguments)
                FOLDER.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            return path

        return find

    return decorate


def enlarged(text: str) -> str:
    """An LLVM module with further copies of its functions, other than the runtime's."""
    bodies = "".join(re.findall(r"(?ms)^define (?![^\n]*@NRT_).*?^}\n", text))
    name = re.compile(r'(?m)^(define [^@]*@"?)')
    return text + "".join(name.sub(rf"\1copy{i}.", bodies) for i in range(LARGE // len(bodies) + 1))


def emit(*flags: str | Path, stdin: str = "") -> str:
    return run("clang++-22", "-S", "-emit-llvm", "-o", "-", *flags, stdin=stdin)


def asio_examples() -> list[str]:
    return sorted(re.findall(r".*cpp17/coroutines_ts/.*\.cpp", run("dpkg", "-L", "libasio-doc")))


def asio_handler() -> str:
    files = run("dpkg", "-L", "libasio-doc").splitlines()
    return next(file for file in files if file.endswith("cpp11/http/server/request_handler.cpp"))


# ---- What compilers emit


@kept(".mlir")
def async_calls() -> str:
    module = (ROOT / "examples/calls.mlir").read_text()
    return run("mlir-opt-22", stdin=module * (LARGE // len(module)))


@kept(".fir")
def fortran() -> str:
    source = (ROOT / "tests/lit/dead-alloc/fortran.f90").read_text()
    module = source[source.index("module cases") : source.index("program main")]
    modules = "".join(module.replace("module cases", f"module cases{i}") for i in range(66))
    flags = ["-fc1", "-emit-fir", "-O2", "-x", "f95", "-ffree-form"]
    return run("flang-22", *flags, "-o", "-", "-", stdin=modules)


@kept(".ll")
def objective_c() -> str:
    flags = ["--target=arm64-apple-macos13", "-fobjc-arc", "-O2", "-Xclang", "-disable-llvm-passes"]
    raw = emit(*flags, "-x", "objective-c", ROOT / "bench/list.m")
    return enlarged(run("opt-22", "-S", "-passes=sroa,early-cse,simplifycfg", stdin=raw))


@kept(".ll")
def numba() -> str:
    program = """
import numba, numpy as np
from numba.core import codegen, config
config.LLVM_REFPRUNE_PASS, codegen.remove_redundant_nrt_refct = 0, lambda module: module
f = numba.njit(lambda a, b: np.sort(np.concatenate((a[1:], b * 2)))[len(a)] + np.median(b))
f(np.arange(3.0), np.arange(3.0))
print(f.inspect_llvm(f.signatures[0]))"""
    return enlarged(run(sys.executable, "-c", program))


@kept(".ll")
def asio() -> str:
    text = emit(*BEFORE_SPLIT, *ASIO, asio_examples()[0])
    return enlarged(re.sub(r"(?m)^\^.*\n| comdat(?= .*{$)", "", text))


@kept(".ll")
def asio_with_debug_information() -> str:
    return emit(
        *BEFORE_SPLIT, *ASIO, "-g", "-fstandalone-debug", "-fdebug-macro", asio_examples()[0]
    )


# ---- Generated


def generated(runtime: str, functions: int) -> str:
    program = f"""import sys; sys.path[:0] = ["{ROOT}/tests", "{ROOT}/tests/generated"]
import counted; print(counted.generate("{runtime}", 1, {functions}))"""
    return run(sys.executable, "-B", "-c", program)


@kept(".mlir")
def dense_async() -> str:
    return generated("async", 4000)


@kept(".ll")
def dense_objc() -> str:
    return enlarged(re.sub(r"@swift_(retain|release)\b", r"@llvm.objc.\1", generated("swift", 300)))


@kept(".mlir")
def nested_pairs(depth: int) -> str:
    count = "async.runtime.{}_ref %t {{count = 1 : i64}} : !async.token\n"
    body = (count.format("add") + "async.runtime.await %t : !async.token\n") * depth
    return (
        f"func.func @f(%t: !async.token) {{\n{body}{count.format('drop') * (depth + 1)}return\n}}\n"
    )


@kept(".ll")
def chain(suspends: int) -> str:
    body = "v = v * 31 + next(); co_yield v;" * suspends
    source = f"unsigned long next(); Generator chain(unsigned long v) {{ {body} }}"
    header = ROOT / "examples/generator.h"
    return emit(*BEFORE_SPLIT, "-include", header, "-x", "c++", "-", stdin=source)


@kept(".ll")
def temporaries(count: int) -> str:
    body = "".join(
        f"%p{i} = call ptr @malloc(i64 %n)\nstore i8 1, ptr %p{i}\n"
        f"call void @read(ptr %p{i})\ncall void @free(ptr %p{i})\n"
        for i in range(count)
    )
    return f"""target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @read(ptr readonly nocapture) nocallback
define void @f(i64 %n, i1 %again) {{
entry:
br label %loop
loop:
{body}br i1 %again, label %loop, label %end
end:
ret void
}}
"""
