"""The secrets that keep this machine's other accounts out of a loopback server."""

import secrets
import stat
from contextlib import suppress
from pathlib import Path

from tardy_core.errors import TardyError
from tardy_core.system.files import replacing


def new_secret() -> str:
    """Text that cannot be guessed, and that needs no quoting in a link or a shell."""
    return secrets.token_hex(24)


def kept_secret(file: Path) -> str:
    """The secret in `file`. A new one takes its place unless it is this account's alone."""
    with suppress(OSError, UnicodeError):
        exposed = file.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
        if not exposed and (secret := file.read_text("ascii").strip()).isalnum():
            return secret
    secret = new_secret()
    try:
        file.unlink(missing_ok=True)  # Or the new file would take its mode.
        with replacing(file) as draft:
            draft.touch(0o600)
            draft.write_text(secret, "ascii")
    except OSError as error:
        raise TardyError(f"cannot keep a secret in {file}: {error.strerror}") from None
    return secret
