"""Writes a Parquet file atomically, and reads one with its checksums verified."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tardy_core.system.files import replacing
from tardy_core.warehouse.damage import damaged, expecting


def write_parquet(rows: pa.Table, path: Path) -> None:
    """Write the file whole or not at all, compressed and with checksums."""
    with replacing(path) as draft:
        pq.write_table(rows, draft, compression="zstd", write_page_checksum=True)


def read_parquet(path: Path, columns: list[str] | None = None) -> pa.Table:
    """The rows of one of a part's files, once its pages have passed their checksums."""
    try:
        with (
            expecting(path.parent, path.name),
            pq.ParquetFile(path, page_checksum_verification=True) as file,
        ):
            return file.read(columns)
    except (ValueError, NotImplementedError, OSError) as error:
        if getattr(error, "errno", None):  # The system's own errors say nothing of the contents.
            raise
        raise damaged(path.parent, path.name, f"cannot be read ({str(error).strip()})") from error
