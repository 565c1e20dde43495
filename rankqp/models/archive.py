"""The model file: a zip of .npy arrays, which numpy.load also reads.

Its first member, `rankqp_format`, is the version, and `kind` names the model. The other members
are that model's fields. Changing what a field means needs a new version and a migration in `read`.
"""

import io
import math
import os
import zipfile
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

File: TypeAlias = str | os.PathLike[str] | IO[bytes]

VERSION = 3
MARKER = "rankqp_format"
ZIP_MAGIC, FIRST_NAME_AT = b"PK\x03\x04", 30
# `write` compresses nothing. This leaves room for a file that was repacked afterwards.
MOST_INFLATION, SMALL_BYTES = 100, 2**24
HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}


def write(file: File, kind: str, arrays: dict[str, Any]) -> None:
    """The same model always gives the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, value in {MARKER: VERSION, "kind": kind, **arrays}.items():
            # A bare ZipInfo has a fixed date, not the clock's.
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(value), allow_pickle=False)
    if not isinstance(file, str | os.PathLike):
        _write_all(_binary(file, "write"), packed.getvalue())
    elif os.path.exists(file) and not os.path.isfile(file):  # a pipe or a device
        Path(file).write_bytes(packed.getvalue())
    else:
        _replace(file, packed.getvalue())


def read(file: File) -> tuple[str, dict[str, Any]]:
    """The model's kind, and its fields as the current version has them."""
    if isinstance(file, str | os.PathLike):
        with Path(file).open("rb") as opened:
            return read(opened)
    head = _binary(file, "read").read(FIRST_NAME_AT + len(MARKER))
    if not (ZIP_MAGIC.startswith(head[:4]) and MARKER.encode().startswith(head[FIRST_NAME_AT:])):
        raise ValueError(f"{describe(file)} is not a rankqp model file")
    packed = head + file.read()
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            unpacked_size = sum(member.file_size for member in archive.infolist())
            if unpacked_size > max(SMALL_BYTES, MOST_INFLATION * len(packed)):
                raise ValueError(f"its {len(packed):,} bytes would inflate to {unpacked_size:,}")
            version = int(_array(archive, f"{MARKER}.npy"))
            if 1 <= version <= VERSION:
                arrays = {
                    name.removesuffix(".npy"): _array(archive, name) for name in archive.namelist()
                }
                del arrays[MARKER]
                return str(arrays.pop("kind")), _migrated(arrays, version)
    except Exception as error:  # zipfile and numpy raise a dozen types on broken bytes
        raise ValueError(f"{describe(file)} is truncated or damaged: {error}") from error
    raise ValueError(
        f"{describe(file)} has format version {version}, from a newer rankqp. This one reads up to "
        f"version {VERSION}: upgrade to open it"
    )


def describe(file: File) -> str:
    return str(file if isinstance(file, str | os.PathLike) else getattr(file, "name", "the file"))


def _migrated(arrays: dict[str, Any], version: int) -> dict[str, Any]:
    if version < 2:
        arrays |= {"provenance": np.array("{}"), "metadata": np.array("{}")}
    return arrays


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """A member is read to its end before it is parsed, since only then is its CRC checked."""
    info = archive.getinfo(name)
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed in a way that its size does not bound")
    with archive.open(info) as member:
        content = member.read(info.file_size + 1)
    stream = io.BytesIO(content)
    shape, _, dtype = HEADER_READERS[npy.read_magic(stream)](stream)
    if math.prod(shape) * max(1, dtype.itemsize) != len(content) - stream.tell():
        raise ValueError(f"{name} does not hold what its header says")
    return npy.read_array(io.BytesIO(content), allow_pickle=False)


def _binary(file: Any, method: str) -> Any:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(f"path must be a path or a binary file object, not {file!r}")
    return file


def _write_all(stream: Any, content: bytes) -> None:
    """A raw stream may take part of a write, or if it would block none."""
    while content:
        taken = stream.write(content)
        if type(taken) is not int and not isinstance(stream, io.RawIOBase):
            return  # it keeps no count
        if not taken:
            raise OSError(f"{describe(stream)} did not take the last {len(content):,} bytes")
        content = content[taken:]


def _replace(path: str | os.PathLike[str], content: bytes) -> None:
    """Write beside the target, then rename: a reader sees the old file or the new one, whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".rankqp-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)
