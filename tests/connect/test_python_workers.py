"""The processes that run Python functions: what they inherit, and how they end."""

import os
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import functions as F
from pyspark.sql.connect.session import SparkSession

from peers.connect import new_session, serving


def evaluate(session, function):
    return session.range(1).select(F.udf(function)()).collect()[0][0]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    """A process shows as a zombie as soon as its first thread has ended."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        return "State:\tZ" in status and "Threads:\t1\n" in status
    except (FileNotFoundError, ProcessLookupError):
        return True


def start_stuck(threads, session, mark):
    """Gives the statement's future and the worker's pid. The worker holds the interpreter's lock."""

    def stuck():
        mark.write_text(f"{os.getpid()}\n")
        re.match(r"(a+)+$", "a" * 100 + "b")

    statement = threads.submit(evaluate, session, stuck)
    wait_until(lambda: statement.done() or (mark.exists() and mark.read_text().endswith("\n")))
    return statement, int(mark.read_text())


def test_a_worker_that_dies_fails_one_statement(remote):
    with pytest.raises(PySparkException, match="PYTHON_WORKER_EXITED.*signal 9"):
        evaluate(remote, lambda: os.kill(os.getpid(), signal.SIGKILL))
    idle = int(evaluate(remote, lambda: os.getpid()))
    os.kill(idle, signal.SIGKILL)
    wait_until(lambda: is_gone(idle))
    assert evaluate(remote, lambda: "well") == "well"


def test_an_interrupt_ends_a_stuck_worker(remote, tmp_path):
    with ThreadPoolExecutor() as threads:
        statement, pid = start_stuck(threads, remote, tmp_path / "pid")
        remote.interruptAll()
        with pytest.raises(PySparkException, match="OPERATION_CANCELED"):
            statement.result()
    wait_until(lambda: is_gone(pid))
    assert remote.range(3).count() == 3


def test_a_stuck_worker_ends_when_the_server_is_killed(tmp_path):
    with serving(tmp_path / "lake") as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
        session = SparkSession.builder.remote(server.url).create()
        session.client.set_retry_policies([])
        session.release_session_on_close = False
        with ThreadPoolExecutor() as threads:
            _, pid = start_stuck(threads, session, tmp_path / "pid")
            server.process.kill()
            server.process.wait()
            wait_until(lambda: is_gone(pid))
        session.stop()


def test_sessions_have_their_own_bounded_workers(tmp_path):
    def pids(session):
        pid = F.udf(lambda _: os.getpid(), "int")
        return {row[0] for row in session.range(3000).select(pid("id")).distinct().collect()}

    with serving(tmp_path / "lake", "--threads", 2) as server, new_session(server.url) as first:
        with ThreadPoolExecutor(5) as threads:
            own = set().union(*threads.map(pids, [first] * 5))
        assert len(own) <= 2
        with new_session(server.url) as second:
            others = pids(second)
        assert not own & others
        wait_until(lambda: all(map(is_gone, others)))


def test_what_a_worker_inherits(tmp_path):
    def look():
        print("ahoy from Python")
        os.write(1, b"ahoy from C\n")
        files = [os.path.realpath(f"/proc/self/fd/{n}") for n in os.listdir("/proc/self/fd")]
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [])
        secrets = Path("/proc/self/environ").read_text() + Path("/proc/self/cmdline").read_text()
        return repr(
            (
                [file for file in files if "stray" in file],
                list(blocked),
                "open-sesame" in secrets,
                "lochan" in sys.modules,
            )
        )

    token = "open-sesame-0123456789abcdef"
    environment = os.environ | {"A": token, "B": f"sc://localhost:1/;token={token}"}
    with (
        open(tmp_path / "stray", "w") as stray,
        open(tmp_path / "log", "w") as log,
        serving(
            tmp_path / "lake",
            "--token",
            token,
            stderr=log,
            pass_fds=[stray.fileno()],
            env=environment,
        ) as server,
    ):
        with new_session(server.url) as session:
            assert evaluate(session, look) == "([], [], False, False)"
        server.process.terminate()
        assert server.process.stdout.read() == ""
    assert "ahoy from Python\nahoy from C\n" in (tmp_path / "log").read_text()


def test_another_version_of_python_is_refused(remote):
    column = F.udf(lambda: 1)()
    column._expr._function._python_ver = "3.7"
    with pytest.raises(PySparkException, match="PYTHON_VERSION_MISMATCH.*3.7.*--python"):
        remote.range(1).select(column).collect()


@pytest.mark.parametrize("script", [None, "exit 3", f'exec {sys.executable} -I -S "$@"'])
def test_a_python_that_cannot_run_functions_is_named(tmp_path, script):
    python = tmp_path / "python"
    if script:
        python.write_text(f"#!/bin/sh\n{script}\n")
        python.chmod(0o755)
    with (
        serving(tmp_path / "lake", "--python", python) as server,
        new_session(server.url) as session,
        pytest.raises(PySparkException, match=f"{re.escape(str(python))}.*--python"),
    ):
        evaluate(session, lambda: 1)


def test_a_worker_that_was_warmed_up_runs_the_first_function(remote):
    remote.conf.set("lochan.warmUpPython", "{}.{}".format(*sys.version_info))
    assert evaluate(remote, lambda: "pandas" in sys.modules) == "true"
    assert "lochan.warmUpPython" not in remote.conf.getAll


def test_warming_up_for_another_python_leaves_no_trace(remote):
    remote.conf.set("lochan.warmUpPython", "2.7")
    assert evaluate(remote, lambda: "pandas" in sys.modules) == "false"
