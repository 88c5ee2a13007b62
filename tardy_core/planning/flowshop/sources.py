"""From any source to the flow shops that it holds."""

from tardy_core.planning.flowshop.headers import score, with_header
from tardy_core.planning.flowshop.matrices import read_matrices
from tardy_core.planning.flowshop.shop import Shop, ShopReading
from tardy_core.planning.flowshop.tables import shop_in
from tardy_core.planning.tables.grid import Grid
from tardy_core.planning.tables.sources import Source, read_content, split_text
from tardy_core.planning.tables.table import as_table


def read_shops(source: Source, reading: ShopReading | None = None) -> list[Shop]:
    """Read a file, an upload or a frame; raise `InputError` at the first thing that is unclear.

    A table is one shop. A benchmark file may hold several.
    """
    reading = reading or ShopReading()
    name, content = read_content(source, reading, score)
    if isinstance(content, str):
        if shops := read_matrices(name, content, reading):
            return shops
        content = split_text(name, content, score)
    if isinstance(content, Grid):
        content = with_header(name, content)
    return [shop_in(as_table(name, content, score), reading)]
