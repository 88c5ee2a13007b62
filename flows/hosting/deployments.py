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
SUFFIX = "TARDY_DEPLOYMENT_SUFFIX"
"""The environment variable that tells a run how the names of its workspace's deployments end."""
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


def bind(project: Project, workspace: Path, pool: str) -> None:
    """Tie the deployments to a workspace, whichever worker runs them; names end as its pool's."""
    suffix = pool.removeprefix(POOL)
    ours = {"TARDY_WORKSPACE": str(workspace), SUFFIX: suffix}
    for deployment in project["deployments"]:
        deployment["name"] += suffix
        work_pool = deployment["work_pool"]
        variables = work_pool.get("job_variables") or {}
        work_pool["job_variables"] = variables | {"env": ours | (variables.get("env") or {})}
        if work_pool["name"] == POOL:
            work_pool["name"] = pool


def register(project: Project, home: Path) -> None:
    """Create the deployments, whose pools must exist; their runs start in `home`."""
    write_text(yaml.safe_dump(project, sort_keys=False), home / "prefect.yaml")
    command = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True, check=False)
    if done.returncode:
        last = "\n".join((done.stderr.strip() or done.stdout).splitlines()[-5:])
        raise InputError(f"the deployments could not be registered:\n{last}")
