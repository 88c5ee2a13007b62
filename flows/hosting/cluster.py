"""Runs shards on a Dask cluster. Work and rows go by the network; only this process writes."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from contextvars import copy_context
from functools import partial
from itertools import islice
from operator import call

import pyarrow as pa
from distributed import Client, Future, KilledWorker, as_completed
from distributed.client import ClosedClientError
from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect_dask.client import PrefectDaskClient

from tardy_core.errors import InputError, TardyError
from tardy_core.pipeline.runs import Executor, Work

CONNECT_SECONDS = 10
"""How long to wait for the scheduler to answer."""

SHARDS_PER_THREAD = 2
"""How many shards are under way for each of the cluster's threads; no more are in memory."""


@task(cache_policy=NO_CACHE, persist_result=False)
def shard(work: Work) -> pa.Table:
    """A shard's work as a task, so that Prefect's UI shows it."""
    return work()


@contextmanager
def on_cluster(scheduler: str, as_tasks: bool) -> Iterator[Executor]:
    """An executor on the Dask scheduler at this address; it reassigns a dead worker's shards.

    With `as_tasks`, workers report each shard to the Prefect server, which they must reach.
    Losing the scheduler is a `ConnectionError`, and each use connects anew, so a retry can work.
    """
    connect = partial(PrefectDaskClient, scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    try:
        connect().close()
    except ValueError as error:
        raise InputError(f"the scheduler is {scheduler!r}; give tcp://HOST:PORT") from error
    except OSError as error:
        raise TardyError(f"no Dask scheduler answers at {scheduler}") from error
    flow = copy_context()  # In a stage's context, Prefect would send its arguments with each shard.

    def execute(shards: Iterable[tuple[int, Work]]) -> Iterator[tuple[int, pa.Table]]:
        connection.close()
        client = connection.enter_context(closing(connect()))
        submit = partial(flow.run, client.submit, shard if as_tasks else call, pure=False)
        try:
            yield from _execute(client, submit, shards)
        except (CancelledError, ClosedClientError) as error:
            raise ConnectionError(f"lost the Dask scheduler at {scheduler}: {error}") from error

    with ExitStack() as connection:
        yield execute


def _execute(
    client: Client, submit: Callable[[Work], "Future[pa.Table]"], shards: Iterable[tuple[int, Work]]
) -> Iterator[tuple[int, pa.Table]]:
    """Submit shards as the cluster has room for them, and yield their rows as they finish."""
    shards = iter(shards)
    numbers: dict[Future[pa.Table], int] = {}
    finished = as_completed(loop=client.loop)
    while True:
        room = SHARDS_PER_THREAD * max(1, sum(client.nthreads().values())) - len(numbers)
        for number, work in islice(shards, max(room, 0)):
            future = submit(work)
            numbers[future] = number
            finished.add(future)
        if not numbers:
            return
        future = next(finished)
        try:
            rows = future.result()
        except KilledWorker as error:
            raise TardyError(f"a shard killed each worker that took it: {error}") from error
        yield numbers.pop(future), rows
