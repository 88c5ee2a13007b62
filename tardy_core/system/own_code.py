"""Imports what a user's settings name as `module:name`. Nothing that is stored may lead here."""

import re
import sys
from functools import cache
from hashlib import sha256
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from tardy_core.errors import InputError


def is_own(name: str) -> bool:
    """Whether the name has that form. This imports nothing."""
    return bool(re.fullmatch(r"\w+(\.\w+)*:\w+", name))


@cache
def imported(name: str) -> Any:
    """The named object, from an installed module or one in the current folder."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # Last, so that no file there stands in for a library.
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"{name} cannot be imported: {error}; install its module, or work in its folder"
        ) from error


def source_digest(name: str) -> tuple[str, ...]:
    """A hash of the module's file, so that what edited code made is made anew; none if not own."""
    if not is_own(name):
        return ()
    imported(name)
    file = getattr(sys.modules[name.partition(":")[0]], "__file__", None)
    return (sha256(Path(file).read_bytes()).hexdigest()[:12],) if file else ()
