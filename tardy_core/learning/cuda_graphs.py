"""Replays a training step's forward and backward passes from CUDA graphs.

These networks are so small that a GPU otherwise waits for Python to launch each of their kernels.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from torch import Tensor

from tardy_core.learning.dataloader import Tensors

_STEPS_BEFORE_CAPTURE, _MOST_GRAPHS = 2, 1000
"""A shape of batch gets a graph once it has come so often, while there are fewer than these."""


class _Graph(NamedTuple):
    """It reads `batch`, and writes `loss` and the gradients."""

    graph: torch.cuda.CUDAGraph
    batch: Tensors
    loss: Tensor


class GraphedPasses:
    """Gives a batch's loss, and leaves its gradients in the parameters, which must keep them."""

    def __init__(self, loss_of: Callable[[Tensors], Tensor], parameters: Iterable[Tensor]) -> None:
        self._loss_of, self._parameters = loss_of, list(parameters)
        self._gradients = [torch.zeros_like(each) for each in self._parameters]
        for parameter, gradient in zip(self._parameters, self._gradients, strict=True):
            parameter.grad = gradient
        self._graphs: dict[object, _Graph] = {}
        self._seen: Counter[object] = Counter()
        self._pool, self._stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def __call__(self, batch: Tensors) -> Tensor:
        """The loss, detached."""
        self._seen[shape := batch.labels.shape] += 1
        if shape not in self._graphs:
            if self._seen[shape] <= _STEPS_BEFORE_CAPTURE or len(self._graphs) == _MOST_GRAPHS:
                return self._passes(batch)
            self._graphs[shape] = self._captured(batch)
        graph, own, loss = self._graphs[shape]
        for target, source in zip(own, batch, strict=True):
            target.copy_(source)
        graph.replay()
        return loss.clone()  # The graphs share their memory.

    def _captured(self, batch: Tensors) -> _Graph:
        graph, own = torch.cuda.CUDAGraph(), Tensors(*(each.clone() for each in batch))
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            if not self._graphs:
                self._passes(own)  # The libraries set a stream up when they first use it.
            graph.capture_begin(self._pool)
            loss = self._passes(own)
            graph.capture_end()
        torch.cuda.current_stream().wait_stream(self._stream)
        return _Graph(graph, own, loss)

    def _passes(self, batch: Tensors) -> Tensor:
        """Autocast may keep no weight that it has cast, as a replay would read it for ever."""
        enabled, kind = torch.is_autocast_enabled("cuda"), torch.get_autocast_dtype("cuda")
        with torch.autocast("cuda", kind, enabled, cache_enabled=False):
            loss = self._loss_of(batch)
        with torch.autocast("cuda", enabled=False):
            gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        torch._foreach_copy_(self._gradients, gradients)
        return loss.detach()
