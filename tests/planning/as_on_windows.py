"""Runs `tardy` once for each argument, with what Windows lacks or refuses taken away."""

import errno
import fcntl
import os
import signal
import sys
import warnings
import zoneinfo

real_open, real_fsync = os.open, os.fsync


def open_no_folder(path, *arguments, **options):
    if os.path.isdir(path):  # noqa: PTH112
        raise PermissionError(errno.EACCES, "Permission denied")
    return real_open(path, *arguments, **options)


def fsync_if_writable(descriptor):
    if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
        raise OSError(errno.EBADF, "Bad file descriptor")
    real_fsync(descriptor)


if __name__ == "__main__":
    os.open, os.fsync = open_no_folder, fsync_if_writable
    for name in ("fork", "chown", "fchmod", "getuid", "killpg", "sched_getaffinity", "O_DIRECTORY"):
        vars(os).pop(name, None)
    for name in ("SIGHUP", "SIGKILL", "SIGALRM", "SIGPIPE", "SIGUSR1", "pthread_sigmask"):
        delattr(signal, name)
    sys.modules.update(dict.fromkeys(("fcntl", "grp", "pwd", "resource", "termios")))
    zoneinfo.reset_tzpath([])
    warnings.filterwarnings("error", category=EncodingWarning, module="tardy_|flows")

    from tardy_cli.main import app

    for command in sys.argv[1:]:
        app(command.split(), standalone_mode=False)
