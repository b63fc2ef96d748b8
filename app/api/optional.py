"""Imports pandas, which CueLens does not need until a script asks for a DataFrame."""

from typing import Any

from cuelens.core.errors import CueLensError


def import_pandas() -> Any:
    """Returns the module. Raises CueLensError if it is not installed."""
    try:
        import pandas
    except ImportError as error:
        raise CueLensError(
            "A DataFrame needs pandas. Install it with: pip install pandas. Without it, rows(), questions() and the "
            "analyses give lists of dicts."
        ) from error
    return pandas
