import pytest

from tardy_core.warehouse.database import open_workspace


@pytest.fixture
def workspace(tmp_path):
    return open_workspace(tmp_path / "workspace", create=True)
