"""The one table of methods, which the API, the command, evaluation and the charts all read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Any

from tardy_core.errors import InputError
from tardy_core.instance import Instance
from tardy_core.options import Options

_resolved = cache(resolve_name)


@dataclass(frozen=True)
class Method:
    """A way to schedule an instance. Its code is imported when first used."""

    summary: str
    code: str
    """`module:function`, for a function from an instance and options to an answer."""
    backends: tuple[str, ...] = ("tardy",)
    learned: bool = False
    takes_required: bool = True
    takes_alternatives: bool = False

    def load(self) -> Callable[[Any, Options], Any]:
        """Import the method's function."""
        function: Callable[[Any, Options], Any] = _resolved(self.code)
        return function


_CP_SOLVERS = ("cpoptimizer", "cpsat")

METHODS = {
    "auto": Method("the exact solver", "tardy_core.search.methods:auto", takes_alternatives=True),
    "greedy": Method(
        "insert jobs by weight per unit of duration",
        "tardy_core.search.methods:greedy",
        takes_alternatives=True,
    ),
    "noisy-greedy": Method(
        "the best of greedy's pass and seven with noise",
        "tardy_core.learning.guided.noisy:noisy_greedy",
        takes_alternatives=True,
    ),
    "guided": Method(
        "the best of greedy's pass and seven that a network orders",
        "tardy_core.learning.guided.method:guided",
        learned=True,
        takes_alternatives=True,
    ),
    "edd": Method(
        "at each free moment, start the released job due first",
        "tardy_core.search.methods:edd",
        takes_required=False,
    ),
    "ilp": Method(
        "the time-indexed integer program", "tardy_core.backends.ilp:ilp", ("gurobi", "highs")
    ),
    "cp": Method(
        "one constraint model with optional intervals",
        "tardy_core.backends.cp:cp",
        _CP_SOLVERS,
        takes_alternatives=True,
    ),
    "transformer": Method(
        "a Transformer picks the tardy jobs, and a repair schedules them",
        "tardy_core.learning.methods:transformer",
        (*_CP_SOLVERS, "tardy"),
        learned=True,
    ),
    "lstm": Method(
        "an LSTM encoder-decoder picks the tardy jobs, and a repair schedules them",
        "tardy_core.learning.methods:lstm",
        (*_CP_SOLVERS, "tardy"),
        learned=True,
    ),
}

FLOWSHOP_METHODS = {
    "auto": Method("the solver", "tardy_core.flowshop.search.methods:auto"),
    "neh": Method(
        "insert jobs, the longest first, where they add least",
        "tardy_core.flowshop.search.methods:neh",
    ),
    "bayesian": Method(
        "Mockus and Kuryla's randomised rule, tuned by Bayesian optimisation",
        "tardy_core.flowshop.bayesian.method:bayesian",
        learned=True,
    ),
    "milp": Method(
        "the positional integer program", "tardy_core.flowshop.milp:milp", ("cplex", "highs")
    ),
}


def look_up(methods: Mapping[str, Method], name: str, options: Options) -> Method:
    """The method of this name, once it is known to honour the options."""
    if name not in methods:
        raise InputError(f"there is no method {name!r}; choose from {', '.join(methods)}")
    method = methods[name]
    if options.backend not in (None, *method.backends):
        choices = ", ".join(method.backends)
        raise InputError(f"{name} has no back end {options.backend!r}; choose from {choices}")
    if options.model is not None and not method.learned:
        raise InputError(f"{name} is not a learned method, so it takes no model")
    if options.initial is not None and name != "auto":
        raise InputError(f"{name} cannot start from a schedule; use the method auto")
    return method


def choose(name: str, instance: Instance, options: Options) -> Method:
    """The one-machine method of this name, once it is known to honour the instance too."""
    method = look_up(METHODS, name, options)
    if options.initial is not None and options.initial.shape != (len(instance),):
        raise InputError(f"initial needs {len(instance)} starts, one a job")
    if not method.takes_required and instance.required.any():
        raise InputError(f"{name} cannot keep required or fixed jobs on time; use the method auto")
    if not method.takes_alternatives and len(instance.alternatives):
        raise InputError(f"{name} takes one window a job; use the method auto")
    return method
