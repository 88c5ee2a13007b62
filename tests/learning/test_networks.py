from math import log

import numpy as np
import pytest
import torch

from tardy_core import Batch, InputError, Instance
from tardy_core.generators import FAMILIES
from tardy_core.learning.features import by_size
from tardy_core.learning.networks import build
from tardy_core.learning.settings import Architecture, Training
from tardy_core.learning.thesis.layers import Output
from tardy_core.learning.thesis.losses import instance_losses
from tardy_core.learning.thesis.prediction import predict

LSTMS = [Architecture("lstm", attention=score) for score in ("dot", "general", "concat")]
SEQUENTIAL = [*LSTMS, Architecture("transformer-decoder")]
ALL = [Architecture(), *SEQUENTIAL]


def network(architecture):
    torch.manual_seed(0)
    return build(architecture).eval()


def drawn(size, count=1):
    return FAMILIES["thesis"].generate(size, count).batch


@pytest.mark.parametrize(
    ("normalisation", "factor"), [("mrsp", 4 + 9), ("sp", 9), ("mspmd", 9), ("md", 7)]
)
def test_the_four_normalisations(normalisation, factor):
    batch = Batch.of([Instance([100, 100, 104], [4, 3, 2], [105, 106, 107])])
    (group,) = by_size(batch, Architecture(normalisation=normalisation))
    assert group.features[0] * factor == pytest.approx(np.array([[0, 4, 5], [0, 3, 6], [4, 2, 7]]))


def test_the_lstm_reads_jobs_in_order_of_due_date():
    (group,) = by_size(Batch.of([Instance([0, 0, 0], [1, 1, 1], [9, 2, 5])]), LSTMS[0])
    assert group.jobs.tolist() == [[1, 2, 0]]


@pytest.mark.parametrize("architecture", ALL)
def test_job_order_and_the_unit_and_origin_of_time_change_nothing(architecture):
    jobs, order = drawn(15)[0], np.random.default_rng(0).permutation(15)
    epoch = 1_800_000_000
    other = Instance(
        epoch + 60 * jobs.release[order], 60 * jobs.duration[order], epoch + 60 * jobs.due[order]
    )
    logit, count = predict(network(architecture), Batch.of([jobs, other]))
    assert logit[15:] == pytest.approx(logit[order], abs=1e-5)
    assert logit.std() > 1e-4
    assert count[0] == count[1]


@pytest.mark.parametrize("training", [False, True])
def test_padding_changes_nothing(training):
    transformer, features = network(Architecture()).train(training), torch.rand(2, 9, 3)
    padding = torch.arange(9) >= torch.tensor([[4], [9]])
    padded, alone = transformer(features, padding=padding), transformer(features[:1, :4])
    torch.testing.assert_close(padded.logit[:1, :4], alone.logit)
    torch.testing.assert_close(padded.tardy_count[:1], alone.tardy_count)


@pytest.mark.parametrize("architecture", ALL)
def test_a_batch_is_predicted_as_its_instances_are(architecture):
    batch = Batch.join([drawn(7, 2), drawn(0), drawn(3), drawn(7)])
    alone = [predict(network(architecture), Batch.of([each])) for each in batch]
    together = predict(network(architecture), batch)
    assert together.logit == pytest.approx(np.concatenate([p.logit for p in alone]), abs=1e-5)
    assert together.tardy_count.tolist() == [p.tardy_count[0] for p in alone]


@pytest.mark.parametrize("architecture", SEQUENTIAL)
def test_a_teacher_reveals_only_earlier_jobs(architecture):
    decoder, features, flags = network(architecture), torch.rand(1, 6, 3), torch.zeros(1, 6)
    change = decoder(features, flags).logit - decoder(features, torch.eye(6)[3:4]).logit
    assert change[0, :4].abs().max() == 0
    assert change[0, 4] != 0


@pytest.mark.parametrize("architecture", SEQUENTIAL)
def test_decoding_alone_is_being_taught_by_oneself(architecture):
    decoder, features = network(architecture), torch.rand(3, 8, 3)
    logit = decoder(features).logit
    own = logit.sigmoid() if architecture.kind == "lstm" else (logit > 0).float()
    torch.testing.assert_close(decoder(features, own).logit, logit)


@pytest.mark.parametrize("kind", ["transformer", "lstm"])
def test_either_network_takes_either_regression_target(kind):
    counts = {}
    for target in ("count", "fraction"):
        regressor = network(Architecture(kind, target=target)).regressor
        counts[target] = [regressor(torch.zeros(1, 64), size).item() for size in (10, 20)]
    assert counts == {"count": [3, 3], "fraction": [5, 10]}


@pytest.mark.parametrize("architecture", ALL)
def test_a_step_in_bf16_reaches_every_weight(architecture):
    learner, labels = network(architecture).train(), torch.rand(4, 2, 6) < 0.5
    with torch.autocast("cpu", torch.bfloat16), torch.backends.mkldnn.flags(False, allow_tf32=None):
        losses = instance_losses(learner, torch.rand(4, 6, 3), labels, Training(), 1.5)
    losses.sum().backward()
    assert all(weight.grad.isfinite().all() for weight in learner.parameters())


class Fixed:
    """Gives two jobs the probabilities 3/4 and 1/2, and counts 1.5 tardy."""

    architecture = Architecture()

    def __call__(self, features):
        return Output(torch.tensor([[log(3), 0.0]]), torch.tensor([1.5]))


def loss(labels, name="bce"):
    training = Training(loss=name, count_weight=0.1)
    return instance_losses(Fixed(), None, torch.tensor([labels]), training, class_weight=2.0).item()


def test_the_losses_by_hand():
    assert loss([[1, 0]]) == pytest.approx((-2 * log(3 / 4) - log(1 / 2)) / 2 + 0.05)
    cosines = 3 / 10**0.5, 1 / 2**0.5
    assert loss([[1, 0]], "cosine") == pytest.approx((3 - 2 * cosines[0] - cosines[1]) / 2 + 0.05)
    assert loss([[0, 1], [1, 0]]) == loss([[1, 0]]) < loss([[0, 1]])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Architecture(kind="gru"), "choose from transformer, lstm"),
        (lambda: Architecture(width=30), "multiple of 4"),
        (lambda: Training(steps=0), "steps is 0"),
        (lambda: Training(learning_rate=float("nan")), "above 0"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
