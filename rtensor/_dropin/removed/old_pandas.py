"""What pandas 2 removed."""

from typing import Any

import pandas as pd


def append(
    table: Any, other: Any, ignore_index: bool = False, verify_integrity: bool = False, sort: bool = False
) -> Any:
    """The rows of `table`, then those of `other`: a table, a series or dictionary as one row, or a list of these."""

    def as_rows(part: Any) -> Any:
        return pd.DataFrame([part]) if table.ndim == 2 and not isinstance(part, pd.DataFrame) else part

    parts = map(as_rows, other if isinstance(other, list) else [other])
    return pd.concat([table, *parts], ignore_index=ignore_index, verify_integrity=verify_integrity, sort=sort)
