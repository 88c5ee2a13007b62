"""Training on the device of `simulated_gpu`, which one other process holds for all these tests."""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from typing import get_args

import pytest

from tardy_core import InputError
from tardy_core.learning import store
from tardy_core.learning.settings import Architecture, Hardware, Kind
from tests.learning import simulated_gpu
from tests.learning.support import TINY, power_cut, run, weights

AUTO = Hardware()


@pytest.fixture(scope="module")
def with_gpu():
    with ProcessPoolExecutor(1, get_context("spawn"), simulated_gpu.install) as process:
        yield lambda *call, **options: process.submit(*call, **options).result()


def test_the_device_refuses_what_a_gpu_does(with_gpu):
    with pytest.raises(RuntimeError, match="two devices"):
        with_gpu(simulated_gpu.add_to_a_host_tensor)
    with pytest.raises((RuntimeError, TypeError), match="numpy"):
        with_gpu(simulated_gpu.read_with_numpy)


@pytest.mark.parametrize("kind", get_args(Kind))
def test_each_network_trains_as_on_the_cpu_and_resumes(kind, with_gpu, tmp_path):
    training = replace(TINY, architecture=Architecture(kind, 12, 1, 2), steps=4, validations=2)
    whole = with_gpu(run, tmp_path / "whole", training, AUTO)
    with pytest.raises(OSError, match="power cut"):
        with_gpu(run, tmp_path / "cut", training, AUTO, progress=partial(power_cut, step=2))
    assert with_gpu(run, tmp_path / "cut", training, AUTO).curve == whole.curve
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")
    on_cpu = run(tmp_path / "cpu", training)
    assert (whole.device, on_cpu.device) == (simulated_gpu.NAME, "cpu")
    assert whole.curve[-1].loss == pytest.approx(on_cpu.curve[-1].loss, rel=1e-3)
    assert store.load(tmp_path / "whole").architecture == training.architecture


def test_a_gpu_that_cannot_compute_is_passed_over_unless_it_is_named(with_gpu, tmp_path):
    assert with_gpu(simulated_gpu.while_faulty, run, tmp_path / "auto", TINY, AUTO).device == "cpu"
    with pytest.raises(InputError, match="cannot compute: no kernel image"):
        with_gpu(simulated_gpu.while_faulty, run, tmp_path / "named", TINY, Hardware("gpu"))
