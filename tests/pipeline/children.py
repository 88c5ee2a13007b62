"""Runs in processes of their own, which can be killed. They fork from one that has the imports."""

import multiprocessing
import os
import resource
import signal
import sys
from dataclasses import replace

from tardy_core import TardyError
from tardy_core.pipeline import generate, shards
from tardy_core.pipeline.runs import run_serially, start_run
from tardy_core.warehouse import Workspace
from tests.pipeline.support import GENERATION, all_stages

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(
    [
        __name__,
        "tardy_core.learning.training",
        "validation.validate",
        "dashboards.reports",
        "torch._dynamo",
    ]
)


def start(root, **options):
    child = _context.Process(target=_run, args=(root,), kwargs=options)
    child.start()
    return child


def outcome(child):
    child.join(timeout=600)
    return child.exitcode


def journal(root):
    """What the runs in this workspace did: a line for each shard, and each validation's step."""
    return root.with_suffix(".journal").read_text().splitlines()


def _run(root, seed=0, kill_in=None, kill_publishing=None, file_bytes=None):
    generate.SHARD_JOBS, shards.COMPILED_JOBS = 300, 150
    workspace = Workspace.open(root, create=True)
    current = None

    def note(line):
        with root.with_suffix(".journal").open("a") as file:
            print(line, file=file)

    def executor(shards):
        for number, rows in run_serially(shards):
            note(f"{current} {number}")
            yield number, rows

    def report(stage, done, total):
        nonlocal current
        current = stage
        if stage == "train" and done:
            note(f"train {done}")
        if stage == kill_in and (done or total == 1):
            os.kill(os.getpid(), signal.SIGKILL)

    def publish(self, folder, name, real=Workspace.publish):
        if name.partition("-")[0] == kill_publishing:
            os.kill(os.getpid(), signal.SIGKILL)
        real(self, folder, name)

    Workspace.publish = publish
    if file_bytes:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    try:
        with start_run(workspace, "test", {"seed": seed}, executor, report) as run:
            all_stages(run, replace(GENERATION, seed=seed))
    except TardyError as error:
        note(error)
        sys.exit(1)
