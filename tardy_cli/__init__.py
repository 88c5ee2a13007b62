"""The `tardy` command, one module a subcommand."""

import atexit
import gc

# Imports make many objects and no garbage; collecting them would take a fifth of a short run.
gc.set_threshold(200_000)
atexit.register(gc.freeze)
