"""Runs a model on the first outside solver that is installed and accepts it."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from tardy_core.errors import InputError, TardyError
from tardy_core.model.options import Options
from tardy_core.runtime.budget import Deadline


class RefusedError(TardyError):
    """A solver is not installed, or the model is past its licence or its precision."""


def run_first(
    solvers: Mapping[str, str], model: object, deadline: Deadline, options: Options
) -> tuple[str, Any]:
    """The name and outcome of the first solver to take the model; a named one has no stand-in.

    `solvers` maps names to `module:function`, so that each package is imported only when used.
    """
    if options.backend not in (None, *solvers):
        choices = ", ".join(solvers)
        raise InputError(f"there is no back end {options.backend!r}; choose from {choices}")
    refusals = []
    for name in [options.backend] if options.backend else solvers:
        try:
            return name, resolve_name(solvers[name])(model, deadline, options)
        except (ImportError, RefusedError) as error:
            refusals.append(f"{name} cannot run: {error}")
    raise RefusedError("; ".join(refusals))
