"""Builds the C library with CMake, and puts it beside the Python package."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py


class BuildLibrary(build_ext):  # type: ignore[misc]
    def get_ext_filename(self, name: str) -> str:
        return name.replace(".", "/") + ".so"

    def build_extension(self, extension: Extension) -> None:
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            source = Path(__file__).parent
            subprocess.run(["cmake", "-S", source, "-B", folder, "-DTENURE_PLUGIN=OFF"], check=True)
            jobs = f"-j{os.cpu_count()}"
            subprocess.run(["cmake", "--build", folder, "-t", "tenure_shared", jobs], check=True)
            shutil.copy(Path(folder, "libtenure.so"), target)


class BuildPython(build_py):  # type: ignore[misc]
    def run(self) -> None:
        """Python runs a `.pth` file at the top of site-packages when it starts."""
        super().run()
        self.copy_file("python/tenure.pth", str(Path(self.build_lib, "tenure.pth")))


class BuildWheel(bdist_wheel):  # type: ignore[misc]
    def get_tag(self) -> tuple[str, str, str]:
        """ctypes loads the library, so one wheel serves every Python."""
        return "py3", "none", super().get_tag()[2]


setup(
    ext_modules=[Extension("tenure.libtenure", sources=[])],
    cmdclass={"build_ext": BuildLibrary, "build_py": BuildPython, "bdist_wheel": BuildWheel},
    options={"build": {"build_base": "build/python"}},
)
