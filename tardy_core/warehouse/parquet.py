"""One Parquet file, written whole and read with its checksums."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tardy_core.files import replacing


def write_parquet(rows: pa.Table, path: Path) -> None:
    with replacing(path) as draft:
        pq.write_table(rows, draft, compression="zstd", write_page_checksum=True)


def read_parquet(path: Path, columns: list[str] | None = None) -> pa.Table:
    """One file's rows; a damaged page raises."""
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        return file.read(columns)
