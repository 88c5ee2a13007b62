import weakref
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pytest
import torch

from tardy_core import InputError, TardyError, solve_many
from tardy_core.learning import store
from tardy_core.learning.card import CARD, read_card
from tardy_core.learning.checksums import CHECKSUMS
from tardy_core.learning.dataloader import batches
from tardy_core.learning.settings import Architecture, Hardware, Training
from tardy_core.learning.thesis.prediction import accuracy, predict, tardy_jobs
from tardy_core.learning.training import train
from tests.learning.support import CPU, TINY, examples, power_cut, run, weights


@pytest.mark.parametrize("kind", ["transformer", "lstm", "transformer-decoder"])
def test_a_network_learns_and_its_best_point_is_kept(kind, tmp_path, capfd):
    architecture = Architecture(kind, width=32, layers=1, heads=2)
    training = Training(architecture, steps=200, batch_size=32, learning_rate=0.01, validations=4)
    card = train(training, [partial(examples, 1, 1000)], examples(0), tmp_path, hardware=CPU)
    prediction = predict(store.load(tmp_path), examples(0).batch)
    assert np.mean(tardy_jobs(prediction, examples(0).batch) == examples(0).tardy) > 0.75
    assert accuracy(prediction, examples(0)).tardiness == card.best.tardiness_accuracy
    assert [point.step for point in card.curve] == [50, 100, 150, 200]
    assert card.curve[-1].validation_loss < card.curve[0].validation_loss
    options = {"backend": "tardy", "model": tmp_path}
    found = solve_many(examples(0).batch, architecture.method, **options).objective
    gaps = (found - solve_many(examples(0).batch).objective) / np.maximum(found, 1)
    assert card.best.validation_gap == pytest.approx(gaps.mean())
    assert (card.instances, card.largest) == (3000, 8)
    assert read_card(tmp_path) == card
    assert {path.name for path in tmp_path.iterdir()} == {CARD, CHECKSUMS, store.WEIGHTS}
    assert capfd.readouterr() == ("", "")


def test_an_interrupted_training_resumes_to_the_same_weights(tmp_path):
    whole = run(tmp_path / "whole")
    with pytest.raises(OSError, match="power cut"):
        run(tmp_path / "cut", progress=power_cut)
    with pytest.raises(InputError, match="not a model's folder"):
        store.load(tmp_path / "cut")
    seen = []
    assert run(tmp_path / "cut", progress=seen.append).curve == whole.curve
    assert [point.step for point in seen] == [9, 12]
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")
    run(tmp_path / "other", replace(TINY, seed=1))
    assert weights(tmp_path / "other") != weights(tmp_path / "whole")


def test_a_finished_model_is_never_overwritten(tmp_path):
    card = run(tmp_path)
    assert run(tmp_path, progress=pytest.fail) == card
    with pytest.raises(InputError, match="other settings"):
        run(tmp_path, replace(TINY, seed=1))


def test_a_child_starts_from_its_parents_weights(tmp_path):
    run(tmp_path / "parent")
    barely = replace(TINY, learning_rate=1e-9, seed=5)
    assert run(tmp_path / "child", barely, start_from=tmp_path / "parent").start_from
    parent, child = (store.load(tmp_path / name).state_dict() for name in ("parent", "child"))
    torch.testing.assert_close(child, parent)
    with pytest.raises(InputError, match="width=16"):
        run(tmp_path / "unlike", Training(), start_from=tmp_path / "parent")


def test_a_time_budget_ends_with_a_usable_model(tmp_path):
    card = run(tmp_path, replace(TINY, steps=3000), max_seconds=0.01)
    assert 0 < card.steps_done < 3000
    assert store.load(tmp_path).architecture == TINY.architecture


def test_a_training_ends_once_its_patience_has_run_out(tmp_path):
    stuck = replace(TINY, steps=40, validations=20, learning_rate=1e-30, patience=3)
    assert [point.step for point in run(tmp_path, stuck).curve] == [2, 4, 6, 8]


def test_a_diverging_training_leaves_no_model(tmp_path):
    with pytest.raises(TardyError, match="lower the learning rate"):
        run(tmp_path, replace(TINY, learning_rate=1e30))
    assert not (tmp_path / "model.json").exists()


def test_an_epoch_has_each_instance_once_and_holds_one_shard():
    loaded = []

    def load(seed):
        assert all(earlier() is None for earlier in loaded)
        shard = replace(examples(seed))
        loaded.append(weakref.ref(shard))
        return shard

    epoch = islice(batches([partial(load, 1), partial(load, 2)], TINY, torch.device("cpu")), 18)
    seen = [row.numpy().tobytes() for batch in epoch for row in batch.features]
    assert len(seen) == len(set(seen)) == 240


def test_no_data_and_unknown_hardware_are_refused(tmp_path):
    with pytest.raises(InputError, match="no jobs to train on"):
        train(TINY, [], examples(0), tmp_path)
    with pytest.raises(InputError, match="abacus"):
        train(TINY, [partial(examples, 1)], examples(0), tmp_path, hardware=Hardware("abacus"))
