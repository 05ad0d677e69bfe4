"""Runs commands where Swift is.

SWIFT_ROOT names a root to run `swiftc` in with chroot. Without it, `swiftc` is on the PATH.
"""

import os
import re
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from conftest import TENURE, run

ROOT = os.environ.get("SWIFT_ROOT")
# Freed memory is overwritten, so that a use after free shows.
POISON = ["MALLOC_PERTURB_=165", "GLIBC_TUNABLES=glibc.malloc.tcache_count=0"]


@contextmanager
def swift_folder():
    """Enters an empty folder, and gives the words that run a command there, with `tenure` at hand."""
    with tempfile.TemporaryDirectory(dir=ROOT and f"{ROOT}/tmp") as folder:
        os.chdir(folder)
        here = f"/tmp/{Path(folder).name}" if ROOT else folder
        for name in ("bin", "tmp"):
            os.mkdir(name)
        for path in TENURE, *re.findall(r"=> (\S*lib(?:yaml|xxhash)\S*)", run("ldd", TENURE)):
            shutil.copy(path, "bin")
        settings = [f"PATH={here}/bin:{os.environ['PATH']}", f"LD_LIBRARY_PATH={here}/bin:{here}"]
        enter = ["chroot", ROOT] if ROOT else []
        yield [*enter, "env", "-C", here, f"TMPDIR={here}/tmp", *settings, *POISON]
        assert list(Path("tmp").glob("tenure-*")) == []
