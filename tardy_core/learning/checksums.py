"""The checksums of a finished model's files, against which each is read."""

import json
from hashlib import sha256
from pathlib import Path

from tardy_core.errors import InputError

CHECKSUMS = "checksums.json"


def checksums_of(contents: dict[str, bytes]) -> bytes:
    """The content of `CHECKSUMS`, for files of these names and contents."""
    digests = {name: sha256(content).hexdigest() for name, content in contents.items()}
    return json.dumps(digests, indent=2).encode() + b"\n"


def read_verified(directory: Path, name: str) -> bytes:
    """The content of a model's file. A folder from Tardy 0.1.0 has no checksums to hold it to."""
    path, checksums = Path(directory, name), Path(directory, CHECKSUMS)
    try:
        content = path.read_bytes()
        digest = sha256(content).hexdigest().encode()
        if checksums.exists() and digest not in checksums.read_bytes():
            raise InputError(f"{path} is damaged: it does not match {CHECKSUMS}; {_remedy(path)}")
    except OSError as error:
        raise InputError(f"{directory} is not a model's folder: {name}: {error.strerror}") from None
    return content


def _remedy(path: Path) -> str:
    if path.is_relative_to(Path(__file__).parent):  # The shipped weights.
        return "install Tardy again, or in a checkout restore the folder with git"
    return "restore the folder from a copy, or delete it and train the model again"
