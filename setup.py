"""Lets CMake build the compiled part of the Python package. All else is in pyproject.toml."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent
BUILD = ROOT / "build"


class BuildWithCMake(build_ext):  # type: ignore[misc]
    """Uses the checkout's own build folder, so that what has been built is not built again."""

    def run(self) -> None:
        if self.editable_mode:
            raise SystemExit("In place of -e, run `tools/setup build` and set PYTHONPATH=build/python.")
        if not (BUILD / "CMakeCache.txt").exists():
            self.cmake("--preset", "release", f"-DPYTHON_INCLUDE_DIR={sysconfig.get_path('include')}")
        self.cmake("--build", BUILD, "--parallel", len(os.sched_getaffinity(0)), "--target", "couplet_python")
        target = Path(self.build_lib).resolve()
        shutil.rmtree(target / "couplet" / "_lib", ignore_errors=True)  # which may hold files of an earlier version
        self.cmake("--install", BUILD, "--component", "python", "--strip", "--prefix", target)

    @staticmethod
    def cmake(*arguments: object) -> None:
        subprocess.run(["cmake", *map(str, arguments)], cwd=ROOT, check=True)


setup(
    version=re.findall(r"project\(Couplet VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    ext_modules=[Extension("couplet._native", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithCMake},
    options={"build": {"build_base": "build/wheel"}, "bdist_wheel": {"py_limited_api": "cp39"}},
)
