"""Reads which rows must follow which: by a column of predecessors, or as the steps of an order."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from tardy_core.model.precedence import CircularError, topological_order
from tardy_core.planning.reading import Reading
from tardy_core.planning.tables.columns import JOBS, free_headers
from tardy_core.planning.tables.headers import ORDER, PRODUCTION_ORDER, key
from tardy_core.planning.tables.table import Column, Table, tidy_names
from tardy_core.planning.values.selection import Selection
from tardy_core.planning.values.weights import yes_or_no

_UNORDERED = "or --column predecessor= if they may run in any order"
_NAME, _ORDER, _RANK = pl.col("name"), pl.col("order"), pl.col("rank")
_NUMBER = r"(\d+(?:\.\d+)?)(?:e0)?"
_MOST_NAMED = 10


class Steps(NamedTuple):
    """For each of the `rows` its `name`; and if it is a step, its `order` and `rank` in that.

    An order has one `final` step, and is `in_turn` if each step follows just the one before it.

    `after` has the `name` of each job that waits, and its `predecessor`'s. `headers` are those that
    say so, and `step` has each row's step under its header, if that could be part of its name.
    """

    rows: pl.DataFrame
    after: pl.DataFrame
    headers: dict[str, str]
    step: pl.Series | None


def read_steps(selection: Selection, headers: Mapping[str, str], reading: Reading) -> Steps:
    """The rows' names and precedences. Steps that share an order's name are 4711/10 and 4711/20."""
    table, names = selection.table, selection.names
    before = next(iter(_columns("predecessor", table, headers, reading)), None)
    candidates: list[Column | None] = [*_columns("step", table, headers, reading)] or [None]
    found = [(_order(selection, headers, each, reading), each) for each in candidates]
    order, step = next((each for each in found if each[0]), found[0])
    ordered = reading.columns.get("predecessor") != ""
    rows = pl.DataFrame({"name": names}).with_columns(
        order=pl.lit(None, pl.String), rank=pl.lit(0.0), final=False, in_turn=False
    )
    after = pl.DataFrame(schema={"name": pl.String, "predecessor": pl.String})
    used: dict[str, str] = {}
    suffix = (
        table.names(step.name).alias(step.name)
        if step and order in (None, headers.get("job"))
        else None
    )
    if order and suffix is not None:
        rows = rows.with_columns(name=names + "/" + suffix)
    elif not (ordered or reading.alternatives) and names.is_duplicated().any():
        rows = rows.with_columns(
            name=pl.format("{}/{}", _NAME, pl.int_range(1, pl.len() + 1).over(_NAME))
        )
    if not ordered:
        return Steps(rows, after, used, suffix)
    has_named = before is not None and before.text.count() > 0
    if order and step:
        rows = rows.with_columns(
            order=table.names(order), rank=_ranks(step, table.names(order), reading, has_named)
        )
        used = (
            {"order": order, "step": step.name}
            if order != headers.get("job")
            else {"step": step.name}
        )
    elif order and not has_named:
        table.column(order).refuse(
            ~table.names(order).is_first_distinct(),
            "an earlier row is another step of it; give --column step=NAME if its steps run in the "
            f"order of their rows, {_UNORDERED}",
        )
    if before and has_named:
        after, used = _named(before, rows, selection), used | {"predecessor": before.name}
    after = pl.concat([after, _in_turn(rows, after)]).unique(maintain_order=True)
    _refuse_cycle(after, rows, before)
    if order and step:
        rows = _with_final_steps(rows, after, step)
    return Steps(rows, after, used, suffix)


def on_last_steps(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with each order's due date, weight and requirement on its last step alone.

    That is the last that takes time. It keeps what it has, or else takes the most that a step has.
    """
    if not rows["order"].count():
        return rows.drop("final", "in_turn")
    takes_time = (pl.col("duration") > 0).any().over("name")
    last_timed = pl.coalesce(_RANK.filter("timed").max(), _RANK.max()).over("order") == _RANK
    rows = rows.with_columns(timed=takes_time).with_columns(
        last=pl.when("in_turn").then(last_timed).otherwise("final")
    )

    def of_order(name: str) -> pl.Expr:
        own = pl.coalesce(pl.col(name).filter("final").max(), pl.col(name).max()).over("order")
        return (
            pl.when(_ORDER.is_null())
            .then(name)
            .when("last")
            .then(pl.coalesce(pl.when("final").then(name), own))
            .alias(name)
        )

    required = (
        pl.when(_ORDER.is_null())
        .then("required")
        .otherwise(pl.col("required").any().over("order") & "last")
    )
    return rows.with_columns(of_order("due"), of_order("weight"), required=required).drop(
        "timed", "last", "final", "in_turn"
    )


