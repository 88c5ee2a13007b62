"""Runs a suite over more rows than fit in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import great_expectations as gx
import pyarrow as pa
from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.data_context import AbstractDataContext
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from tardy_core.pipeline.shards import coalesced

NAMED_ROWS = 100
"""How many failing rows each check records."""


@dataclass
class Check:
    """One expectation's result, over all the rows so far."""

    suite: str
    name: str
    checked: int = 0
    failed: int = 0
    failing_rows: list[str] = field(default_factory=list)


def new_context() -> AbstractDataContext:
    """A context that writes nothing. Suites can be built only once there is one."""
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    return gx.get_context(project_config=config, mode="ephemeral")


def check(
    context: AbstractDataContext,
    suite: gx.ExpectationSuite,
    facts: Iterable[pa.Table],
    results: list[ExpectationSuiteValidationResult],
) -> list[Check]:
    """Run the suite's checkpoint on each batch of facts, whose column `row` names the rows.

    `results` gets each batch's own.
    """
    checkpoint = _checkpoint(context, suite)
    checks = {
        each.description: Check(suite.name, str(each.description)) for each in suite.expectations
    }
    for rows in filter(len, coalesced(facts)):
        outcome = checkpoint.run(batch_parameters={"dataframe": rows.to_pandas()})
        (validation,) = outcome.run_results.values()
        results.append(validation)
        for result in validation.results:
            tally = checks[result.expectation.description]
            if "unexpected_count" not in result.result:
                raise RuntimeError(f"cannot check that {tally.name}: {result.exception_info}")
            tally.checked += len(rows)
            tally.failed += result.result["unexpected_count"]
            failing = result.result.get("partial_unexpected_index_list", [])
            names = (rows["row"][position].as_py() for position in failing)
            tally.failing_rows = [*tally.failing_rows, *names][:NAMED_ROWS]
    return list(checks.values())


def _checkpoint(context: AbstractDataContext, suite: gx.ExpectationSuite) -> gx.Checkpoint:
    asset = context.data_sources.add_pandas(suite.name).add_dataframe_asset(suite.name)
    definition = gx.ValidationDefinition(
        name=suite.name,
        data=asset.add_batch_definition_whole_dataframe(suite.name),
        suite=context.suites.add(suite),
    )
    return context.checkpoints.add(
        gx.Checkpoint(
            name=suite.name,
            validation_definitions=[context.validation_definitions.add(definition)],
            result_format={"result_format": "SUMMARY", "partial_unexpected_count": NAMED_ROWS},
        )
    )
