"""Lochan among the other things in a Python process: libraries, signals, threads, forks, memory."""

import contextlib
import gzip
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time

import pyarrow
import pytest

ENDLESS = "SELECT max(id % 7) AS id FROM range(1000000000000000)"


def run_python(lake, code, imports="lochan"):
    start = f"import {imports}\nwarehouse = {str(lake.warehouse)!r}\n"
    done = subprocess.run(
        [sys.executable, "-c", start + textwrap.dedent(code)],
        capture_output=True,
        text=True,
        timeout=600,
        cwd=lake.root,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_no_other_package_is_needed(lake):
    code = """
    con = lochan.connect(warehouse)
    con.write("t", con.stream("SELECT 1 AS a"))
    table = con.table("t")
    table.merge(con.sql("SELECT 2 AS a"), "false").whenNotMatchedInsertAll().execute()
    table._repr_html_()
    loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
    print(sorted(table.toDF().rows()), loaded - sys.stdlib_module_names)
    """
    imports = "sys; before = set(sys.modules); import lochan"
    assert run_python(lake, code, imports) == "[(1,), (2,)] {'lochan'}\n"


@pytest.mark.parametrize(
    "imports",
    ["lochan, duckdb, pyarrow, polars, deltalake", "deltalake, polars, pyarrow, duckdb, lochan"],
)
def test_one_process_with_other_engines(lake, imports):
    code = """
    con = lochan.connect(warehouse)
    con.write("./t", duckdb.sql("SELECT 1::BIGINT AS a"))
    con.write("./t", polars.DataFrame({"a": [2]}))
    deltalake.write_deltalake("t", pyarrow.table({"a": [4]}), mode="append")
    ours = con.table("./t").toDF()
    print(duckdb.sql("SELECT sum(a) FROM ours").fetchall(), polars.read_delta("t")["a"].sum())
    """
    assert run_python(lake, code, imports) == "[(7,)] 7\n"


@contextlib.contextmanager
def signal_once_busy(con, number=signal.SIGINT, is_busy=lambda: False):
    """The other thread can see the statement's progress only if that has released the GIL."""
    ended = threading.Event()

    def watch():
        while not ended.wait(0.01):
            if con.progress().rows_read > 10000 or is_busy():
                return os.kill(os.getpid(), number)

    # A process that was started in the background ignores SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(
    "work",
    [
        lambda con: con.sql(ENDLESS),
        lambda con: con.sql(
            "BEGIN DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; "
            f"LOOP {ENDLESS}; END LOOP; END"
        ),
        lambda con: con.sql(f"INSERT OVERWRITE t {ENDLESS}"),
        lambda con: con.table("t").update(set={"id": f"({ENDLESS})"}),
        lambda con: next(con.stream(ENDLESS)),
        lambda con: con.write("t", con.stream(ENDLESS), mode="overwrite"),
        lambda con: con.run_stream(
            "SELECT * FROM STREAM(t)", "t", on_batch=lambda _: con.sql(ENDLESS)
        ),
        lambda con: con.run_pipeline("endless.sql"),
    ],
    ids=["query", "script", "insert", "update", "batch", "write", "callback", "pipeline"],
)
def test_ctrl_c_cancels_and_leaves_the_table_whole(lake, work, monkeypatch):
    monkeypatch.chdir(lake.root)
    lake.file("endless.sql", f"CREATE MATERIALIZED VIEW v AS {ENDLESS}")
    lake.run("CREATE TABLE t AS SELECT 1L AS id")
    with pytest.raises(KeyboardInterrupt), signal_once_busy(lake.con):
        work(lake.con)
    assert (lake.rows("SELECT * FROM t"), lake.con.table("t").version()) == ([(1,)], 0)
    assert len(list(lake.path("t").glob("*.parquet"))) == 1


