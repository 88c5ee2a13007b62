"""The one table of methods, which the API, the command, evaluation and the charts all read."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any
from warnings import warn

from tardy_core.errors import InputError
from tardy_core.model.features import SHOP_FEATURES, Feature, refuse_unsupported
from tardy_core.model.instance import Instance
from tardy_core.model.options import Options
from tardy_core.model.own_method import answer_of
from tardy_core.model.tuned import why_unsuited
from tardy_core.system.own_code import imported, is_own

_resolved = cache(resolve_name)


@dataclass(frozen=True)
class Method:
    """A way to schedule an instance. Its code is imported when first used."""

    summary: str
    code: str
    """`module:function`, for a function from an instance and options to an answer."""
    backends: tuple[str, ...] = ("tardy",)
    learned: bool = False
    tuned: bool = False
    """It needs no model, but takes one."""
    supports: Collection[Feature] = ()
    """An instance with any other feature is refused."""

    shop_code: str | None = None
    """The same as `code`, for instances with several machines or set-ups."""
    job_shop_code: str | None = None
    """And for those with predecessors, if `shop_code` does not take them."""

    @property
    def takes_model(self) -> bool:
        """Whether `model=` may be given."""
        return self.learned or self.tuned

    def load(self, shop: bool = False, job_shop: bool = False) -> Callable[[Any, Options], Any]:
        """Import the method's function: that for a `shop` or a `job_shop`, if it is for one."""
        code = (job_shop and self.job_shop_code) or (shop and self.shop_code) or self.code
        function: Callable[[Any, Options], Any] = _resolved(code)
        return function


@dataclass(frozen=True)
class OwnMethod(Method):
    """A user's function, or class of network, which `code` names."""

    def load(self, shop: bool = False, job_shop: bool = False) -> Callable[[Any, Options], Any]:
        """A network is run as the thesis's are."""
        if self.learned:
            return partial(_resolved(_OWN_NETWORK), self.code)
        return partial(answer_of, imported(self.code), self.code)


_OWN_NETWORK = "tardy_core.learning.thesis.method:predict_and_repair"
_ONE_WINDOW = (Feature.REQUIRED, Feature.DOWNTIME)
_ANY_WINDOWS = (*_ONE_WINDOW, Feature.ALTERNATIVES)
_ANY_SHOP = (*_ANY_WINDOWS, *SHOP_FEATURES)
_CP_SOLVERS = ("cpoptimizer", "cpsat")

METHODS = {
    "auto": Method(
        "the exact solver",
        "tardy_core.single.auto:auto",
        tuned=True,
        supports=_ANY_SHOP,
        shop_code="tardy_core.shop.auto:auto",
        job_shop_code="tardy_core.jobshop.auto:auto",
    ),
    "greedy": Method(
        "insert jobs by weight per unit of duration",
        "tardy_core.single.heuristics.priority_rules:greedy",
        supports=_ANY_SHOP,
        shop_code="tardy_core.shop.auto:greedy",
        job_shop_code="tardy_core.jobshop.auto:greedy",
    ),
    "noisy-greedy": Method(
        "the best of greedy's pass and seven with noise",
        "tardy_core.learning.guided.noisy_greedy:noisy_greedy",
        supports=_ANY_WINDOWS,
    ),
    "guided": Method(
        "the best of greedy's pass and seven that a network orders",
        "tardy_core.learning.guided.method:guided",
        learned=True,
        supports=_ANY_WINDOWS,
    ),
    "edd": Method(
        "at each free moment, start the released job due first",
        "tardy_core.single.heuristics.priority_rules:edd",
    ),
    "ilp": Method(
        "the time-indexed integer program",
        "tardy_core.backends.milp.time_indexed:ilp",
        ("gurobi", "highs"),
        supports=_ONE_WINDOW,
    ),
    "cp": Method(
        "one constraint model with optional intervals",
        "tardy_core.backends.cp.method:cp",
        _CP_SOLVERS,
        supports=_ANY_SHOP,
        shop_code="tardy_core.backends.cp.method:cp_shop",
    ),
    "transformer": Method(
        "a Transformer picks the tardy jobs, and a repair schedules them",
        "tardy_core.learning.thesis.method:transformer",
        (*_CP_SOLVERS, "tardy"),
        learned=True,
        supports=_ONE_WINDOW,
    ),
    "lstm": Method(
        "an LSTM encoder-decoder picks the tardy jobs, and a repair schedules them",
        "tardy_core.learning.thesis.method:lstm",
        (*_CP_SOLVERS, "tardy"),
        learned=True,
        supports=_ONE_WINDOW,
    ),
}

FLOWSHOP_METHODS = {
    "auto": Method("the solver", "tardy_core.flowshop.auto:auto"),
    "neh": Method(
        "insert jobs, the longest first, where they add least", "tardy_core.flowshop.auto:neh"
    ),
    "bayesian": Method(
        "Mockus and Kuryla's randomised rule, tuned by Bayesian optimisation",
        "tardy_core.flowshop.bayesian.method:bayesian",
        learned=True,
    ),
    "milp": Method(
        "the positional integer program", "tardy_core.flowshop.exact.milp:milp", ("cplex", "highs")
    ),
}


def method_named(name: str, methods: Mapping[str, Method] = METHODS) -> Method:
    """One of these methods; or for a name such as `module:name`, which it imports, a user's."""
    if name in methods:
        return methods[name]
    if not (methods is METHODS and is_own(name)):
        own = ", or give module:name" * (methods is METHODS)
        raise InputError(f"there is no method {name!r}; choose from {', '.join(methods)}{own}")
    if not callable(code := imported(name)):
        raise InputError(f"{name} is neither a function nor a class of network")
    if isinstance(code, type):
        return OwnMethod("a network", name, ("tardy", *_CP_SOLVERS), True, supports=_ONE_WINDOW)
    return OwnMethod("a function", name, supports=getattr(code, "supports", ()))


def look_up(methods: Mapping[str, Method], name: str, options: Options) -> Method:
    """The method of this name, once it is known to support the options."""
    method = method_named(name, methods)
    if options.backend not in (None, *method.backends):
        choices = ", ".join(method.backends)
        raise InputError(f"{name} has no back end {options.backend!r}; choose from {choices}")
    if options.model is not None and not method.takes_model:
        raise InputError(f"{name} is not a learned method, so it takes no model")
    if options.initial is not None and name != "auto":
        raise InputError(f"{name} cannot start from a schedule; use the method auto")
    return method


def choose(name: str, instance: Instance, options: Options) -> Method:
    """The one-machine method of this name, once it is known to support the instance too."""
    method = look_up(METHODS, name, options)
    if options.initial is not None and options.initial.shape != (len(instance),):
        raise InputError(f"initial needs {len(instance)} starts, one a job")
    refuse_unsupported(instance.features, method.supports, name, "use the method auto")
    if method.tuned and options.model and (reason := why_unsuited(options.model, instance)):
        warn(f"The model in {options.model} is not used: {reason}.", stacklevel=2)
    return method
