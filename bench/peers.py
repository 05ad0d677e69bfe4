"""Runs the natural versions of a file of Numba's jobs under NumPy alone, or compiled by Pythran."""

import ast
import hashlib
import importlib
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
from inputs import FOLDER, run

# As Numba does, it compiles for this processor.
PYTHRAN = [sys.executable, "-m", "pythran.run", "-O3", "-march=native", "-DUSE_XSIMD"]


def _source(path: Path) -> str:
    """The functions that have a plain `@njit`, without that."""
    functions = []
    for node in ast.parse(path.read_text()).body:
        if isinstance(node, ast.FunctionDef) and "njit" in map(ast.unparse, node.decorator_list):
            node.decorator_list = []
            functions.append(ast.unparse(node))
    return "\n".join(["import numpy as np", *functions])


def with_numpy(path: Path, name: str) -> Any:
    names: dict[str, Any] = {}
    exec(_source(path), names)  # noqa: S102
    return names[name]


def with_pythran(path: Path, name: str, arguments: tuple[Any, ...]) -> Any:
    """Compiles it in build/bench, once, and checks it against NumPy on the `arguments`."""
    types = (f"{each.dtype}[{','.join(':' * each.ndim)}]" for each in arguments)
    source = f"#pythran export {name}({', '.join(types)})\n{_source(path)}\n"
    module = f"pythran_{name}_{hashlib.sha1(source.encode()).hexdigest()[:8]}"
    if not (FOLDER / f"{module}.so").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        (FOLDER / f"{module}.py").write_text(source)
        os.environ["PATH"] += f":{Path(sys.executable).parent}"  # For conda's compiler.
        os.environ["CXXFLAGS"] = "-w"
        run(*PYTHRAN, f"{module}.py", "-o", f"{module}.so")
    sys.path.append(str(FOLDER))
    function = getattr(importlib.import_module(module), name)
    results = (f(*map(np.copy, arguments)) for f in (function, with_numpy(path, name)))
    for got, want in zip(*(r if isinstance(r, tuple) else (r,) for r in results), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-9, atol=1e-12, err_msg=name)
    return function
