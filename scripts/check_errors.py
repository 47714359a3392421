"""Holds the error classes that the source names to the table of errors, and the table to them."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

TABLE = Path("src/core/error_table.cc")
FOLDERS = ["cli", "python", "src"]
ROW = re.compile(r'\{"([A-Z0-9_.]+)",\s*"(\w{5})",\s*k(\w+)\}')
# A class may reach Fail through any function or table, so every string of its form counts as one.
CLASS = re.compile(r'"([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+(?:\.[A-Z0-9_]+)?)\.?"')
# The strings of that form that are something else: variables of the environment, words of SQL, and
# values that logs hold.
NOT_A_CLASS = re.compile(
    r"""(AWS|AZURE|CURL|LOCHAN|SPARK_CONNECT|SSL)_.* | .*_EMULATOR_.*
    | DATABRICKS_.* | PY(SPARK|TEST)_.* | (ALL|AT_LEAST_ONE|NONE|UPSTREAM)_(DONE|FAILED|SUCCESS)
    | EQUAL_TO | NOT_EQUAL | (GREATER|LESS)_THAN(_OR_EQUAL)?
    | COPY_OPTIONS | CURRENT_.* | DAYOFWEEK_ISO | DOW_ISO | FORMAT_OPTIONS | REPARTITION_BY_RANGE
    | LAST_WIN | STOP_AT_DELIMITER | TIMESTAMP_[LN]TZ | TRY_CAST | UTF8_.*
    | IMPORT_(FROM|NAME) | LOAD_(GLOBAL|NAME) | SNAPSHOT_CHANGE
    | EXISTS_DEFAULT | MAINTENANCE_TYPE_.* | MATERIALIZED_VIEW | STREAMING_TABLE
    | CONDITION_IDENTIFIER | LINE_NUMBER | MESSAGE_(ARGUMENTS|TEXT) | RETURNED_SQLSTATE | ROW_COUNT
    | DISK_ONLY.* | MEMORY_(AND_DISK|ONLY).* | OFF_HEAP
    | TRANSACTION_ACTIVE
    | USER_ACTION | ZCUBE_.*""",
    re.VERBOSE,
)


class Row(NamedTuple):
    error_class: str
    sql_state: str
    category: str


def table_rows(root: Path) -> list[Row]:
    return [Row(*fields) for fields in ROW.findall((root / TABLE).read_text())]


def named_classes(root: Path) -> dict[str, Path]:
    """Each class and subclass in the source, with a file that names it."""
    files = sorted(file for folder in FOLDERS for file in (root / folder).rglob("*"))
    return {
        name: file.relative_to(root)
        for file in files
        if file.suffix in (".cc", ".h", ".py") and file != root / TABLE
        for name in CLASS.findall(file.read_text())
        if not NOT_A_CLASS.fullmatch(name)
    }


def error_problems(root: Path) -> list[str]:
    listed = Counter(row.error_class for row in table_rows(root))
    named = named_classes(root)
    named |= {name.partition(".")[0]: file for name, file in named.items()}
    return [
        *(
            f'{file}: add {{"{name}", "<SQLSTATE>", k<Category>}}, to {TABLE}. If it is no error '
            "class, add it to NOT_A_CLASS in scripts/check_errors.py."
            for name, file in named.items()
            if "." not in name and name not in listed
        ),
        *(f"{TABLE}: remove {name}, which nothing names" for name in listed if name not in named),
        *(f"{TABLE}: has {name} twice" for name, count in listed.items() if count > 1),
    ]