def _order(
    selection: Selection, headers: Mapping[str, str], step: Column | None, reading: Reading
) -> str | None:
    """The header of the orders, if the rows of one differ in their step; done rows count too."""
    table = selection.table
    orders = (header for header in table.cells.columns if re.fullmatch(ORDER, key(header)))
    for header in dict.fromkeys([*filter(None, [headers.get("job")]), *orders]):
        is_routed = re.fullmatch(PRODUCTION_ORDER, key(header)) and not reading.alternatives
        # Odoo does not number an order's steps.
        told_by = step.name if step else headers.get("machine") if is_routed else None
        if told_by in (None, header):
            continue
        tables = (table, selection.closed) if step else (table,)
        pairs = pl.concat(
            pl.DataFrame(
                {"order": each.column(header).text, "step": each.column(str(told_by)).text}
            )
            for each in tables
        )
        if (
            step
            and pairs["order"].count()
            and re.fullmatch(ORDER, key(header))
            and step.text.n_unique() > 1
        ):
            own = table.column(header)
            own.refuse(
                own.text.is_null() & step.text.is_not_null(), f"a row with a {step.name} needs one"
            )
        if pairs.drop_nulls("order").unique()["order"].is_duplicated().any():
            return header
    return None


def _ranks(step: Column, order: pl.Series, reading: Reading, has_named: bool) -> pl.Series:
    """Each step's number; or its turn among the rows, if the user has said that this counts."""
    alike = step.text.str.replace_all(_NUMBER, "").drop_nulls().n_unique() <= 1  # As in "Op 10".
    number = step.text.str.extract(
        rf"^\D*{_NUMBER}\D*$" if alike else rf"^{_NUMBER}(?:[ .:-]\D*)?$"
    )
    number = number.cast(pl.Float64)
    rows = pl.DataFrame({"order": order, "step": step.text, "number": number}).with_row_index()
    shared = pl.col("number").is_null() | (pl.col("step").n_unique().over("order", "number") > 1)
    unclear = rows.select(shared & (pl.len().over("order") > 1)).to_series()
    if not unclear.any():
        return number.fill_null(0)
    if not (has_named or "step" in reading.columns):
        step.refuse(
            unclear,
            f'steps need numbers of their own; give --column "step={step.name}" if they '
            f"run in the order of their rows, {_UNORDERED}",
        )
    return rows.select(pl.col("index").min().over("order", "step").cast(pl.Float64)).to_series()


def _named(before: Column, rows: pl.DataFrame, selection: Selection) -> pl.DataFrame:
    """The predecessors that cells name: a step of the row's order, a job, or an order's last step.

    One that is left out of the plan, as a done one is, is met.
    """
    names, absent = rows["name"].implode(), pl.concat([selection.absent, selection.names]).implode()
    whole = tidy_names(before.text.str.replace(r"e0$", ""))
    listed = pl.when(whole.is_in(names) | whole.is_in(absent)).then(pl.concat_list(whole))
    parts = whole.str.replace_all(r"\s*[,;|\n]\s*", ";").str.split(";")
    flag = yes_or_no(before).is_not_null() & ~whole.str.contains(r"^\d") & ~whole.is_in(names)
    cells = rows.with_row_index().with_columns(named=listed.otherwise(parts)).filter(~flag)
    named = pl.col("named")
    plain = named.str.replace(r"^(\d+)(?:\.0+|(?i: ?FS))$", "$1")  # From pandas, or MS Project.
    cells = (
        cells.explode("named")
        .filter(named != "")
        .with_columns(named=pl.when(named.is_in(names)).then(named).otherwise(plain))
    )
    steps = rows.drop_nulls("order").unique("name", maintain_order=True)
    by_number = steps.select("order", number="rank", step="name").unique(
        ["order", "number"], keep="first"
    )
    last = (
        steps.filter(_RANK.max().over("order") == _RANK)
        .select(named="order", last="name")
        .unique("named")
    )
    cells = cells.with_columns(number=pl.col("named").cast(pl.Float64, strict=False))
    cells = cells.join(by_number, ["order", "number"], "left", maintain_order="left").join(
        last, "named", "left", maintain_order="left"
    )
    cells = cells.with_columns(
        predecessor=pl.coalesce(pl.when(named.is_in(names)).then(named), "step", "last")
    )
    earlier = _ORDER.is_not_null() & (pl.col("number") < _RANK)
    done_step = named.str.replace(r"/[^/]*$", "").is_in(selection.absent.implode())
    met = named.is_in(selection.absent.implode()) | done_step | earlier
    unknown = cells.filter(pl.col("predecessor").is_null(), ~met.fill_null(False))
    if len(unknown):
        advice = (
            f'no row is called "{unknown["named"][0]}"; name a job, or clear the cell if it is done'
        )
        table = selection.table
        for header in JOBS.fitting("job", table.cells.columns):
            if unknown["named"].is_in(table.names(header).implode()).all():
                advice = f'give --column "job={header}" if that is what it names'
        before.refuse_rows(unknown["index"], advice)
    return cells.drop_nulls("predecessor").select("name", "predecessor")


