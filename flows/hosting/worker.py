"""The worker of `tardy up`. It lives in this process, and each flow run in a child of it."""

import asyncio
import signal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil
from prefect.workers.process import ProcessWorker

GRACE_SECONDS = 8
"""How long the runs get to end after each signal: SIGTERM, and then SIGKILL."""


def work_until_stopped(pool: str, signals: Iterable[int], ready: Callable[[], None]) -> None:
    """Run the pool's flow runs until a signal comes; then end them, so that they can resume."""
    try:
        asyncio.run(_work(pool, signals, ready))
    finally:
        _end_children()


async def _work(pool: str, signals: Iterable[int], ready: Callable[[], None]) -> None:
    stop = asyncio.Event()
    for number in signals:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    working = asyncio.create_task(ProcessWorker(pool).start(printer=lambda _: None))
    working.add_done_callback(lambda _: stop.set())
    ready()
    await stop.wait()
    working.cancel()
    while not working.done():  # It waits for its runs, and may have been starting one.
        await asyncio.to_thread(_end_children)
        await asyncio.wait([working], timeout=1)
    with suppress(asyncio.CancelledError):
        await working


def _end_children() -> None:
    processes = psutil.Process().children(recursive=True)
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        deadline = time.monotonic() + GRACE_SECONDS
        while (processes := list(filter(_lives, processes))) and time.monotonic() < deadline:
            time.sleep(0.1)


def _lives(process: psutil.Process) -> bool:
    """Waiting for it would take its exit status from the worker."""
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
