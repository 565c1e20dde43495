"""The model file: a zip of .npy arrays, which numpy.load also reads.

Its first member, `rankqp_format`, is the version, and `kind` names the model. The other members
are that model's fields. Changing what a field means needs a new version and a migration in `read`.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np

VERSION = 1
MARKER = "rankqp_format"
ZIP_MAGIC, FIRST_NAME_AT = b"PK\x03\x04", 30


def write(path: str | os.PathLike[str], kind: str, arrays: dict[str, Any]) -> None:
    """Write beside the target, then rename: a reader sees the old file or the new one, whole."""
    target = Path(path).resolve()
    draft = target.with_name(f".rankqp-{os.urandom(8).hex()}.tmp")
    members: dict[str, Any] = {MARKER: VERSION, "kind": kind, **arrays}
    try:
        with draft.open("xb") as file:
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            np.savez(file, **members)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def read(path: str | os.PathLike[str]) -> tuple[str, dict[str, Any]]:
    """The model's kind and its fields."""
    with Path(path).open("rb") as file:
        head = file.read(FIRST_NAME_AT + len(MARKER))
        if not (
            ZIP_MAGIC.startswith(head[:4]) and MARKER.encode().startswith(head[FIRST_NAME_AT:])
        ):
            raise ValueError(f"{path} is not a rankqp model file")
        file.seek(0)
        try:
            with np.load(file, allow_pickle=False) as members:
                version = int(members[MARKER])
                if 1 <= version <= VERSION:
                    arrays = {name: members[name] for name in members if name != MARKER}
                    return str(arrays.pop("kind")), arrays
        except Exception as error:  # zipfile and numpy raise a dozen types on broken bytes
            raise ValueError(f"{path} is truncated or damaged") from error
    raise ValueError(
        f"{path} has format version {version}, from a newer rankqp. This one reads up to version "
        f"{VERSION}: upgrade to open it"
    )
