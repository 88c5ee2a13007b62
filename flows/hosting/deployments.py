"""Registers the deployments of `prefect.yaml`, as `prefect deploy --all` does."""

import subprocess
import sys
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml
from tzlocal import get_localzone_name

from flows.profiles import Profile
from tardy_core.errors import InputError
from tardy_core.system.files import write_text

POOL = "tardy"
PACKAGED = Path(str(files("flows") / "prefect.yaml"))

Project = dict[str, Any]


@dataclass(frozen=True)
class Choices:
    """What `tardy up` changes in the file's deployments."""

    cron: str | None = None
    profile: Profile | None = None
    gpu_pool: str | None = None


def read_project(file: Path, choices: Choices) -> Project:
    """The file's content, with the choices made and its cron schedules in local time."""
    try:
        project: Project = yaml.safe_load(file.read_bytes())
        for deployment in project["deployments"]:
            _adapt(deployment, choices)
    except (yaml.YAMLError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is not a list of Prefect deployments: {error}") from None
    return project


def _adapt(deployment: dict[str, Any], choices: Choices) -> None:
    deployment["work_pool"] = {"name": POOL, **deployment.get("work_pool", {})}
    if choices.gpu_pool and "training" in deployment.get("tags", ()):
        deployment["work_pool"]["name"] = choices.gpu_pool
    if deployment["name"] == "nightly":
        chosen = {"profile": choices.profile, "on_gpu_pool": bool(choices.gpu_pool)}
        parameters = {name: value for name, value in chosen.items() if value}
        deployment["parameters"] = deployment.get("parameters", {}) | parameters
        if choices.cron:
            deployment["schedules"] = [{"cron": choices.cron, "slug": "nightly"}]
    for schedule in deployment.get("schedules", ()):
        if "cron" in schedule:
            schedule.setdefault("timezone", get_localzone_name())


def register(project: Project, home: Path) -> None:
    """Create the pools that are missing, and the deployments; their runs start in `home`."""
    _create_pools({POOL, *(each["work_pool"]["name"] for each in project["deployments"])})
    write_text(yaml.safe_dump(project, sort_keys=False), home / "prefect.yaml")
    command = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True, check=False)
    if done.returncode:
        last = "\n".join((done.stderr.strip() or done.stdout).splitlines()[-5:])
        raise InputError(f"the deployments could not be registered:\n{last}")


def _create_pools(names: set[str]) -> None:
    from prefect import get_client
    from prefect.client.schemas.actions import WorkPoolCreate
    from prefect.workers.process import ProcessWorker

    template = ProcessWorker.get_default_base_job_template()
    with get_client(sync_client=True) as client:
        for name in names - {pool.name for pool in client.read_work_pools()}:
            pool = WorkPoolCreate(name=name, type=ProcessWorker.type, base_job_template=template)
            client.create_work_pool(pool)
