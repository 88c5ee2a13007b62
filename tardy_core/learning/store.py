"""Saves and loads a model's folder, as safetensors and JSON, so nothing is ever unpickled."""

from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from tardy_core.errors import InputError
from tardy_core.learning.card import CARD, SHIPPED, Card, parse_card, read_card
from tardy_core.learning.checksums import CHECKSUMS, checksums_of, read_verified
from tardy_core.learning.networks import KINDS, Network, build
from tardy_core.system.files import replacing

WEIGHTS = "weights.safetensors"
CHECKPOINT = "checkpoint.safetensors"

Weights = dict[str, Tensor]


class Checkpoint(NamedTuple):
    """All that a training needs to go on, in one file so that it is replaced as a whole."""

    card: Card
    latest: Weights
    best: Weights
    optimiser: Weights


def load(directory: Path, method: str | None = None) -> Network:
    """A finished model, on the CPU, ready to predict.

    A user's own network is imported only if `method` names it, and never on the model's word.
    """
    architecture = read_card(directory).training.architecture
    if architecture.method != method and (method or architecture.kind not in KINDS):
        wanted = f", not for {method}" if method else ", which must be named to be imported"
        raise InputError(f"{directory} holds a model for the method {architecture.method}{wanted}")
    network = build(architecture)
    path = Path(directory, WEIGHTS)
    try:
        network.load_state_dict(safetensors.torch.load(read_verified(directory, WEIGHTS)))
    except (SafetensorError, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} is not the weights that {CARD} describes: {reason}") from error
    return network.eval()


def network_for(method: str, model: Path | None) -> Network:
    """The model in this folder, or else the shipped one, read once a process."""
    if not model and method not in KINDS:
        raise InputError(f"{method} has no shipped weights; train it, and give its model")
    directory = Path(model or SHIPPED / method)
    card = directory / CARD
    return _cached(
        directory.absolute(), method, card.stat().st_mtime_ns if card.is_file() else None
    )


@lru_cache(maxsize=8)
def _cached(directory: Path, method: str, written: int | None) -> Network:
    """`written` is part of the key, so that a model trained anew in the same folder is read."""
    return load(directory, method)


def finish(directory: Path, checkpoint: Checkpoint) -> None:
    """Turn a checkpoint into a finished model. The card comes last, and marks it as whole."""
    files = {WEIGHTS: save(checkpoint.best), CARD: checkpoint.card.to_json().encode()}
    for name, content in {CHECKSUMS: checksums_of(files), **files}.items():
        _replace(directory / name, content)
    (directory / CHECKPOINT).unlink()


def save_checkpoint(directory: Path, checkpoint: Checkpoint) -> None:
    """Replace the folder's checkpoint."""
    tensors = {
        f"{section}/{name}": tensor.detach().cpu().clone().contiguous()
        for section in Checkpoint._fields[1:]
        for name, tensor in getattr(checkpoint, section).items()
    }
    card = checkpoint.card.to_json()
    metadata = {"card": card, "sha256": _digest(card, tensors)}
    _replace(directory / CHECKPOINT, save(tensors, metadata))


def load_checkpoint(directory: Path) -> Checkpoint:
    """The folder's checkpoint, held to its checksum; one from Tardy 0.1.0 has none."""
    path = directory / CHECKPOINT
    sections: dict[str, Weights] = {section: {} for section in Checkpoint._fields[1:]}
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        if "sha256" in metadata and metadata["sha256"] != _digest(metadata["card"], tensors):
            raise SafetensorError("it does not match its checksum")
        for key, tensor in tensors.items():
            section, _, name = key.partition("/")
            sections[section][name] = tensor
        return Checkpoint(parse_card(metadata["card"], path), **sections)
    except (SafetensorError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}); delete it to train afresh") from error


def _digest(card: str, tensors: Weights) -> str:
    digest = sha256(card.encode())
    for name, tensor in sorted(tensors.items()):
        array = tensor.numpy()
        digest.update(f"{name} {array.dtype} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def _replace(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
