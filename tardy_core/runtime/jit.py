"""The decorators for compiled kernels: cached on disk, and run without the GIL."""

import ast
import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import config, event, types
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.misc.appdirs import user_cache_dir

from tardy_core.errors import TardyError

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` at its first call, and keep the result in the user's cache."""
    return _compiled(function, {"_nrt": True})


def leaf(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that makes and returns no arrays, and so need not count references to them."""
    return _compiled(function, {"_nrt": False})


def inlined(function: Callable[P, R]) -> Callable[P, R]:
    """A leaf that is copied into its callers, since passing its arrays would cost more than it."""
    return _compiled(function, {"_nrt": False, "forceinline": True})


def intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`, whose callers do not pass the function's first argument."""
    return numba.extending.intrinsic(typer)


def _compiled(function: Callable[P, R], options: dict[str, Any]) -> Callable[P, R]:
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    compiled._cache = _Cache(function)
    # Left alone, Numba compiles a callee again for each constant that is passed to it.
    typed = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: typed(tuple(map(types.unliteral, args)), kws)
    return cast(Callable[P, R], compiled)


class _Cache(FunctionCache):
    """Numba's cache, made to notice changes in other files, and to load quickly."""

    def __init__(self, function: Callable[..., Any]) -> None:
        settings: Any = config
        usual, settings.CACHE_DIR = settings.CACHE_DIR, str(cache_folder(function.__module__))
        try:
            super().__init__(function)
        finally:
            settings.CACHE_DIR = usual

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Compiled code needs the runtime, but not the compiler, which is slow to import."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def cache_folder(module: str) -> Path:
    """Where this version of a module keeps what it has compiled."""
    return _cache_root() / _digest(module)


@cache
def _cache_root() -> Path:
    base = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("tardy", appauthor=False)
    with suppress(OSError):
        Path(base, "kernels").mkdir(parents=True, exist_ok=True)
    if not os.access(root := Path(base, "kernels"), os.W_OK):
        raise TardyError(f"{root} cannot be written; set NUMBA_CACHE_DIR to a folder that can")
    return root


@cache
def _digest(module: str) -> str:
    """Changes with the source of the module, and of all that it imports from its own library."""
    found, waiting = set(), {module}
    while waiting:
        found |= waiting
        waiting = {name for each in waiting for name in _read(each)[1]} - found
    return hashlib.sha256(b"".join(_read(name)[0] for name in sorted(found))).hexdigest()[:16]


@cache
def _read(module: str) -> tuple[bytes, set[str]]:
    """A module's source, and the modules of its own library that it has imported."""
    spec: Any = sys.modules[module].__spec__
    source = Path(spec.origin).read_bytes()
    end = source.find(b"\n\n\n", source.rfind(b"import "))  # The rest would only cost time.
    names = _imports(ast.parse(source[:end] if end > 0 else source), spec.parent)
    library = module.partition(".")[0]
    return source, {name for name in names if name.split(".")[0] == library and name in sys.modules}


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """What the imports outside functions and classes may name; a kernel sees no others."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = resolve_name("." * node.level + (node.module or ""), package)
        yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))
    elif not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, package)


class _FirstCompilation(event.Listener):
    """Tells the user, once, why the first run is slow."""

    told = False

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"].py_func.__module__.startswith("tardy_core"):
            self.told = True
            print(
                "Compiling Tardy's kernels; this happens once, and takes up to a minute.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, event: Any) -> None:
        """Nothing more to say."""


event.register("numba:compile", _FirstCompilation())
