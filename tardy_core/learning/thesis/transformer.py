"""The thesis's Transformer (section 4.3.3), and the same with the decoder that it left out."""

import torch
from torch import Tensor, nn

from tardy_core.learning.settings import Architecture
from tardy_core.learning.thesis.layers import Output, Predictor, previous


class Encoder(nn.Module):
    """Self-attention with no positions, so that the order of the jobs means nothing to it."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            _layer(nn.TransformerEncoderLayer, architecture) for _ in range(architecture.layers)
        )
        self.norm = nn.LayerNorm(architecture.width)

    def forward(self, states: Tensor, padding: Tensor | None = None) -> Tensor:
        """The encoded states; `padding` (instances, jobs) marks the places that hold no job."""
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=padding)
        encoded: Tensor = self.norm(states)
        return encoded


class Transformer(Predictor):
    """The encoder, a classifier on each job's state and a regressor on their mean."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.encoder = Encoder(architecture)

    def forward(self, features: Tensor, *, padding: Tensor | None = None) -> Output:
        """`padding` (instances, jobs) marks the places that hold no job."""
        states = self.encoder(self.embed(features), padding)
        if padding is None:
            count = self.regressor(states.mean(1), features.shape[1])
        else:
            size = (~padding).sum(1)
            total = states.masked_fill(padding[..., None], 0).sum(1)
            count = self.regressor(total / size[:, None], size)
        return Output(self.classifier(states).squeeze(-1), count)


class DecodingTransformer(Predictor):
    """The encoder, then a causal decoder that sees its decisions on the jobs due earlier."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        self.encoder = Encoder(architecture)
        self.decision = nn.Linear(1, architecture.width)
        self.decoder = _layer(nn.TransformerDecoderLayer, architecture)
        self.norm = nn.LayerNorm(architecture.width)

    def forward(self, features: Tensor, teacher: Tensor | None = None) -> Output:
        """Decide the jobs in turn, each after the true flags in `teacher` or else after its own."""
        states = self.encoder(self.embed(features))
        count = self.regressor(states.mean(1), features.shape[1])
        if teacher is not None:
            return Output(self._decode(states, teacher), count)
        logit = features.new_zeros(features.shape[:2])
        for job in range(features.shape[1]):
            logit[:, job] = self._decode(states, (logit[:, : job + 1] > 0).float())[:, job]
        return Output(logit, count)

    def _decode(self, states: Tensor, flags: Tensor) -> Tensor:
        """The logits of the first jobs, as many as there are flags; each sees the flags before."""
        known = flags.shape[1]
        inputs = states[:, :known] + self.decision(previous(flags))
        causal = torch.ones(known, known, dtype=torch.bool, device=flags.device).triu(1)
        decoded = self.decoder(inputs, states, tgt_mask=causal, tgt_is_causal=True)
        logit: Tensor = self.classifier(self.norm(decoded)).squeeze(-1)
        return logit


def _layer(kind: type[nn.Module], architecture: Architecture) -> nn.Module:
    width = architecture.width
    return kind(width, architecture.heads, 2 * width, 0.0, batch_first=True, norm_first=True)
