"""Great Expectations: starting it once, and running a suite on a frame of rows."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from pipeline.tuning import load_shared_libraries

if TYPE_CHECKING:
    import pandas as pd
    from great_expectations.core import ExpectationValidationResult
    from great_expectations.expectations.expectation import Expectation

# Its context and its one source of batches are shared by all threads.
_lock = threading.RLock()


@cache
def expectation_classes() -> dict[str, "type[Expectation]"]:
    """By names like expect_column_mean_to_be_between."""
    load_great_expectations()
    from great_expectations.expectations import registry

    names = registry.list_registered_expectation_implementations()
    return {name: registry.get_expectation_impl(name) for name in names}


def validate(
    rows: "pd.DataFrame", expectations: Sequence["Expectation"]
) -> list["ExpectationValidationResult"]:
    """A result for each expectation, in their order. Raises if one of them could not be run."""
    with _lock:
        batches = load_great_expectations()
        from great_expectations import ExpectationSuite
        from great_expectations.exceptions import GreatExpectationsError

        # Results come back in an order of their own.
        numbered = [one.copy(update={"meta": {"number": n}}) for n, one in enumerate(expectations)]
        suite = ExpectationSuite(name="day", expectations=numbered)
        results = batches.get_batch({"dataframe": rows}).validate(suite, result_format="BASIC")
    for result in results.results:
        # It catches what is raised inside, and notes it by metric or else directly.
        noted = result.exception_info or {}
        for info in [noted] if "raised_exception" in noted else noted.values():
            if info["raised_exception"]:
                raise GreatExpectationsError(str(info["exception_message"]))
    return sorted(results.results, key=lambda result: result.expectation_config.meta["number"])


def load_great_expectations_meanwhile() -> None:
    """It takes seconds to start, which can pass while logs are parsed."""
    threading.Thread(target=load_great_expectations).start()


def load_great_expectations() -> Any:
    with _lock:
        return _batch_definition()


@cache
def _batch_definition() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    load_shared_libraries()
    import great_expectations
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = great_expectations.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("clicksift").add_dataframe_asset("rows")
    return asset.add_batch_definition_whole_dataframe("day")
