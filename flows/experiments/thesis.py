"""The five experiments of the thesis's chapter 5."""

from dataclasses import replace
from importlib.util import find_spec
from typing import get_args

from flows.experiments.design import GREEDY, Experiment, Net, contest
from flows.experiments.scales import Scale
from tardy_core.learning.settings import Attention, Normalisation
from tardy_core.pipeline.settings import Entrant

COMMUNITY_EDITION_JOBS = 130


def sizes(scale: Scale) -> Experiment:
    nets = [scale.net(max_size) for max_size in (100, 80, 50, 25)]
    return contest("Training on larger instances", nets, scale.test())


def amounts(scale: Scale) -> Experiment:
    caps = map(scale.amount, (9_000, 20_000, 50_000))
    nets = [scale.net(100).capped(f"net-{cap}", cap) for cap in caps]
    return contest("Capping the instances of each size", nets, scale.test())


def normalisations(scale: Scale) -> Experiment:
    net = scale.net(100)
    nets = [net.shaped(f"{name}-net", normalisation=name) for name in get_args(Normalisation)]
    return contest("The four normalisations", nets, scale.test())


def time(scale: Scale) -> Experiment:
    net, limit = scale.net(100), 3 * scale.patience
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
    nets = [replace(scale.net(50), name="transformer")]
    nets += [lstm(scale, f"lstm-{score}", score) for score in get_args(Attention)]
    return contest("The Transformer, the LSTM and EDD", nets, scale.test(), Entrant("edd"))


def lstm(scale: Scale, name: str, attention: Attention = "general") -> Net:
    """The thesis's LSTM, which it trains on up to 40 jobs."""
    return scale.net(40).shaped(name, kind="lstm", layers=2, attention=attention)
