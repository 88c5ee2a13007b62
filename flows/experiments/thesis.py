"""The five experiments of the thesis's chapter 5."""

from dataclasses import replace
from importlib.util import find_spec
from typing import get_args

from flows.experiments.design import GREEDY, Experiment, Net, contest
from flows.experiments.scales import Scale
from tardy_core.learning.settings import Attention, Normalisation
from tardy_core.pipeline.settings import Entrant

COMMUNITY_EDITION_JOBS = 130
"""The largest size that CP Optimizer's free edition is given."""


def sizes(scale: Scale) -> Experiment:
    """5.1: networks trained on instances of up to 25, 50, 80 and 100 jobs."""
    nets = [scale.net(max_size) for max_size in (100, 80, 50, 25)]
    return contest("Training on larger instances", nets, scale.test())


def amounts(scale: Scale) -> Experiment:
    """5.2: networks trained on three amounts of each size."""
    caps = map(scale.amount, (9_000, 20_000, 50_000))
    nets = [scale.net(100).capped(f"net-{cap}", cap) for cap in caps]
    return contest("Capping the instances of each size", nets, scale.test())


def normalisations(scale: Scale) -> Experiment:
    """5.3: a network for each normalisation of the features."""
    net = scale.net(100)
    nets = [net.shaped(f"{name}-net", normalisation=name) for name in get_args(Normalisation)]
    return contest("The four normalisations", nets, scale.test())


def time(scale: Scale) -> Experiment:
    """5.4: the time of a network and its repair, against the ILP and the solver."""
    net, limit = scale.net(100), 3 * scale.time_limit
    own = replace(net.entrant, time_limit=limit)
    on_cp_optimizer = replace(own, backend="cpoptimizer", max_size=COMMUNITY_EDITION_JOBS)
    entrants = (
        own,
        replace(own, backend="cpsat"),
        *([on_cp_optimizer] if find_spec("cplex") else []),
        Entrant("ilp", "highs", time_limit=limit),
        Entrant("auto", time_limit=limit),
        GREEDY,
    )
    title, per_size = "Time against the ILP", max(scale.tests // 8, 1)
    return Experiment(title, (net,), (scale.test(),), entrants, ("time", "gap"), per_size)


def networks(scale: Scale) -> Experiment:
    """5.5: the Transformer against the LSTM with each attention score, and EDD."""
    nets = [replace(scale.net(50), name="transformer")]
    nets += [lstm(scale, f"lstm-{score}", score) for score in get_args(Attention)]
    return contest("The Transformer, the LSTM and EDD", nets, scale.test(), Entrant("edd"))


def lstm(scale: Scale, name: str, attention: Attention = "general") -> Net:
    """The thesis's LSTM, which it trains on up to 40 jobs."""
    return scale.net(40).shaped(name, kind="lstm", layers=2, attention=attention)
