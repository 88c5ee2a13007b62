import pytest
import torch
from lightning.pytorch import Trainer
from torch.multiprocessing import ProcessRaisedException
from torch.nn.modules.module import register_module_forward_hook

from tardy_core import InputError, solve
from tardy_core.generators import FAMILIES
from tardy_core.learning import store
from tardy_core.learning.hardware import trainer_arguments
from tardy_core.learning.learner import Learner
from tardy_core.learning.settings import Hardware
from tardy_core.learning.threads import network_threads
from tardy_core.pipeline.runs import key
from tardy_core.pipeline.train import model_name
from tests.learning.support import TINY, power_cut, run, weights


@pytest.fixture
def during_forward():
    """Gathers what a function returns each time that a module runs."""
    hooks = []

    def gather(function):
        seen = set()
        hooks.append(register_module_forward_hook(lambda *_: seen.add(function())))
        return seen

    yield gather
    for hook in hooks:
        hook.remove()


def test_networks_take_one_thread_unless_told(during_forward, monkeypatch, tmp_path):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    torch.set_num_threads(2)
    seen = during_forward(torch.get_num_threads)
    run(tmp_path, max_seconds=1e-3)
    instance = FAMILIES["dps-weighted"].generate(30, 1).batch[0]
    solve(instance, "transformer", backend="tardy")
    solve(instance, "guided")
    assert seen == {1}
    assert torch.get_num_threads() == 2
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with network_threads():
        assert torch.get_num_threads() == 2


def test_a_step_leaves_out_cudnns_attention(during_forward, tmp_path):
    seen = during_forward(
        lambda: torch.is_grad_enabled() and torch.backends.cuda.cudnn_sdp_enabled()
    )
    run(tmp_path)
    assert seen == {False}
    assert torch.backends.cuda.cudnn_sdp_enabled()


@pytest.mark.parametrize(
    "variables",
    [
        {"SLURM_NTASKS": "8", "SLURM_JOB_NAME": "night", "SLURM_PROCID": "3"},
        {"LSB_JOBID": "1", "LSB_DJOB_RANKFILE": "none"}
        | {"JSM_NAMESPACE_LOCAL_RANK": "0", "JSM_NAMESPACE_SIZE": "8"},
    ],
)
def test_a_job_of_a_cluster_trains_alone(variables, monkeypatch, tmp_path):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert run(tmp_path).steps_done == TINY.steps


@pytest.mark.parametrize("strategy", [None, "auto", "ddp"])
def test_no_strategy_runs_the_program_again(strategy):
    trainer = Trainer(**trainer_arguments(Hardware("cpu", 2, strategy)), barebones=True)
    assert trainer.strategy._start_method == "spawn"
    with pytest.raises(InputError, match="choose from"):
        Hardware("cpu", 2, "ddp_find_unused_parameters_true")


def test_each_learner_resumes_with_moments_of_its_own(tmp_path):
    with pytest.raises(OSError, match="power cut"):
        run(tmp_path, progress=power_cut)
    checkpoint = store.load_checkpoint(tmp_path)
    state = Learner(checkpoint, None).configure_optimizers().state
    own = {tensor.data_ptr() for each in state.values() for tensor in each.values()}
    assert len(own) == len(checkpoint.optimiser)
    assert own.isdisjoint(tensor.data_ptr() for tensor in checkpoint.optimiser.values())


def test_hardware_that_changes_the_weights_changes_the_name():
    def name(*hardware):
        return model_name("sample", TINY, hardware=Hardware(*hardware))

    assert name() == name("cpu") == f"train-{key('sample', TINY, None, None)}"
    assert name("gpu", 2) == name("cuda", 2, "ddp")
    assert len({name(), name("cpu", 2), name("cpu", 3), name("gpu"), name("gpu", 2)}) == 5


@pytest.mark.slow
def test_two_devices_resume_to_the_same_weights(tmp_path):
    two = Hardware("cpu", 2, "ddp")
    whole = run(tmp_path / "whole", hardware=two)
    with pytest.raises(ProcessRaisedException):
        run(tmp_path / "cut", hardware=two, progress=power_cut)
    assert run(tmp_path / "cut", hardware=two).curve == whole.curve
    assert weights(tmp_path / "cut") == weights(tmp_path / "whole")
