"""Keeps the code of the two pruners apart, in Numba's cache and in its linker."""

import hashlib
import inspect
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numba.core import caching, codegen, cpu, generators, types

from . import _scope
from . import _state as state


def install_names() -> None:
    """Adds an ABI tag to the name of each function that tenure may prune.

    A function from the cache brings copies of its callees, but the linker prefers any function of
    the same name that is already loaded. A caller that Numba pruned must not get one of ours so.
    Where both pruners are in use, which will prune a function is not known when it is named; its
    tag is then unique to this process.
    """
    mangle = cpu.CPUContext.mangler
    unique = f"tenure_{uuid.uuid4().hex[:12]}"

    def mangler(context: Any, *arguments: Any, abi_tags: Any = (), uid: Any = None) -> Any:
        if uid is not None and (state.in_charge() or state.pruners_used - {"numba"}):
            abi_tags = (*abi_tags, unique if "numba" in state.pruners_used else "tenure")
        return mangle(context, *arguments, abi_tags=abi_tags, uid=uid)

    cpu.CPUContext.mangler = mangler


def _fingerprint() -> str:
    """A hash of the C library, which holds the models, and of this package's code."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for path in [package / "libtenure.so", *sorted(package.rglob("*.py"))]:
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _register_generator(loaded: Any) -> None:
    """Numba cannot compile a caller of a generator from the cache, and a switch may need one."""
    context, kind = loaded.target_context, loaded.signature.return_type
    if not isinstance(kind, types.Generator):  # It is in object mode.
        return
    describe = generators.GeneratorDescriptor.from_generator_fndesc
    next_function = describe(None, loaded.fndesc, kind, context.mangler)
    context.insert_generator(kind, next_function, [loaded.library])


def install_keys() -> None:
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
        ours = ("tenure", fingerprint, state.our_name(), state.in_charge(), is_mixed)
        if state.in_charge() or is_mixed:
            cache._index_key = lambda *arguments: (*numba_key(cache, *arguments), ours)
        try:
            yield
        finally:
            vars(cache).pop("_index_key", None)

    def are_mixed(pruners: Iterable[str]) -> bool:
        in_charge = state.our_name() if state.in_charge() else "numba"
        return any(pruner != in_charge for pruner in pruners)

    def load_entry(cache: Any, *arguments: Any) -> Any:
        with _scope.compiling(cache._py_func):
            with keyed(cache, is_mixed=False):
                found = load(cache, *arguments)
            if found is None and are_mixed(state.pruners_used):
                with keyed(cache, is_mixed=True):
                    found = load(cache, *arguments)
        if hasattr(found, "fndesc") and inspect.isgeneratorfunction(cache._py_func):
            _register_generator(found)
        return found

    def save_entry(cache: Any, signature: Any, compiled: Any) -> None:
        library = getattr(compiled, "library", compiled)
        pruners = getattr(library, "_pruners", ())
        with _scope.compiling(cache._py_func), keyed(cache, are_mixed(pruners)):
            save(cache, signature, compiled)

    def pack_library(library: Any) -> Any:
        # What goes under Numba's key must be readable without tenure.
        if state.in_charge() or state.has_our_code(library):
            return (*pack(library), state.pruners(library))
        return pack(library)

    def unpack_library(cls: Any, generator: Any, packed: Any) -> Any:
        library = unpack(cls, generator, packed[:3])
        if len(packed) > 3:
            library._pruners, library._by_tenure = packed[3], True
            library._is_wanted = state.in_charge()
            state.pruners_used.update(packed[3])
        return library

    cache_class._load_overload, cache_class._save_overload = load_entry, save_entry
    library_class.serialize_using_object_code = pack_library
    library_class._unserialize = classmethod(unpack_library)
