"""The CMake build that is packaged, and the conda environment that it was made in."""

import fcntl
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomllib

ROOT = Path(__file__).resolve().parents[2]
PROJECT: dict[str, Any] = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DUCKDB = Path(os.environ["LOCHAN_DUCKDB_SOURCE"])
CONNECT = Path(os.environ["LOCHAN_CONNECT_SOURCE"])
OWN_PYTHON = "{}.{}".format(*sys.version_info)


@dataclass
class Build:
    folder: Path
    environment: Path

    def make(self, *targets: str) -> None:
        jobs = os.environ.get("LOCHAN_JOBS", str(len(os.sched_getaffinity(0))))
        with open(self.folder / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            command = ["ninja", "-C", str(self.folder), "-j", jobs, *targets]
            subprocess.run(command, check=True, stdout=sys.stderr)

    def program(self, name: str) -> Path:
        self.make(name)
        return self.folder / "bin" / name

    def library(self, name: str) -> Path:
        """Where one that a built binary needs is."""
        if name == "libduckdb.so":
            return self.folder / "duckdb" / name
        return self.environment / "lib" / name

    def stores(self) -> list[Path]:
        """The cloud stores' plugins, which are opened by a path relative to our binary's."""
        self.make("lochan_stores")
        return sorted((self.folder / "lib" / "lochan-stores").glob("*.so"))

    def kafka(self) -> Path:
        """It is opened by its file name, so no binary lists it as needed."""
        return self.environment / "lib" / "librdkafka.so.1"

    def python_module(self, version: str) -> Path:
        if version != OWN_PYTHON:
            install_python(version)
        self.make(f"python_module_{version}")
        (module,) = (self.folder / "modules" / version).glob("*.so")
        return module

    def install(self, prefix: Path) -> None:
        self.make("lochan", "lochan-serve", "lochan_shared", "lochan_stores")
        command = ["cmake", "--install", str(self.folder), "--prefix", str(prefix)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def install_python(version: str) -> None:
    """For its headers, which a user's Python often lacks."""
    prefix = Path(os.environ["LOCHAN_CACHE"], f"python-{version}")
    with open(prefix.parent / f".{prefix.name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (prefix / ".complete").exists():
            return
        print(f"Installing Python {version} into {prefix}", file=sys.stderr)
        create = [os.environ["LOCHAN_INSTALLER"], "create", "--yes", "--quiet", "--prefix", prefix]
        channel = ["--override-channels", "--channel", "conda-forge"]
        command = [*map(str, create), *channel, f"python={version}"]
        subprocess.run(command, check=True, stdout=sys.stderr)
        (prefix / ".complete").touch()
