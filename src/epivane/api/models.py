from typing import Any, Unpack

import polars as pl

from epivane.api.command import table_command
from epivane.api.job import Job
from epivane.api.results import Result
from epivane.options.shared import OutputOptions
from epivane.registry.build import settings
from epivane.registry.table import MODELS


class ModelList(Result):
    by = ()

    def _records(self) -> list[dict[str, Any]]:
        return self._frames["models"].to_dicts()


@table_command
def models(**options: Unpack[OutputOptions]) -> Result:
    """List the models that a spec can name.

    Returns
    -------
    polars.DataFrame
        A row for each model, with what it is and the defaults of its settings.

    Examples
    --------
    >>> "sarima" in epivane.models()["model"]
    True
    """
    rows = [
        (name, summary, ", ".join(f"{key}={value}" if value else key for key, value in settings(name).items()))
        for name, (summary, _) in MODELS.items()
    ]
    table = pl.DataFrame(rows, schema=["model", "summary", "settings"], orient="row")
    return ModelList(Job(None, options), {"models": table})
