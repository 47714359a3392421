"""Gathers the licences of the packages whose code a package carries."""

import json
import shutil
import sys
from pathlib import Path

from packager.build import CONNECT, DUCKDB, ROOT

# Compiled into our binaries from headers, so that no library leads to them.
COMPILED_IN = {"cli11", "nanobind", "nlohmann_json", "xxhash"}

INTRODUCTION = """\
# Third-party software

Lochan carries DuckDB's own build of libduckdb, and conda-forge's builds of the other packages.
Their names, search paths, symbol tables and relocations are edited, and their code is not. Each
package's licence is in the folder of its name, and a recipe on conda-forge names its source. The
server also holds nanoarrow, flatcc and the messages of Spark's and Delta's protocols, compiled from
source.

| Package | Version | Licence |
|---|---|---|
"""


def copy_duckdb_licenses(folder: Path) -> None:
    """Its own, and those of others' code inside its library."""
    files = [DUCKDB / "LICENSE"]
    for part in ("src", "third_party", "extension/icu"):
        for pattern in ("LICENSE*", "NOTICE*", "COPYING*"):
            files += (DUCKDB / part).rglob(pattern)
    for file in files:
        target = folder / file.relative_to(DUCKDB)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target)


def copy_connect_licenses(folder: Path) -> list[str]:
    """Returns their rows. All are under the Apache License, whose text only flatcc's source has."""
    rows = []
    for name in ("delta-connect", "flatcc", "nanoarrow", "spark-connect"):
        (folder / name).mkdir()
        shutil.copy(ROOT / "LICENSE", folder / name)
        for pattern in ("LICENSE*", "NOTICE*"):
            for file in (CONNECT / name).rglob(pattern):
                target = folder / file.relative_to(CONNECT)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, target)
        rows.append(f"| {name} | As scripts/install_connect.py pins it | Apache-2.0 |\n")
    return rows


def write_licenses(environment: Path, libraries: set[Path], folder: Path) -> None:
    carried = {str(library.relative_to(environment.resolve())) for library in libraries}
    folder.mkdir(parents=True)
    rows = [f"| libduckdb | {DUCKDB.name.removeprefix('duckdb-')} | MIT |\n"]
    for record in sorted((environment / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        name = package["name"]
        if name not in COMPILED_IN and carried.isdisjoint(package["files"]):
            continue
        rows.append(f"| {name} | {package['version']} | {package['license']} |\n")
        # Some recipes install the text, and the others leave it in the installer's cache.
        cached = Path(package["extracted_package_dir"], "info", "licenses")
        installed = [file for file in package["files"] if file.startswith("share/licenses/")]
        if cached.is_dir():
            shutil.copytree(cached, folder / name)
        for file in installed:
            (folder / name).mkdir(exist_ok=True)
            shutil.copy(environment / file, folder / name)
        if not (folder / name).exists():
            print(f"Do not pass this package on: {cached} is missing.", file=sys.stderr)
    copy_duckdb_licenses(folder / "libduckdb")
    rows += copy_connect_licenses(folder)
    (folder / "README.md").write_text(INTRODUCTION + "".join(rows))
