"""Builds the C library with CMake, and puts it beside the Python package."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildLibrary(build_ext):  # type: ignore[misc]
    def get_ext_filename(self, name: str) -> str:
        return name.replace(".", "/") + ".so"

    def build_extension(self, extension: Extension) -> None:
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            source = Path(__file__).parent
            subprocess.run(["cmake", "-S", source, "-B", folder, "-DTENURE_PLUGIN=OFF"], check=True)
            subprocess.run(["cmake", "--build", folder, "-t", "tenure_shared", "-j"], check=True)
            shutil.copy(Path(folder, "libtenure.so"), target)


setup(
    ext_modules=[Extension("tenure.libtenure", sources=[])],
    cmdclass={"build_ext": BuildLibrary},
    options={"build": {"build_base": "build/python"}},
)
