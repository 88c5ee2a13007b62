"""PyVRP as a peer, for identical machines with set-ups: a machine is a vehicle, a job a client."""

from time import perf_counter

import numpy as np

from tardy_core import Instance, Result
from tardy_core.backends.answers import possible
from tardy_core.model.result import Answer
from tardy_core.shop.schedules import complete

PRIZE = 100
"""PyVRP adds distance to the prizes lost, so a unit of weight is worth this many mean set-ups."""


def pyvrp(instance: Instance, time_limit: float) -> Result:
    """The depot is at no distance, since the windows already allow for the way out and back."""
    from pyvrp import Client, Depot, Location, ProblemData, VehicleType, solve, stop

    began, jobs = perf_counter(), np.flatnonzero(possible(instance.windows))
    family = instance.family[jobs]
    travel = np.pad(instance.setups[np.ix_(family, family)], (1, 0))
    np.fill_diagonal(travel, 0)
    prize = np.ceil(instance.weight * PRIZE * travel.mean()).astype(int)
    columns = np.c_[instance.duration, instance.release, instance.due - instance.duration, prize]
    clients = [
        Client(place, [], [], duration, opens, closes, prize=worth, required=False)
        for place, (duration, opens, closes, worth) in enumerate(columns[jobs].tolist(), 1)
    ]
    places, fleet = [Location(0, 0) for _ in travel], [VehicleType(instance.machines)]
    data = ProblemData(places, clients, [Depot(0)], fleet, [travel], [travel])
    best = solve(data, stop.MaxRuntime(time_limit), collect_stats=False).best
    start, machine = np.zeros((2, len(instance)), np.int64)
    window = np.full(len(instance), -1)
    for vehicle, route in enumerate(best.routes() if best.is_feasible() else []):
        for visit in route.schedule():
            if visit.is_client():
                job = jobs[visit.idx]
                start[job], window[job], machine[job] = visit.start_time, job, vehicle
    return complete(instance, Answer(start, window, "pyvrp", 0, machine=machine), began)
