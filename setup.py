"""Compiles each NAME.pyx in src_c/ into rankqp._core.NAME. RANKQP_SANITIZE names sanitizers."""

import os
import shutil
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKS = os.environ.get("RANKQP_SANITIZE", "")
CHECKED = "address" in CHECKS
BUILD = Path("build", CHECKS.partition(",")[0] or "release")
SANITIZERS = [f"-fsanitize={CHECKS}", "-fno-sanitize-recover=all", "-O1", "-g1"] if CHECKS else []
# No -march=native or -ffast-math: vector.h picks the instruction set at run time.
GNU_FLAGS = ["-O3", "-g0", "-fopenmp-simd", "-fno-trapping-math"]
FLAGS = ["/std:c11"] if sys.platform == "win32" else GNU_FLAGS  # MSVC knows `restrict` only as C11

# Cython resolves a cimport by package path, so the sources are gathered into one package.
staged = BUILD / "cython" / "rankqp" / "_core"
staged.mkdir(parents=True, exist_ok=True)
sources = sorted(path for path in Path("src_c").rglob("*") if path.is_file())
for stale in set(staged.glob("*.pxd")) - {staged / path.name for path in sources}:
    stale.unlink()  # Cython would still hold the module of that name to it
for path in sources:
    shutil.copy2(path, staged)


def extension(name: str) -> Extension:
    return Extension(
        f"rankqp._core.{name}",
        [str(staged / (f"{name}.c" if name == "_cyutility" else f"{name}.pyx"))],
        include_dirs=[str(staged)],
        depends=[str(path) for path in sources if path.suffix == ".h"],
        extra_compile_args=FLAGS + SANITIZERS,
        extra_link_args=SANITIZERS,
    )


names = ["_cyutility", *(path.stem for path in sources if path.suffix == ".pyx")]
setup(
    ext_modules=cythonize(
        [extension(name) for name in names],
        include_path=[str(BUILD / "cython")],
        shared_utility_qualified_name="rankqp._core._cyutility",  # one copy of the memoryview code
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "freethreading_compatible": True,  # what threads share is read-only
        },
    ),
    options={"build": {"build_base": str(BUILD)}, "build_ext": {"parallel": os.cpu_count()}},
)
