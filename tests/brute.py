"""The optimum by enumeration, and small awkward instances to hold methods against it."""

from functools import cache
from math import inf

from hypothesis import strategies as st

from tardy_core import Instance


def optimum(instance):
    """The least tardy weight, or None if the required jobs cannot all be on time."""
    windows = list(zip(*(column.tolist() for column in instance.windows), strict=True))
    jobs = range(len(instance))

    def clear_of_downtime(start, duration):
        for _, opens, closes in sorted(instance.downtime.tolist()):
            if max(start, opens) < min(start + duration, closes):
                start = closes
        return start

    @cache
    def finish(chosen):
        """The earliest that the machine can be done with exactly these jobs, all on time."""
        ends = [inf if chosen else -inf]
        for job, release, duration, due in windows:
            if chosen >> job & 1:
                free = finish(chosen ^ 1 << job)
                end = (
                    clear_of_downtime(max(free, release), duration) + duration
                    if duration
                    else release
                )
                if end <= due:
                    ends.append(end if duration else free)
        return min(ends)

    required = sum(1 << job for job in jobs if instance.required[job])
    return min(
        (
            sum(int(instance.weight[job]) for job in jobs if not chosen >> job & 1)
            for chosen in range(1 << len(instance))
            if chosen & required == required and finish(chosen) < inf
        ),
        default=None,
    )


@st.composite
def instances(draw, max_jobs=7, required=False, alternatives=False, downtime=False):
    """Instances with ties, zero durations and weights, impossible windows and negative times."""

    def window():
        release, duration = draw(st.integers(-6, 10)), draw(st.integers(0, 6))
        return release, duration, release + duration + draw(st.integers(-2, 10))

    jobs = range(draw(st.integers(0, max_jobs)))
    rows = [window() for _ in jobs]
    extra = draw(st.lists(st.sampled_from(jobs), max_size=5)) if alternatives and rows else []
    stops = draw(st.lists(st.integers(-6, 16), max_size=3)) if downtime else []
    return Instance(
        *([row[column] for row in rows] for column in range(3)),
        weight=[draw(st.integers(0, 9)) for _ in jobs] if draw(st.booleans()) else None,
        required=[draw(st.integers(0, 3)) == 3 for _ in jobs] if required else None,
        alternatives=[(job, *window()) for job in extra],
        downtime=[(0, start, start + draw(st.integers(0, 4))) for start in stops],
    )
