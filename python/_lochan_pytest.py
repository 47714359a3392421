"""`pytest --lochan`. It lies outside the package, whose import would load the engine."""

import contextlib
import gc
import os
import sys
import tempfile
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--lochan", action="store_true", help="run PySpark on Lochan, in a scratch warehouse"
    )
    parser.addoption(
        "--lochan-setup",
        action="append",
        default=[],
        metavar="FILE",
        help="run this SQL in the scratch warehouse first; may be repeated",
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This comes before any conftest.py, which may make a session as it is imported."""
    if not early_config.known_args_namespace.lochan:
        return
    with _lasting_objects(), _without_assertion_rewriting(early_config):
        _install(early_config)


@contextlib.contextmanager
def _lasting_objects() -> Iterator[None]:
    """Keeps the collector from walking through the modules that are imported here, now or later."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        if was_collecting:
            gc.enable()


@contextlib.contextmanager
def _without_assertion_rewriting(config: pytest.Config) -> Iterator[None]:
    """pytest would ask of each of PySpark's thousand imports whether it is a test."""
    hooks = [finder for finder in sys.meta_path if finder is config.pluginmanager.rewrite_hook]
    sys.meta_path[:] = [finder for finder in sys.meta_path if finder not in hooks]
    try:
        yield
    finally:
        sys.meta_path[:0] = hooks


def _install(early_config: pytest.Config) -> None:
    from lochan import Error, _databricks, _pyspark
    from lochan._spark import Launcher

    scratch = tempfile.TemporaryDirectory(prefix="lochan-pytest-")
    early_config.add_cleanup(scratch.cleanup)
    scripts = [os.path.abspath(path) for path in early_config.known_args_namespace.lochan_setup]
    # A local Spark forgets its tables when it is stopped, and so each server starts afresh.
    launcher = Launcher(lambda: _set_up(tempfile.mkdtemp(dir=scratch.name), scripts))
    early_config.add_cleanup(launcher.stop)
    # A worker starts beside the first tests, if it can have a core that they do not need.
    warms_up = "PYTEST_XDIST_WORKER" not in os.environ and len(os.sched_getaffinity(0)) > 1

    def new_session() -> Any:
        nonlocal warms_up
        session = launcher.new_session()
        if warms_up:
            warms_up = False
            _pyspark.warm_up_worker(session)
        return session

    try:
        _pyspark.redirect(new_session, drop=["spark.sql.warehouse.dir"])
    except Error as error:
        raise pytest.UsageError(str(error)) from None
    _databricks.install_modules()
    fixtures = types.ModuleType("lochan-fixtures")
    vars(fixtures)["spark"] = pytest.fixture(_spark, scope="session", name="spark")
    early_config.pluginmanager.register(fixtures)


def _set_up(warehouse: str, scripts: list[str]) -> str:
    from lochan import connect

    for script in scripts:
        with connect(warehouse) as connection:
            connection.run_script(Path(script))
    return warehouse


def _spark() -> Any:
    """The SparkSession, for a suite that has no fixture of this name."""
    from pyspark.sql import SparkSession

    return SparkSession.builder.getOrCreate()
