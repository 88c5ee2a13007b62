"""Atomic writes keep a file's permissions, and ask nothing that a share refuses."""

import errno
import os
import stat

import pytest

from tardy_core.system.files import replacing, write_text


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("kept", [0o600, 0o664, 0o400], ids=oct)
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, kept):
    (path := tmp_path / "plan.csv").touch()
    path.chmod(kept)
    os.utime(path, (0, 0))
    with replacing(path) as draft:
        draft.write_text("new")
        assert mode(draft) == 0o600
    assert (mode(path), path.read_text()) == (kept, "new")
    assert path.stat().st_mtime > 0


def test_a_new_file_has_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    write_text("new", tmp_path / "plan.csv")
    assert mode(tmp_path / "plan.csv") == mode(tmp_path / "usual")


def test_a_share_may_refuse_to_sync_a_folder_but_not_fail_to(tmp_path, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr("os.fsync", fsync)
    code = errno.EINVAL
    write_text("new", tmp_path / "plan.csv")
    assert (tmp_path / "plan.csv").read_text() == "new"
    code = errno.EIO
    with pytest.raises(OSError, match="Input/output"):
        write_text("newer", tmp_path / "plan.csv")
