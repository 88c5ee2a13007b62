import json
from datetime import UTC, datetime
from decimal import Decimal
from typing import NamedTuple

import pytest

from tardy_cli.main import main

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_float=Decimal)


@pytest.fixture(autouse=True)
def present(monkeypatch):
    """The tables' dates lie ahead, on whichever day the tests are run."""

    class Frozen(datetime):
        @classmethod
        def now(cls, zone=None):
            return NOW

    monkeypatch.setattr("tardy_core.planning.jobs.datetime", Frozen)
    return NOW


@pytest.fixture
def tardy(tmp_path, monkeypatch, capsys):
    """Run a command in a scratch folder, on a table that is saved there as jobs.csv."""
    monkeypatch.chdir(tmp_path)

    def run(table, *options, command="solve"):
        (tmp_path / "jobs.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
        monkeypatch.setattr("sys.argv", ["tardy", command, "jobs.csv", *options])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, *capsys.readouterr())

    return run
