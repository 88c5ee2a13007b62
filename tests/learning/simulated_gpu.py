"""A second device for a machine with no GPU, which Lightning finds where it looks for CUDA.

Its tensors compute on the CPU, but refuse what a GPU's do: to mix with the host's, or to be read by
NumPy. Torch cannot forget a device, so `install` is for a process of its own.
"""

from unittest.mock import patch

import torch
from lightning.fabric import accelerators
from lightning.pytorch.accelerators import CUDAAccelerator
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import (
    _DummyBackendModule,
    _setup_privateuseone_for_python_backend,
)

NAME = "simulated"
aten = torch.ops.aten
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class Backend(_DummyBackendModule):
    fault = None
    """What every operation raises, if anything."""

    def get_amp_supported_dtype(self):
        return [torch.bfloat16]


class DeviceTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, host):
        tensor = torch.Tensor._make_wrapper_subclass(
            cls,
            host.shape,
            strides=host.stride(),
            storage_offset=host.storage_offset(),
            dtype=host.dtype,
            device=f"{NAME}:0",
        )
        tensor.host = host
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        _refuse_host_tensors(operation, args, kwargs or {})
        return _on_host(operation, *args, **kwargs or {})


def _refuse_host_tensors(operation, args, kwargs):
    """As on a GPU, only a copy, a scalar or an index may be on the host."""
    if operation is aten.copy_.default:
        return
    operands = (args[0], args[2:]) if operation.overloadpacket in _INDEXING else (args, kwargs)
    for each in tree_leaves(operands):
        if isinstance(each, torch.Tensor) and each.is_cpu and each.dim():
            raise RuntimeError(f"{operation} is given tensors on two devices")


def _on_host(operation, *args, **kwargs):
    if Backend.fault:
        raise RuntimeError(Backend.fault)
    host_args, host_kwargs = tree_map_only(DeviceTensor, lambda each: each.host, (args, kwargs))
    if target := kwargs.get("device"):
        host_kwargs["device"] = torch.device("cpu")
    result = operation(*host_args, **host_kwargs)
    if target and target.type == "cpu":
        return result
    if operation._schema.is_mutable:
        return None if result is None else kwargs.get("out", args[0])
    with torch.inference_mode(False):  # A view must be of the same kind as its base.
        return tree_map_only(torch.Tensor, DeviceTensor, result)


def _lstm(*args):
    """A device's own kernel for this has no twin on the CPU, so its gradient goes by the host."""
    _refuse_host_tensors(aten.lstm.input, args, {})
    results = aten.lstm.input(*tree_map_only(torch.Tensor, torch.Tensor.cpu, args))
    return tuple(result.to(args[0].device) for result in results)


_FALLBACKS, _KERNELS = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")


def install():
    """Make the device, and make it Lightning's only GPU."""
    _setup_privateuseone_for_python_backend(NAME, Backend())
    _FALLBACKS.fallback(_on_host, "PrivateUse1")
    for key in ("PrivateUse1", "AutogradPrivateUse1"):
        _KERNELS.impl("lstm.input", _lstm, key)
    torch.autograd.set_multithreading_enabled(False)  # So that gradients add up in one order.
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    accelerators.CUDAAccelerator.is_available = staticmethod(lambda: True)
    CUDAAccelerator.is_available = staticmethod(lambda: True)
    CUDAAccelerator.parse_devices = staticmethod(lambda devices: [0])
    CUDAAccelerator.get_parallel_devices = staticmethod(lambda devices: [torch.device(NAME, 0)])
    CUDAAccelerator.setup_device = lambda self, device: None


def while_faulty(function, *args):
    """Call the function while the device is one that torch counts but cannot use."""
    with patch.object(Backend, "fault", "no kernel image is available"):
        return function(*args)


def add_to_a_host_tensor():
    torch.ones(2) + torch.ones(2, device=NAME)


def read_with_numpy():
    torch.ones(2, device=NAME).numpy()
