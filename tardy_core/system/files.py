"""Writes that a kill, a power cut or a full disk leaves whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

_PRIVATE = 0o600
_NOT_FOR_FOLDERS = {errno.EACCES, errno.EPERM, errno.EBADF, errno.EINVAL, errno.ENOTSUP}
"""How Windows and some network shares say that they do not sync folders."""


def sync(path: Path) -> None:
    """Put a file's bytes on the disk, or a folder's entries where the system can."""
    is_folder = path.is_dir()
    try:
        # Windows syncs only what is open for writing.
        descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if not (is_folder and error.errno in _NOT_FOR_FOLDERS):
            raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the name `path` once it is whole.

    The draft of a file that exists is private until then, and takes that file's permissions too.
    """
    draft = path.with_name(f".draft-{uuid4().hex}")
    try:
        if path.exists():
            draft.touch(_PRIVATE)
        yield draft
        sync(draft)
        _copy_permissions(path, draft)
        draft.replace(path)
        sync(path.parent)
    finally:
        with suppress(OSError):
            draft.chmod(_PRIVATE)  # Windows deletes no read-only file.
        draft.unlink(missing_ok=True)


def write_text(text: str, path: Path) -> None:
    """Replace the file with this text, in UTF-8."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _copy_permissions(old: Path, draft: Path) -> None:
    """Copy the group, mode and access list of any `old` file; if refused, `draft` stays private."""
    with suppress(OSError):
        if (group := old.stat().st_gid) != draft.stat().st_gid:
            shutil.chown(draft, group=group)
        shutil.copystat(old, draft)
        os.utime(draft)
