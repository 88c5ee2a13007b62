"""Keeps Lightning from taking SIGTERM away from the program that trains."""

import signal

from lightning.pytorch import Callback, LightningModule, Trainer


class KeepSigterm(Callback):
    """Puts the caller's handler back. Without its own, Prefect takes a cancellation for a crash."""

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """Note the handler, before Lightning installs its own."""
        self._handler = signal.getsignal(signal.SIGTERM)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        """Restore it. Off the main thread, where that is not allowed, Lightning left it alone."""
        if signal.getsignal(signal.SIGTERM) is not self._handler:
            signal.signal(signal.SIGTERM, self._handler or signal.SIG_DFL)