@pytest.mark.parametrize("rules", ["false", "true"])
@pytest.mark.parametrize(
    "form, line", [("csv", b"1,2\n"), ("csv", b'1,"\\\\"\n'), ("json", b'{"a":1}\n')]
)
def test_ctrl_c_cancels_the_inference_of_a_file_that_is_read_whole(lake, form, line, rules):
    path = lake.file(f"a.{form}.gz", gzip.compress(line * 2_000_000) * 2000)
    options = f"format => '{form}', inferSchema => true, useSparkRules => {rules}"
    con, start = lake.con, time.process_time()
    with (
        pytest.raises(KeyboardInterrupt),
        signal_once_busy(con, is_busy=lambda: time.process_time() > start + 0.1),
    ):
        con.sql(f"SELECT count(*) FROM read_files('{path}', {options})")
    assert lake.value("SELECT 1") == 1


def test_ctrl_c_in_the_producer_of_a_reader(lake):
    batch = pyarrow.record_batch({"a": [1]})

    def batches():
        yield batch
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lake.con.write("t", pyarrow.RecordBatchReader.from_batches(batch.schema, batches()))
    assert not lake.warehouse.exists()


def test_any_handler_runs_during_a_statement_and_only_raising_cancels(lake):
    calls = []

    def handle(*_):
        calls.append(lake.connect().sql("SELECT 1").rows())
        if len(calls) == 2:
            raise TimeoutError
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGUSR1]).start()

    before = signal.signal(signal.SIGUSR1, handle)
    try:
        with pytest.raises(TimeoutError), signal_once_busy(lake.con, signal.SIGUSR1):
            lake.con.sql(ENDLESS)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert calls == [[(1,)]] * 2


def test_a_forked_child_neither_uses_nor_harms_what_it_inherits(lake):
    code = """
    con = lochan.connect(warehouse, threads=2)
    con.sql("CREATE TABLE t AS SELECT id FROM range(3)")
    result = con.sql("SELECT * FROM t")
    stream = con.stream("SELECT * FROM range(1000000000000)")
    capsule = result.__arrow_c_stream__()
    con.sql("BEGIN")
    con.sql("INSERT INTO t SELECT id + 10 FROM t")
    if os.fork() == 0:
        for use in [lambda: con.sql("COMMIT"), result.rows, stream.__next__]:
            try:
                use()
            except lochan.Error as error:
                print(error.error_class)
        con.close()
        stream.close()
        del con, result, stream, capsule, use
        lochan.connect(warehouse).sql("INSERT INTO t SELECT id + 100 FROM range(1)")
        sys.exit()
    print(os.wait()[1])
    con.sql("COMMIT")
    print(con.sql("SELECT sum(id) FROM t").rows(), next(stream).rows()[0])
    """
    printed = run_python(lake, code, "lochan, os, sys")
    assert printed == "INVALID_HANDLE.SESSION_INHERITED\n" * 3 + "0\n[(136,)] (0,)\n"


@pytest.mark.parametrize(
    "call",
    [
        "con.sql('SELECT sum(id) FROM range(9999)').rows()",
        f"con.sql({ENDLESS!r})",
        "con.register('v', (time.sleep(0.01) or con.sql('SELECT 1') for _ in range(9999)))",
    ],
    ids=["short", "endless", "generator"],
)
def test_the_process_ends_while_a_daemon_thread_works(lake, call):
    code = f"""
    class Slow:
        def __del__(self, sleep=time.sleep):
            sleep(0.2)  # So that a statement ends while Python does.

    def work():
        while True:
            {call}

    con = lochan.connect(warehouse)
    unread = con.stream("SELECT * FROM range(1000000000000)")
    threading.Thread(target=work, daemon=True).start()
    sys.slow = Slow()
    time.sleep(0.2)
    """
    assert run_python(lake, code, "lochan, sys, threading, time") == ""


def test_data_far_beyond_the_memory_limit_goes_in_and_comes_out(lake):
    lake.skip_cross_check()
    code = """
    def peak_megabytes():
        return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) // 1024

    batch = pyarrow.record_batch({"s": [b"%01000d" % i for i in range(2000)]})
    con = lochan.connect(warehouse, memory_limit="200MB", threads=2)
    before = peak_megabytes()
    con.write("t", (batch for _ in range(400)))
    rows = sum(part.to_arrow().num_rows for part in con.stream("SELECT s FROM t"))
    print(rows, peak_megabytes() - before)
    """
    rows, growth = map(int, run_python(lake, code, "lochan, pyarrow, re").split())
    assert rows == 800000
    assert growth < 400  # Half of the data.
