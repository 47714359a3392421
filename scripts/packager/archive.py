"""The archive: the command, the C++ package, the manual and the examples. It runs anywhere."""

import platform
import shutil
import subprocess
from pathlib import Path

from packager.build import PROJECT, ROOT, Build
from packager.bundle import Bundle
from packager.licenses import write_licenses


def make_archive(build: Build, scratch: Path) -> Path:
    installed = scratch / "installed"
    build.install(installed)
    tree = scratch / f"{PROJECT['name']}-{PROJECT['version']}-linux-{platform.machine()}"
    # The bundle has its own copy of DuckDB.
    shutil.copytree(installed, tree, symlinks=True, ignore=shutil.ignore_patterns("libduckdb.so"))

    bundle = Bundle(build, tree / "lib" / "lochan", shared_cxx_folder=tree / "lib")
    programs = [installed / "bin" / name for name in ("lochan", "lochan-serve")]
    for binary in [*programs, (installed / "lib" / "liblochan.so").resolve()]:
        bundle.add(binary, tree / binary.relative_to(installed))
    for store in build.stores():
        bundle.add(store, tree / "lib" / "lochan-stores" / store.name)
    bundle.add_unrenamed(build.kafka())

    write_licenses(build.environment, bundle.libraries, tree / "third-party")
    for file in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE"):
        shutil.copy(ROOT / file, tree)
    for folder in ("docs", "examples"):
        shutil.copytree(ROOT / folder, tree / folder)

    target = scratch / f"{tree.name}.tar.gz"
    owner = ["--owner=0", "--group=0", "--numeric-owner"]
    subprocess.run(["tar", *owner, "-czf", target, "-C", scratch, tree.name], check=True)
    return target
