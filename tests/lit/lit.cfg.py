# ruff: noqa: F821 (lit defines `config` and `lit_config`)
import os
from pathlib import Path

import lit.formats

build = Path(lit_config.params.get("build", "build")).resolve()
llvm = "/usr/lib/llvm-22"

config.name = "tenure"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".ll", ".sil", ".f90", ".c", ".cpp"]
config.test_source_root = Path(__file__).parent
config.test_exec_root = build / "tests/lit"
config.environment["PATH"] = f"{build}:{llvm}/bin:{os.environ['PATH']}"
config.environment["MALLOC_PERTURB_"] = "165"

lower = """--convert-async-to-llvm --convert-linalg-to-loops --lower-affine --convert-scf-to-cf
--expand-strided-metadata --lower-affine --convert-vector-to-llvm --convert-to-llvm
--reconcile-unrealized-casts"""
libraries = f"{llvm}/lib/libmlir_c_runner_utils.so,{llvm}/lib/libmlir_async_runtime.so"
runner = f"mlir-runner -e main -entry-point-result=void -O0 -shared-libs={libraries}"
config.substitutions += [
    # No pass changes this file.
    ("%unchanged", "tenure --check %s | diff %s -"),
    # The result, which the checker has proved with nothing to say, without its CHECK lines.
    ("%optimised", "tenure --check --strip-comments %s 2>&1"),
    ("%run-mlir", f"mlir-opt {' '.join(lower.split())} | {runner}"),
    ("%plugin", str(build / "libtenure-llvm-22.so")),
    ("%examples", str(Path(__file__).parents[2] / "examples")),
]
