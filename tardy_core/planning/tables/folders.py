"""Finds the job tables that people have dropped in a folder, and which are still being written."""

import os
import time
from collections.abc import Collection, Iterator
from pathlib import Path

import psutil

from tardy_core.planning.reading import Reading

SETTINGS = "settings.toml"
QUIET_SECONDS = 3.0
"""A file counts as finished once it has not changed for this long."""
STILL_WRITTEN = "it is still being written"

_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp")


def reading_of(folder: Path) -> Reading:
    """The reading options in the folder's settings file."""
    return Reading.load(folder / SETTINGS) if (folder / SETTINGS).exists() else Reading()


def tables_in(folder: Path, reading: Reading, skipped: Collection[Path]) -> list[Path]:
    """The files at any depth, but for hidden ones, the settings and their files, and `skipped`."""
    others = [folder / SETTINGS, *reading.files, *skipped]
    return sorted(_walk(folder, {path.resolve() for path in others}))


def _walk(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "~$")) or path.resolve() in skipped:
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path, skipped)
        elif path.is_file():
            yield path


def being_written(files: Collection[Path]) -> set[Path]:
    """Files named as a download, open for writing here, or changing while they are watched."""
    before = {file: stamp(file) for file in files}
    changed = max((times[-1] for times in before.values() if times), default=0) / 1e9
    time.sleep(min(max(changed + QUIET_SECONDS - time.time(), 0), QUIET_SECONDS))
    held = _open_for_writing() if files else set()
    return {
        file
        for file, times in before.items()
        if not times
        or times != stamp(file)
        or file.suffix.lower() in _UNFINISHED
        or os.path.realpath(file) in held
    }


def stamp(file: Path) -> tuple[int, int, int] | None:
    """Changes whenever the file does; None if it is gone."""
    try:
        stat = file.stat()
    except FileNotFoundError:
        return None
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def _open_for_writing() -> set[str]:
    """A copy that has stalled changes nothing, but still holds its file. Only Linux gives modes."""
    opened = (each.info["open_files"] or () for each in psutil.process_iter(["open_files"]))
    return {file.path for files in opened for file in files if getattr(file, "mode", "r") != "r"}
