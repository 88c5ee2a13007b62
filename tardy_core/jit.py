"""The decorator for compiled kernels: cached on disk, and run without the GIL."""

import hashlib
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import config, event, types
from numba.misc.appdirs import user_cache_dir

P = ParamSpec("P")
R = TypeVar("R")

_ROOT = Path(__file__).parent.parent
_CACHE = Path(config.CACHE_DIR or user_cache_dir("tardy", appauthor=False)) / "kernels"  # type: ignore[attr-defined]


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` at its first call, and keep the result in the user's cache.

    Numba's cache does not notice a change to a callee in another file, so each module's kernels
    are filed under a digest of all the source that it imports.
    """
    usual, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder(function.__module__))  # type: ignore[attr-defined]
    try:
        compiled: Any = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    finally:
        config.CACHE_DIR = usual  # type: ignore[attr-defined]
    # Left alone, Numba compiles a callee again for each constant that is passed to it.
    typed = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: typed(tuple(map(types.unliteral, args)), kws)
    return cast(Callable[P, R], compiled)


def cache_folder(module: str) -> Path:
    """Where this version of a module keeps what it has compiled."""
    return _CACHE / _digest(module)


@cache
def _digest(module: str) -> str:
    source = _ROOT.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    imported = re.findall(rb"^from (tardy_core\.\S+) import", source, re.MULTILINE)
    digests = "".join(_digest(name.decode()) for name in imported)
    return hashlib.sha256(source + digests.encode()).hexdigest()[:16]


class _FirstCompilation(event.Listener):
    """Tells the user, once, why the first run is slow."""

    told = False

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"].py_func.__module__.startswith("tardy_core"):
            self.told = True
            print(
                "Compiling Tardy's kernels; this happens once, and takes about a minute.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, event: Any) -> None:
        """Nothing more to say."""


event.register("numba:compile", _FirstCompilation())
