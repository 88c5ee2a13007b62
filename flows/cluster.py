"""Shards on a Dask cluster. Work and rows travel over the network; only this process writes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice

import pyarrow as pa
from distributed import wait
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect_dask import DaskTaskRunner

from tardy_core.errors import TardyError
from tardy_core.pipeline.runs import Spread, Work

CONNECT_SECONDS = 10


@task(name="shard", cache_policy=NO_CACHE, persist_result=False)
def _shard(work: Work) -> pa.Table:
    return work()


@contextmanager
def on_cluster(scheduler: str) -> Iterator[Spread]:
    """The scheduler hands a dead worker's shards to the others."""
    with DaskTaskRunner(address=scheduler, client_kwargs={"timeout": CONNECT_SECONDS}) as runner:
        try:
            runner.client.nthreads()
        except (OSError, ValueError) as error:
            raise TardyError(f"no Dask scheduler answers at {scheduler}: {error}") from error
        yield partial(_spread, runner)


def _spread(
    runner: DaskTaskRunner, shards: Iterable[tuple[int, Work]]
) -> Iterator[tuple[int, pa.Table]]:
    """Keeps two shards under way for each of the cluster's threads, and no more in memory."""
    shards, under_way = iter(shards), {}
    while True:
        room = 2 * max(1, sum(runner.client.nthreads().values())) - len(under_way)
        for number, work in islice(shards, max(room, 0)):
            future = runner.submit(_shard, {"work": work})
            under_way[future.wrapped_future] = number, future
        if not under_way:
            return
        for done in wait(list(under_way), return_when="FIRST_COMPLETED").done:
            number, future = under_way.pop(done)
            yield number, future.result()
