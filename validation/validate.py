"""Stage 3: check a labelling and its instances, and record each check."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any
from uuid import uuid4

from tardy_core.pipeline.datasets import ValidationError, dataset_of, describe
from tardy_core.pipeline.generate import GENERATED
from tardy_core.pipeline.labelled import paired_files
from tardy_core.pipeline.runs import Run, key, now
from tardy_core.warehouse import Workspace, checksums
from tardy_core.warehouse.damage import DamagedError, remedy
from tardy_core.warehouse.tables.data import DATA_DOCS, QUALITY_CHECKS
from validation import facts, structure, suites
from validation.checkpoint import NAMED_ROWS, Check, check, new_context
from validation.data_docs import page_of

SUITES = 4
"""How many suites `_suites` runs, for the progress report."""

SHOWN_ROWS = 5
"""How many failing rows of each check the error names."""


def validate(run: Run, labelling: str) -> str:
    """Return the name of the part that records the checks; raise if one failed.

    Each run checks afresh, as files can be damaged at any time, but not again when it is resumed.
    """
    name = f"validate-{key(labelling, run.run_id)}"
    if run.workspace.has(name):
        return name
    checks: list[Check] = []
    results: list[Any] = []
    run.report("validate", 0, SUITES)
    for done, suite in enumerate(_suites(run.workspace, labelling, results), 1):
        checks += suite
        run.report("validate", done, SUITES)
        if any(each.failed for each in suite):
            break  # Each suite relies on those before it.
    if failures := [each for each in checks if each.failed]:
        name = f"{QUALITY_CHECKS.name}-{uuid4().hex}"  # So that a resumed run checks again.
    stamp = {"run_id": run.run_id, "labelling": labelling, "checked_at": now(), "data_docs": name}
    rows = [asdict(each) | stamp | {"passed": not each.failed} for each in checks]
    run.workspace.append(QUALITY_CHECKS, rows, name, {DATA_DOCS: page_of(labelling, results)})
    if failures:
        raise ValidationError(_explained(run.workspace, labelling, failures))
    return name


def _suites(workspace: Workspace, labelling: str, results: list[Any]) -> Iterator[list[Check]]:
    pairs = paired_files(workspace, labelling)
    files = [instances for instances, _ in pairs]
    dataset = describe(workspace, dataset_of(labelling))
    run_suite = partial(check, new_context(), results=results)
    yield run_suite(suites.files(), map(structure.file_facts, pairs))
    repeats = facts.repeated(workspace)
    suite = suites.instances(dataset["source"], dataset["family"])
    yield run_suite(suite, (facts.instance_facts(file, repeats) for file in files))
    if dataset["source"] == GENERATED:
        yield run_suite(suites.counts(), [structure.count_facts(files, dataset["settings"])])
    else:
        yield []
    checks = run_suite(suites.labels(), map(facts.label_facts, pairs))
    yield [*checks, _checksums(workspace, [dataset["dataset"], labelling])]


def _checksums(workspace: Workspace, parts: list[str]) -> Check:
    """Reads each file afresh. This comes last, so that the suites can name a row that changed."""
    tally = Check("files", "each file is as it was published")
    for file in workspace.listing(parts):
        tally.checked += 1
        try:
            checksums.check(file)
        except DamagedError:
            tally.failed += 1
            tally.failing_rows.append(f"{file.path.parent.name}/{file.name}")
    return replace(tally, failing_rows=tally.failing_rows[:NAMED_ROWS])


def _explained(workspace: Workspace, labelling: str, failures: list[Check]) -> str:
    lines = (
        f'  {each.suite}: {each.failed:,} of {each.checked:,} rows fail "{each.name}": '
        + "; ".join(each.failing_rows[:SHOWN_ROWS])
        for each in failures
    )
    blamed = sorted({part for each in failures for part in _at_fault(labelling, each)})
    return "\n".join(
        [
            f"{labelling} failed validation, so nothing is trained on it:",
            *lines,
            'More rows: tardy sql "FROM quality_checks WHERE NOT passed".',
            *(f"The part {part} is at fault. {remedy(workspace.part(part))}" for part in blamed),
        ]
    )


def _at_fault(labelling: str, failure: Check) -> set[str]:
    """The parts that a failed check blames. Where its rows are files, they are `PART/FILE`."""
    if failure.suite == "files":
        return {row.partition("/")[0] for row in failure.failing_rows}
    return {labelling if failure.suite == "labels" else dataset_of(labelling)}
