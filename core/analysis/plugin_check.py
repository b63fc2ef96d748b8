"""Checks an analysis that a plug-in adds, and guards its code, so that a fault is shown in place of its tables."""

import json
from dataclasses import replace
from typing import Any

from cuelens.core.plugins.guard import PluginGuard, Rule, require, require_attributes

from .protocol import Analysis, Needs
from .table import ResultTable


def checked_analysis(name: str, analysis: Any, guard: PluginGuard) -> Analysis:
    """Returns the analysis with its function guarded. Raises WrongShape if it is no usable analysis."""
    require(isinstance(analysis, Analysis) and callable(analysis.tables), "it must be an Analysis with a function")
    require_attributes(analysis, name=str, title=str, section=str, summary=str, table_names=tuple, needs=Needs)
    require(analysis.name == name, "it must be registered under its `name`")
    names = analysis.table_names
    require(names and all(isinstance(table, str) for table in names), "its `table_names` must name its tables")
    tables = guard.wrap(analysis.tables, f'the analysis "{name}"', Rule(_check_tables))
    checked: Analysis = replace(analysis, tables=tables)
    return checked


def _check_tables(tables: Any, _data: object) -> None:
    is_list = isinstance(tables, list) and all(isinstance(table, ResultTable) for table in tables)
    require(is_list and tables, "it must return a list of ResultTables")
    for table in tables:
        json.dumps(table.entries)  # as `--json` will
