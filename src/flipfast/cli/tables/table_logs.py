"""Rejection of table formats that have a transaction log, because their data files include deleted rows."""

import os
import re
from pathlib import Path

from ..terminal import CommandError

_TABLE_FORMAT_BY_LOG_DIRECTORY = {
    "_delta_log": "Delta Lake",
    ".hoodie": "Hudi",
    "_spark_metadata": "Spark streaming",
}
_ICEBERG_METADATA_NAME = re.compile(r"(v\d+|\d+-.+)(\.gz)?\.metadata\.json(\.gz)?")


def check_no_table_log(directory: Path) -> None:
    """Raise CommandError if `directory` or an ancestor is the root of a table with a transaction log."""
    resolved = directory.resolve()
    for root in resolved, *resolved.parents:
        if table_format := _detect_table_format(root):
            raise CommandError(
                f"{directory}: belongs to the {table_format} table at {root}, whose log defines which rows are live; "
                "export the table to plain Parquet first"
            )


def _detect_table_format(root: Path) -> str | None:
    for name, table_format in _TABLE_FORMAT_BY_LOG_DIRECTORY.items():
        if os.path.isdir(root / name):
            return table_format
    if any(_ICEBERG_METADATA_NAME.fullmatch(path.name) for path in (root / "metadata").glob("*.json*")):
        return "Iceberg"
    return None
