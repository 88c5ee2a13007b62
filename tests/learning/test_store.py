import json
import shutil

import pytest
from safetensors import safe_open
from safetensors.torch import save_file

from tardy_core import InputError, Instance, solve
from tardy_core.learning import store
from tardy_core.learning.card import CARD, SHIPPED, read_card
from tardy_core.learning.checksums import CHECKSUMS, checksums_of
from tests.learning.support import power_cut, run, weights


def flip(path, place):
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("method", ["guided", "lstm", "transformer"])
def test_the_shipped_models_have_checksums(method):
    files = {name: (SHIPPED / method / name).read_bytes() for name in (store.WEIGHTS, CARD)}
    assert (SHIPPED / method / CHECKSUMS).read_bytes() == checksums_of(files)


@pytest.mark.parametrize("name", [CARD, store.WEIGHTS])
def test_a_model_with_a_flipped_bit_is_refused_and_the_remedy_works(name, tmp_path):
    run(folder := tmp_path / "model")
    size = (folder / name).stat().st_size
    for place in range(0, size, size // 20):
        flip(folder / name, place)
        with pytest.raises(InputError, match=f"{name} is damaged.*delete it and train"):
            solve(Instance([0], [1], [1]), "transformer", model=folder)
        flip(folder / name, place)
    flip(folder / name, -5)
    with pytest.raises(InputError, match="is damaged"):
        run(folder)
    shutil.rmtree(folder)
    assert run(folder) == read_card(folder)


def test_a_checkpoint_with_a_flipped_bit_is_refused_and_the_remedy_works(tmp_path):
    with pytest.raises(OSError, match="power cut"):
        run(tmp_path, progress=power_cut)
    path = tmp_path / store.CHECKPOINT
    size = path.stat().st_size
    for place in (0, path.read_bytes().index(b"240"), *range(size // 10, size, size // 40)):
        flip(path, place)
        with pytest.raises(InputError, match=r"is damaged.*delete it"):
            run(tmp_path)
        flip(path, place)
    path.unlink()
    assert run(tmp_path).steps_done == 12


def test_a_checkpoint_with_no_checksum_resumes(tmp_path):
    with pytest.raises(OSError, match="power cut"):
        run(tmp_path / "old", progress=power_cut)
    with safe_open(path := tmp_path / "old" / store.CHECKPOINT, "pt") as file:
        tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        card = file.metadata()["card"]
    save_file(tensors, path, {"card": card})
    run(tmp_path / "old")
    run(tmp_path / "whole")
    assert weights(tmp_path / "old") == weights(tmp_path / "whole")


def test_with_no_checksums_a_model_loads_unless_it_is_newer_or_malformed(tmp_path):
    card = run(tmp_path)
    (tmp_path / CHECKSUMS).unlink()
    assert store.load(tmp_path).architecture == card.training.architecture
    (tmp_path / store.WEIGHTS).write_bytes(b"not tensors")
    with pytest.raises(InputError, match="is not the weights"):
        store.load(tmp_path)
    for content, message in (({"format": 3}, "format is 3"), ([], "does not describe a model")):
        (tmp_path / CARD).write_text(json.dumps(content))
        with pytest.raises(InputError, match=message):
            store.load(tmp_path)
