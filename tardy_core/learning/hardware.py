"""Turns `Hardware` into the arguments of Lightning's `Trainer`, for devices that really work."""

import logging
from dataclasses import replace
from typing import Any

import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch import Trainer

from tardy_core.errors import InputError
from tardy_core.learning.settings import FORKING, Hardware

logger = logging.getLogger(__name__)


def trainer_arguments(hardware: Hardware) -> dict[str, Any]:
    """Where and in what precision to train. `auto` takes the CPU if its GPU cannot compute."""
    try:
        device = Trainer(**_placement(hardware), barebones=True).strategy.root_device
    except (MisconfigurationException, ValueError) as error:
        raise InputError(f"cannot train on {hardware}: {error}") from error
    try:
        # Torch also counts a GPU whose driver is too old, or for which it has no kernels.
        torch.ones(2, 2, device=device).matrix_power(2).cpu()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        failure = f"{device} cannot compute: {error}"
        if hardware.accelerator != "auto":
            raise InputError(f"cannot train on {hardware}: {failure}") from error
        logger.warning("training on the CPU, since %s", failure)
        return trainer_arguments(replace(hardware, accelerator="cpu"))
    bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return _placement(hardware) | {"precision": "bf16-mixed" if bf16 else "32-true"}


def _placement(hardware: Hardware) -> dict[str, Any]:
    """A training starts its own processes, on this machine, and they only fit the network.

    Left to itself, Lightning takes Slurm's or MPI's tasks for those processes. Its `ddp` runs the
    whole program again in each, where it would wait for the locks that this one holds.
    """
    several = hardware.strategy if hardware.strategy in FORKING else "ddp_spawn"
    return {
        "accelerator": hardware.accelerator,
        "devices": hardware.devices,
        "strategy": "auto" if hardware.devices == 1 else several,
        "plugins": LightningEnvironment(),
    }
