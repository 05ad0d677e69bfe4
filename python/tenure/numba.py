"""Puts tenure in the place of Numba's two reference-count pruners.

Numba has no public hook for this. `enable` replaces a few private attributes of `numba.core`,
after checking that they are used as this module expects.

Numba compiles each function into a library, and links a copy of that into each caller's. A
library's "pruners" name all that has decided on counts in it: "numba", or a list of tenure's passes.
"""

import functools
import hashlib
import inspect
import pkgutil
import re
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import caching, codegen, config, cpu
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import _nrt_python, rtsys

import tenure
from tenure import _numba_holders

__all__ = ["disable", "enable", "explain"]

_COUNT = re.compile(r"call void @NRT_(?:in|de)cref\(")
_BODY = re.compile(r"^define .*?^}", re.DOTALL | re.MULTILINE)

# For code that Numba has pruned in part: its pruner may remove the reference with which a caller
# keeps an argument alive.
_NOT_HELD = """
version: 2
name: numba-after-refprune
format: llvm
extends: numba
counting: {arguments: unknown}
"""

# Each private name in `numba.core`, and the names that its code must use.
_PASS_MANAGER = {"config", "LLVM_REFPRUNE_PASS", "add_refprune_pass"}
_EXPECTED = {
    "codegen.CPUCodeLibrary._optimize_final_module": {
        "_final_module",
        "remove_redundant_nrt_refct",
    },
    "codegen.CPUCodeLibrary.add_llvm_module": {"_optimize_functions", "remove_redundant_nrt_refct"},
    "codegen.CPUCodeLibrary.finalize": {"_linking_libraries", "_optimize_final_module"},
    "codegen.CPUCodeLibrary.serialize_using_object_code": {"_get_compiled_object"},
    "codegen.CPUCodeLibrary._unserialize": {"_final_module"},
    "codegen.CPUCodeLibrary._get_module_for_linking": {"_shared_module"},
    "codegen.JITCodeLibrary.get_pointer_to_function": {"is_symbol_defined"},
    "codegen.CPUCodegen._module_pass_manager": _PASS_MANAGER,
    "codegen.CPUCodegen._function_pass_manager": _PASS_MANAGER,
    "caching.Cache._index_key": {"magic_tuple"},
    "caching.Cache._load_overload": {"_index_key"},
    "caching.Cache._save_overload": {"_index_key"},
    "cpu.CPUContext.create_cfunc_wrapper": {"llvm_func_name", "llvm_cfunc_wrapper_name"},
    "cpu.CPUContext.mangler": {"default_mangler"},
    "cpu.CPUContext.cast": {"_casts"},
    "lowering.BaseLower.create_cpython_wrapper": {"context", "library", "fndesc"},
}

_enabled = False
_pruners_used: set[str] = set()  # In this process, so far.


class _WithoutRefprune:
    """Numba's configuration, as its code generator sees it while tenure prunes."""

    LLVM_REFPRUNE_PASS = 0

    def __getattr__(self, name: str) -> Any:
        return getattr(config, name)


def _pruning_by(rewrite: Callable[[Any], Any], step: Callable[..., None], *arguments: Any) -> None:
    """Runs `step` without refprune. Numba then calls its older pruner, which is now `rewrite`."""
    saved = codegen.config, codegen.remove_redundant_nrt_refct
    codegen.config, codegen.remove_redundant_nrt_refct = _WithoutRefprune(), rewrite
    try:
        step(*arguments)
    finally:
        codegen.config, codegen.remove_redundant_nrt_refct = saved


def _passes() -> str:
    # While Numba keeps statistics, a program can see even an array that it never reads.
    return "refcount" if _nrt_python.memsys_stats_enabled() else "refcount,dead-alloc"


def _parse(text: str, like: Any) -> Any:
    module = llvm.parse_assembly(text)
    module.name = like.name
    return module


def _prune(library: Any, text: str, *more_passes: str) -> str:
    """Prunes the text of a module of `library`."""
    if not _COUNT.search(text):
        return text
    passes, models = _passes(), [_NOT_HELD] if "numba" in library._pruners else []
    new = tenure.optimize(
        text, format="llvm", passes=",".join([passes, *more_passes]), models=models
    )
    if new != text:
        library._pruners |= {passes}
        _pruners_used.add(passes)
    return new


