"""The four suites of expectations. Each one's description is its name in `quality_checks`."""

import great_expectations.expectations as gxe
from great_expectations import ExpectationSuite

from tardy_core.methods import METHODS
from tardy_core.pipeline.families import FAMILIES
from tardy_core.pipeline.generate import GENERATED


def files() -> ExpectationSuite:
    """Checks `structure.file_facts`: each file is whole, and labels line up with instances."""
    return _suite(
        "files",
        _true("readable", "each file can be read"),
        _true("schema", "each file has the columns that its table's schema needs"),
        _true("complete", "no needed value is missing"),
        _true("aligned", "each instance has one label, and each list one value a job"),
    )


def instances(source: str, family: str) -> ExpectationSuite:
    """Checks `facts.instance_facts`; generated ones must also be in their family's ranges."""
    checks = [
        _within("least_duration", 0, None, "no duration is negative"),
        _within("least_weight", 0, None, "no weight is negative"),
        _true("well_formed", "its machines, windows and set-ups are valid, and listed as features"),
        _true("id_matches", "the id is the hash of the jobs"),
        _within("copies", 1, 1, "no instance is stored twice"),
        _within("splits", 1, 1, "no instance is in two splits"),
        _among("split", ["train", "validation", "test"], "the split is train, validation or test"),
    ]
    if source == GENERATED:
        checks += [
            _true("split_follows", "the split follows from the id"),
        ]
    if source == GENERATED and family in FAMILIES:
        checks += [
            _within("least_slack", 0, None, "each job fits its own window"),
            _within("least_release", 0, None, "no release is negative"),
        ]
    if source == GENERATED and family in ("thesis", "thesis-wide"):
        checks += [
            _true("thesis_durations", "durations run from 1 to 10, and weights are 1"),
            _true("thesis_releases", "releases are at most alpha times the total work"),
            _true("thesis_slacks", "slacks are at most beta times the total work"),
        ]
    return _suite("instances", *checks)


def counts() -> ExpectationSuite:
    """Checks `structure.count_facts`: a generated set is as large as it was planned."""
    return _suite(
        "counts",
        gxe.ExpectColumnPairValuesToBeEqual(
            column_A="stored",
            column_B="planned",
            description="each size and cell has its planned count",
        ),
    )


def labels() -> ExpectationSuite:
    """Checks `facts.label_facts`: schedules are valid, and solvers do not contradict each other."""
    solvers = [each for method in ("auto", "ilp", "cp") for each in METHODS[method].backends]
    return _suite(
        "labels",
        _among("solver", solvers, "the solver is a known one"),
        _within("seconds", 0, None, "no time is negative"),
        _true("valid", "the schedule is valid"),
        _true("of_stated_value", "the schedule has the stated value and tardy jobs"),
        _at_least("objective", "lower_bound", "the bound is at most the objective"),
        _true("proof_matches", "a label is marked proven only where its bound meets it"),
        _at_least("best_objective", "best_bound", "the solvers agree"),
        _true("as_known", "they agree with the best and the bound that came with the instance"),
    )


def _suite(name: str, *expectations: gxe.Expectation) -> ExpectationSuite:
    return ExpectationSuite(name=name, expectations=list(expectations))


def _true(column: str, description: str) -> gxe.Expectation:
    return _among(column, [True], description)


def _among(column: str, values: list[str] | list[bool], description: str) -> gxe.Expectation:
    return gxe.ExpectColumnValuesToBeInSet(column=column, value_set=values, description=description)


def _within(column: str, least: int, most: int | None, description: str) -> gxe.Expectation:
    return gxe.ExpectColumnValuesToBeBetween(
        column=column, min_value=least, max_value=most, description=description
    )


def _at_least(larger: str, smaller: str, description: str) -> gxe.Expectation:
    return gxe.ExpectColumnPairValuesAToBeGreaterThanB(
        column_A=larger, column_B=smaller, or_equal=True, description=description
    )
