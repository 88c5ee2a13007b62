"""The thesis's LSTM encoder-decoder (section 4.3.2), with the attention of Luong et al. (2015)."""

import torch
from torch import Tensor, nn

from tardy_core.learning.settings import Architecture, Attention
from tardy_core.learning.thesis.layers import Output, Predictor, previous

State = tuple[Tensor, Tensor]


class Luong(nn.Module):
    """Blends each of the decoder's states with the encoder's, by one of three scores."""

    def __init__(self, score: Attention, width: int) -> None:
        super().__init__()
        self.key = nn.Identity() if score == "dot" else nn.Linear(width, width, bias=False)
        self.concat = score == "concat"
        if self.concat:  # W[h; s] is the sum of a map of h and a map of s.
            self.query = nn.Linear(width, width, bias=False)
            self.energy = nn.Linear(width, 1, bias=False)
        self.blend = nn.Linear(2 * width, width)

    def forward(self, decoded: Tensor, keys: Tensor, encoded: Tensor) -> Tensor:
        """Blend each `decoded` state. `keys` is `self.key(encoded)`, which all steps share."""
        if self.concat:
            scores = self.energy((self.query(decoded)[:, :, None] + keys[:, None]).tanh())[..., 0]
        else:
            scores = decoded @ keys.mT
        context = scores.softmax(-1) @ encoded
        return torch.tanh(self.blend(torch.cat([context, decoded], -1)))


class Lstm(Predictor):
    """At each job the decoder reads the encoder's state there, and its own last probability."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        width, layers = architecture.width, architecture.layers
        self.encoder = nn.LSTM(width, width // 2, layers, batch_first=True, bidirectional=True)
        self.decoder = nn.LSTM(width + 1, width, batch_first=True)
        self.attention = Luong(architecture.attention, width)

    def forward(self, features: Tensor, teacher: Tensor | None = None) -> Output:
        """Decide the jobs in turn, each after the true flags in `teacher` or else after its own."""
        encoded, last = self.encoder(self.embed(features))
        hidden, cell = (torch.cat([each[-2], each[-1]], -1)[None] for each in last)
        count = self.regressor(hidden[0], features.shape[1])
        keys, state = self.attention.key(encoded), (hidden, cell)
        if teacher is not None:
            return Output(self._decode(encoded, previous(teacher), state, keys, encoded)[0], count)
        logits, probability = [], features.new_zeros(len(features), 1, 1)
        for job in encoded.split(1, dim=1):
            logit, state = self._decode(job, probability, state, keys, encoded)
            logits.append(logit)
            probability = logit.sigmoid()[..., None]
        return Output(torch.cat(logits, 1), count)

    def _decode(
        self, jobs: Tensor, before: Tensor, state: State, keys: Tensor, encoded: Tensor
    ) -> tuple[Tensor, State]:
        decoded, state = self.decoder(torch.cat([jobs, before.to(jobs.dtype)], -1), state)
        return self.classifier(self.attention(decoded, keys, encoded)).squeeze(-1), state
