#!/usr/bin/env bash
# Builds rankqp another way, in build/NAME, and tests that build. CONTRIBUTING.md lists the ways.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/$1
bin=$work/venv/bin
export OPENBLAS_NUM_THREADS=1

rm -rf "$work"
"${PYTHON:-python3}" -m venv "$work/venv"
"$bin/pip" install --quiet build
"$bin/python" -m build --sdist --outdir "$work" >"$work/sdist.log"
sdist=$(echo "$work"/*.tar.gz)

case $1 in
wheel)
    "$bin/pip" install --quiet auditwheel patchelf
    "$bin/pip" wheel --quiet --no-deps --no-cache-dir --wheel-dir "$work/plain" "$sdist"
    PATH=$bin:$PATH auditwheel repair --wheel-dir "$work" "$work"/plain/*.whl
    "$bin/pip" install --quiet "$(echo "$work"/*manylinux*.whl)[test]"
    "$bin/pytest"
    ;;
clang)
    CC=clang "$bin/pip" install --quiet --no-cache-dir "$sdist[test]"
    "$bin/pytest"
    ;;
oldest)
    # The lower bounds of the dependencies, and of the frame libraries, become exact versions.
    {
        sed -n '/^dependencies/,/^]/p' pyproject.toml | grep -o '[a-z-]*>=[0-9.]*'
        grep -oE '(pandas|polars|pyarrow)>=[0-9.]*' pyproject.toml
    } | sed 's/>=/==/' >"$work/oldest.txt"
    "$bin/pip" install --quiet --requirement "$work/oldest.txt" "$sdist[test]"
    "$bin/pytest"
    ;;
free-threaded)
    # The other tests need Clarabel or polars, which have no wheels for it.
    "$bin/python" -c 'import sys; assert not sys._is_gil_enabled(), "PYTHON has a GIL"'
    "$bin/pip" install --quiet "$sdist" pytest hypothesis pandas
    "$bin/pytest" tests/test_embedding.py tests/models/test_saving.py tests/solvers/test_threads.py
    ;;
aarch64)
    # Debian's Python for Arm is unpacked, not installed. The compiler runs natively.
    root=$work/root
    mmdebstrap --variant=extract --arch=arm64 --include=python3-minimal,libpython3-dev,libstdc++6 \
        bookworm "$root"
    "$bin/pip" install --quiet --target "$work/site" --python-version 3.11 --only-binary :all: \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
        numpy scipy scikit-learn narwhals tqdm pytest hypothesis clarabel pandas
    CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" SETUPTOOLS_EXT_SUFFIX=.so \
        CFLAGS="-I$root/usr/include/python3.11 -idirafter $root/usr/include" \
        "$bin/pip" install --quiet --no-deps --no-cache-dir --target "$work/site" "$sdist"
    # Two tests start another Python, which the emulator would not follow.
    PYTHONPATH=$work/site qemu-aarch64 -L "$root" "$root/usr/bin/python3.11" -P -m pytest \
        tests/test_{pairwise,metrics}.py tests/{neural,models} tests/solvers/test_exactness.py \
        tests/estimators/test_rbf.py -k "not gp_cannot_be_imported and not importing_the_package"
    ;;
esac