def _in_turn(rows: pl.DataFrame, named: pl.DataFrame) -> pl.DataFrame:
    """Each step follows the one before it, unless cells say how the steps of its order follow."""
    steps = rows.drop_nulls("order").unique("name", maintain_order=True)
    within = named.join(steps, "name").join(
        steps.select(predecessor="name", order="order"), ["predecessor", "order"]
    )
    steps = steps.join(within, "order", "anti").with_columns(
        turn=_RANK.rank("dense").over("order").cast(pl.Int64)
    )
    earlier = steps.select("order", turn=pl.col("turn") + 1, predecessor="name")
    return steps.join(earlier, ["order", "turn"], maintain_order="left").select(
        "name", "predecessor"
    )


def _with_final_steps(rows: pl.DataFrame, after: pl.DataFrame, step: Column) -> pl.DataFrame:
    """An order is done when its final step is, so it must have just one."""
    steps = rows.select("name", "order", "rank").unique("name")
    within = after.join(steps, "name").join(
        steps.rename({"name": "predecessor"}), ["predecessor", "order"]
    )
    odd = within.filter(
        (pl.col("rank_right") >= _RANK)
        | _NAME.is_duplicated()
        | pl.col("predecessor").is_duplicated()
    )
    rows = rows.with_columns(
        final=~_NAME.is_in(within["predecessor"].implode()),
        in_turn=~_ORDER.is_in(odd["order"].implode()),
    )
    several = pl.col("final") & (_NAME.filter("final").n_unique().over("order") > 1)
    step.refuse(
        rows.select(several).to_series(),
        "its order ends in several steps at once; add one that follows them, even of no time",
    )
    return rows


def _refuse_cycle(after: pl.DataFrame, rows: pl.DataFrame, before: Column | None) -> None:
    if before is None or before.rows is None or after.is_empty():
        return
    first = rows.with_row_index().unique("name", keep="first")
    arcs = after.select(pl.all().replace_strict(first["name"], first["index"].cast(pl.Int64)))
    try:
        topological_order(len(rows), arcs.to_numpy())
    except CircularError as error:
        told = [f"{rows['name'][row]} (row {before.rows[row]})" for row in error.jobs[:_MOST_NAMED]]
        circle = " before ".join(
            [*told, *["…"] * (len(error.jobs) > _MOST_NAMED), rows["name"][error.jobs[0]]]
        )
        named = [row for row in error.jobs if before.text[row] is not None]
        before.refuse_rows(
            pl.Series(named[:1], dtype=pl.Int64), f"these wait for each other: {circle}"
        )


def _columns(role: str, table: Table, headers: Mapping[str, str], reading: Reading) -> list[Column]:
    """The columns that could have the role, the likeliest first."""
    if role in reading.columns:
        return [table.column(headers[role]).optional()] if role in headers else []
    fitting = JOBS.fitting(role, free_headers(table, headers))
    likeliest = dict.fromkeys([*JOBS.likeliest(role, fitting), *fitting])
    return [table.column(header).optional() for header in likeliest]
