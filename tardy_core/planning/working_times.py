"""Gives each machine its clock in the instance: working time, by its own calendar.

Machines never wait for each other, so their clocks need not agree. Downtime counts as working time
even outside working hours, so that it takes up room there, and no job can pause across it. The
shop's pauses do not count.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from tardy_core.arrays import Ints, merged
from tardy_core.errors import InputError
from tardy_core.model.instance import MAX_TIME
from tardy_core.planning.tables.table import Column
from tardy_core.planning.values.calendar import Calendar, WorkingTime, read_calendars
from tardy_core.planning.values.clocks import DateClock
from tardy_core.planning.values.machines import Machines, repeats
from tardy_core.planning.values.orders import Orders

_WEEK, _MOST_WAITS = 7 * 86_400, 100


@dataclass(frozen=True)
class WorkingTimes:
    """`WorkingTime`'s maps, for times that each come with their machine."""

    clocks: tuple[WorkingTime, ...] = ()
    """None without a calendar, one if all machines have the same, or else one a machine."""

    @property
    def differ(self) -> bool:
        """Whether the machines' clocks differ, so that no window can be for any machine."""
        return len(self.clocks) > 1

    def elapsed(self, moments: Ints, machine: Ints) -> Ints:
        """The instance's time at each moment."""
        return self._map(WorkingTime.elapsed, moments, machine)

    def starting(self, work: Ints, machine: Ints) -> Ints:
        """The moments at which work begins, for these times of the instance."""
        return self._map(WorkingTime.starting, work, machine)

    def ending(self, work: Ints, machine: Ints) -> Ints:
        """The moments at which work ends, for these times of the instance."""
        return self._map(WorkingTime.ending, work, machine)

    def _map(
        self, convert: Callable[[WorkingTime, Ints], Ints], times: Ints, machine: Ints
    ) -> Ints:
        if not self.differ:
            return convert(self.clocks[0], times) if self.clocks else times
        converted, order = np.empty_like(times), np.argsort(machine, kind="stable")
        present, first = np.unique(machine[order], return_index=True)
        for each, own in zip(present, np.split(order, first[1:]), strict=False):
            converted[own] = convert(self.clocks[each], times[own])
        return converted


def working_times(orders: Orders, text: str | None) -> WorkingTimes:
    """Enough of the calendars for every due date, and for all the work to follow the last."""
    clock, shop, rows = orders.clock, orders.shop, orders.rows
    calendars = _of_each_machine(text, shop.machines) if text else []
    if rows.is_empty() or not (calendars or len(shop.pauses)):
        return WorkingTimes()
    if calendars and isinstance(clock, DateClock):
        check_zone_has_rules(orders.table.source, clock)
    per, step = clock.scale.ticks.as_integer_ratio()
    stops = pl.concat([shop.downtime, shop.pauses])["start", "end"]
    columns = *stops, shop.states["ready"], *rows["release", "due", "pin", "deadline"]
    moments = np.concatenate([[orders.start], *(column.drop_nulls() for column in columns)])
    longest = 0 if shop.setups is None else int(shop.setups.max())
    work = int(rows["duration"].cast(pl.Float64).sum()) + longest * len(rows)
    seconds = [int(ticks) * step // per for ticks in (moments.min(), moments.max(), work)]
    # A job that may not pause, or that comes from a machine with other hours, may wait for a shift.
    seconds[1] += _WEEK * (
        int(rows["uninterrupted"].sum())
        + min(len(orders.after), _MOST_WAITS) * (len({*calendars}) > 1)
    )

    @cache
    def shifts(calendar: Calendar | None) -> tuple[Ints, Ints]:
        if calendar is None or not isinstance(clock, DateClock):
            return moments.min(keepdims=True), np.array(
                [min(int(moments.max()) + work + 1, MAX_TIME)]
            )
        opening, closing = calendar.periods(clock.zone, *seconds)
        return merged(opening * per // step, closing * per // step)

    periods = []
    for machine, calendar in enumerate(calendars or [None] * len(shop.machines)):
        down, paused = shop.downtime.filter(machine=machine), shop.pauses.filter(machine=machine)
        opening, closing = shifts(calendar)
        start, end = merged(np.r_[closing[:-1], paused["start"]], np.r_[opening[1:], paused["end"]])
        opening, closing = np.r_[opening[0], end], np.r_[start, closing[-1]]
        periods.append(merged(np.r_[opening, down["start"]], np.r_[closing, down["end"]]))
    if all(np.array_equal(own, periods[0]) for own in periods):
        return WorkingTimes((WorkingTime(*periods[0]),))
    first = moments.min()  # Clocks that start together stay close, which helps the search.
    return WorkingTimes(tuple(WorkingTime(*merged(*np.maximum(own, first))) for own in periods))


def check_zone_has_rules(source: str, clock: DateClock) -> None:
    """Refuse a clock on which a calendar's shifts cannot be placed."""
    if not clock.zone.has_rules:
        raise InputError(
            f"{source}: the times have differing UTC offsets, so the calendar needs "
            "the zone's name, as in --zone Europe/Berlin"
        )


def _of_each_machine(text: str, machines: Machines) -> list[Calendar | None]:
    """A machine that is given no calendar works all the time."""
    given = read_calendars(text)
    calendars = [given.pop("", None)] * len(machines)
    names = Column.of_option("the machine of --calendar", list(given))
    pairs, own = machines.each(names, len(given)), list(given.values())
    names.refuse_rows(repeats(pairs), "it is given two calendars")
    for row, machine in pairs.rows():
        calendars[machine] = own[row]
    return calendars
