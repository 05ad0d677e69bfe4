"""Makes every thread wait until Numba has loaded its extensions, if TENURE_NUMBA is set.

Numba notes that its extensions are loaded before it loads them. So while one thread looks for
tenure's entry point, a second would already be compiling without tenure. `tenure.pth` imports this
module when Python starts, because no other code of tenure's runs early enough. For that reason it
imports nothing that is not loaded by then.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _lock_loading(entrypoints: "Any") -> None:
    load_all = entrypoints.init_all

    def init_all() -> None:
        if os.environ.get("TENURE_NUMBA", "").strip() != "1":
            load_all()
            return
        from numba.core.compiler_lock import global_compiler_lock

        with global_compiler_lock:
            load_all()

    entrypoints.init_all = init_all


class _Finder:
    """Waits for the import of one module of Numba's, and then removes itself."""

    def find_spec(self, name: str, *_: object) -> "Any":
        if name != "numba.core.entrypoints":
            return None
        import importlib.util

        # Other threads may be going through the old list.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        spec: Any = importlib.util.find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_lock(module: "Any") -> None:
            execute(module)
            if module.__name__ == name:
                _lock_loading(module)

        spec.loader.exec_module = execute_and_lock
        return spec


sys.meta_path.insert(0, _Finder())