def _uses_runtime(module: Any) -> bool:
    return any(function.name.startswith("NRT_") for function in module.functions)


def _before_inlining(library: Any, module: Any) -> Any:
    """Fewer counts let LLVM vectorise. An allocation that it inlines can then go on the stack."""
    if not _uses_runtime(module):
        return module
    text = str(module)
    new = _prune(library, text, "inline-allocators")
    return module if new == text else _parse(new, module)


def _after_inlining(library: Any) -> None:
    if not _uses_runtime(library._final_module):
        return
    text = str(library._final_module)
    pruned = _prune(library, text)
    if pruned != text:
        library._final_module = _parse(pruned, library._final_module)
    if not config.OPT:
        return
    # Callers link the code as it is now, without slots. They know more once they have inlined it,
    # and a recursive one must not inherit any.
    library._finalized = True
    library._get_module_for_linking()
    library._finalized = False
    on_stack = tenure.optimize(pruned, format="llvm", passes="temporaries")
    # With the temporaries' releases gone, other counts may go too.
    on_stack = _prune(library, on_stack, "reuse")
    if on_stack == pruned:
        return
    library._final_module = _parse(on_stack, library._final_module)
    bodies = (f for f in library._final_module.functions if not f.is_declaration)
    for body, old, new in zip(bodies, _BODY.findall(pruned), _BODY.findall(on_stack), strict=True):
        if old != new:
            _tidy(library, body)


def _tidy(library: Any, function: Any) -> None:
    """Lets LLVM take the new slots apart, and drop what is stored in them for nothing."""
    builder = library._codegen._pass_builder()
    builder.getFunctionPassManager().run(function, builder)


def _pruners(library: Any) -> frozenset[str]:
    """The pruners of a finished library."""
    if not hasattr(library, "_pruners"):
        # Numba compiled it. That matters if it has counts left, or may call back its caller.
        text = str(library._get_module_for_linking())
        matters = _COUNT.search(text) or codegen.RuntimeLinker.PREFIX in text
        library._pruners = frozenset(["numba"] if matters else [])
    return frozenset(library._pruners)


def _has_our_code(library: Any) -> bool:
    return any(pruner != "numba" for pruner in getattr(library, "_pruners", ()))


def _is_ours(library: Any) -> bool:
    """Whether tenure has pruned `library`, or is going to."""
    if library._finalized:
        return _has_our_code(library)
    # A callee of ours relies on its caller's references, so that caller must be ours too.
    return _enabled or any(map(_has_our_code, library._linking_libraries))


def _check_hooks() -> None:
    for path, names in _EXPECTED.items():
        try:
            used = inspect.unwrap(pkgutil.resolve_name(f"numba.core.{path}")).__code__.co_names
        except (AttributeError, ImportError):
            used = ()
        if not names <= set(used):
            raise RuntimeError(
                f"tenure cannot replace the pruner of Numba {numba.__version__}: "
                f"numba.core.{path} has changed. It is tested with Numba 0.68."
            )


def _install_pruner() -> None:
    library_class = codegen.CPUCodeLibrary
    add, optimise = library_class.add_llvm_module, library_class._optimize_final_module

    def add_module(library: Any, module: Any) -> None:
        if _is_ours(library):
            _pruning_by(lambda same: same, add, library, module)
        else:
            add(library, module)

    def optimise_module(library: Any) -> None:
        if not _is_ours(library):
            optimise(library)
            return
        library._pruners = frozenset().union(*map(_pruners, library._linking_libraries))
        _pruning_by(functools.partial(_before_inlining, library), optimise, library)
        _after_inlining(library)

    library_class.add_llvm_module = add_module
    library_class._optimize_final_module = optimise_module


def _install_names() -> None:
    """Adds an ABI tag to the name of each function that tenure may prune.

    A function from the cache brings copies of its callees, but the linker prefers any function of
    the same name that is already loaded. A caller that Numba pruned must not get one of ours so.
    Where both pruners are in use, which will prune a function is not known when it is named; its
    tag is then unique to this process.
    """
    mangle = cpu.CPUContext.mangler
    unique = f"tenure_{uuid.uuid4().hex[:12]}"

    def mangler(context: Any, *arguments: Any, abi_tags: Any = (), uid: Any = None) -> Any:
        if uid is not None and (_enabled or _pruners_used - {"numba"}):
            abi_tags = (*abi_tags, unique if "numba" in _pruners_used else "tenure")
        return mangle(context, *arguments, abi_tags=abi_tags, uid=uid)

    cpu.CPUContext.mangler = mangler


