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
STAGED = BUILD / "cython" / "rankqp" / "_core"
SOURCES = sorted(path for path in Path("src_c").rglob("*") if path.is_file())
SANITIZERS = [f"-fsanitize={CHECKS}", "-fno-sanitize-recover=all", "-O1", "-g1"] if CHECKS else []
# No -march=native or -ffast-math: vector.h picks the instruction set at run time.
GNU_FLAGS = ["-O3", "-g0", "-fopenmp-simd", "-fno-trapping-math"]
FLAGS = ["/std:c11"] if sys.platform == "win32" else GNU_FLAGS  # MSVC knows `restrict` only as C11
N_JOBS = min(os.cpu_count() or 1, 32)  # a process pool on Windows takes at most 61


def stage_sources() -> None:
    """Cython resolves a cimport by package path, so the sources are gathered into one package."""
    STAGED.mkdir(parents=True, exist_ok=True)
    for stale in set(STAGED.glob("*.pxd")) - {STAGED / path.name for path in SOURCES}:
        stale.unlink()  # Cython would still hold the module of that name to it
    for path in SOURCES:
        shutil.copy2(path, STAGED)


def extension(name: str) -> Extension:
    return Extension(
        f"rankqp._core.{name}",
        [str(STAGED / (f"{name}.c" if name == "_cyutility" else f"{name}.pyx"))],
        include_dirs=[str(STAGED)],
        depends=[str(path) for path in SOURCES if path.suffix == ".h"],
        extra_compile_args=FLAGS + SANITIZERS,
        extra_link_args=SANITIZERS,
    )


if __name__ == "__main__":  # Cython's workers may import this file
    stage_sources()
    names = ["_cyutility", *(path.stem for path in SOURCES if path.suffix == ".pyx")]
    extensions = cythonize(
        [extension(name) for name in names],
        nthreads=N_JOBS,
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
    )
    setup(
        ext_modules=extensions,
        options={"build": {"build_base": str(BUILD)}, "build_ext": {"parallel": N_JOBS}},
    )