def _fingerprint() -> str:
    """A hash of the C library, which holds the models, and of this package's code."""
    package = Path(__file__).parent
    digest = hashlib.sha256()
    for path in [package / "libtenure.so", *sorted(package.glob("*.py"))]:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _install_cache() -> None:
    """Keeps code that tenure had a part in under keys of its own, and the rest under Numba's.

    Code is "mixed" if it has other pruners than the one now in charge. Only a process that has used
    another pruner itself looks for such code.
    """
    library_class, cache_class = codegen.CPUCodeLibrary, caching.Cache
    pack, unpack = library_class.serialize_using_object_code, library_class._unserialize.__func__
    load, save, numba_key = (
        cache_class._load_overload,
        cache_class._save_overload,
        cache_class._index_key,
    )
    fingerprint = _fingerprint()

    @contextmanager
    def keyed(cache: Any, is_mixed: bool) -> Iterator[None]:
        ours = ("tenure", fingerprint, _passes(), _enabled, is_mixed)
        with global_compiler_lock:
            if _enabled or is_mixed:
                cache._index_key = lambda *arguments: (*numba_key(cache, *arguments), ours)
            try:
                yield
            finally:
                vars(cache).pop("_index_key", None)

    def are_mixed(pruners: Iterable[str]) -> bool:
        in_charge = _passes() if _enabled else "numba"
        return any(pruner != in_charge for pruner in pruners)

    def load_entry(cache: Any, *arguments: Any) -> Any:
        with keyed(cache, is_mixed=False):
            found = load(cache, *arguments)
        if found is None and are_mixed(_pruners_used):
            with keyed(cache, is_mixed=True):
                found = load(cache, *arguments)
        return found

    def save_entry(cache: Any, signature: Any, compiled: Any) -> None:
        library = getattr(compiled, "library", compiled)
        with keyed(cache, are_mixed(getattr(library, "_pruners", ()))):
            save(cache, signature, compiled)

    def pack_library(library: Any) -> Any:
        # What goes under Numba's key must be readable without tenure.
        if _enabled or _has_our_code(library):
            return (*pack(library), _pruners(library))
        return pack(library)

    def unpack_library(cls: Any, generator: Any, state: Any) -> Any:
        library = unpack(cls, generator, state[:3])
        if len(state) > 3:
            library._pruners = state[3]
            _pruners_used.update(state[3])
        return library

    cache_class._load_overload, cache_class._save_overload = load_entry, save_entry
    library_class.serialize_using_object_code = pack_library
    library_class._unserialize = classmethod(unpack_library)


@functools.cache
def _install() -> None:
    _check_hooks()
    if rtsys._init:  # Numba has compiled something already.
        _pruners_used.add("numba")
    _install_pruner()
    _install_names()
    _install_cache()
    _numba_holders.install(_is_ours)


def enable() -> None:
    """Makes tenure prune what Numba compiles from now on. Best called before anything is."""
    global _enabled
    with global_compiler_lock:
        _install()
        _enabled = True


def disable() -> None:
    """Gives pruning back to Numba, except in functions that call one that tenure has pruned."""
    global _enabled
    with global_compiler_lock:
        _enabled = False
        _pruners_used.add("numba")


def explain(function: Any) -> list[tenure.Remark]:
    """Lists the count operations that remain in a compiled function, each with the reason.

    Lines are those of `function.inspect_llvm(signature)`. Numba's wrappers are left out.
    """
    if not getattr(function, "overloads", None):
        raise ValueError("explain needs a Numba function that has been compiled: call it first")
    found: list[tenure.Remark] = []
    for compiled in function.overloads.values():
        text = str(
            compiled.library._shared_module
            if compiled.library._disable_inspection
            else compiled.library._final_module
        )
        found += [
            remark
            for remark in tenure.remarks(text, format="llvm", passes="refcount")
            if _COUNT.search(remark.text)
            and not remark.function.startswith(("_ZN7cpython", "cfunc."))
            and not remark.function.endswith(_numba_holders.SUFFIX)
        ]
    return found
