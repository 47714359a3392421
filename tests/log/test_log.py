"""The log on a real disk with real Parquet, beside deltalake."""

import os
import resource
import signal
import subprocess
import time

import deltalake
import pyarrow as pa
import pytest

CHECKPOINTS = {
    "classic": "'k' = 'v'",
    "v2": "'delta.checkpointPolicy' = 'v2'",
    "struct_stats": "'delta.checkpoint.writeStatsAsStruct' = 'true',"
    " 'delta.checkpoint.writeStatsAsJson' = 'false'",
}


def commit_file(lake, version):
    return lake.path("t") / "_delta_log" / f"{version:020}.json"


@pytest.mark.parametrize("properties", CHECKPOINTS.values(), ids=CHECKPOINTS.keys())
def test_a_checkpoint_stands_in_for_expired_commits(lake, properties):
    lake.run(
        "CREATE TABLE t (id INT, s STRUCT<at: TIMESTAMP>, p DATE) PARTITIONED BY (p) TBLPROPERTIES"
        f" ('delta.checkpointInterval' = '2', 'delta.enableDeletionVectors' = 'true', {properties})",
        "INSERT INTO t VALUES (1, NULL, NULL), (2, NULL, NULL), (3, struct(now()), '2030-01-02')",
        "DELETE FROM t WHERE id = 1",
    )
    long_ago = time.time() - 40 * 86400
    for version in range(3):
        os.utime(commit_file(lake, version), (long_ago, long_ago))
    lake.run("INSERT INTO t (id) VALUES (4)", "INSERT INTO t (id) VALUES (5)")
    lake.con = lake.connect()
    assert [entry["version"] for entry in lake.history("t")] == [2, 3, 4]
    assert lake.rows("SELECT id FROM t@v2 ORDER BY id") == [(2,), (3,)]
    assert lake.rows("SELECT id FROM t WHERE s.at > '2000-01-01'") == [(3,)]
    lake.fails("SELECT * FROM t@v1", "DELTA_VERSION_NOT_FOUND", "[2, 4]")


def test_takes_turns_with_deltalake(lake):
    lake.run("CREATE TABLE t TBLPROPERTIES ('delta.checkpointInterval' = '2') AS SELECT 0L AS id")
    for n in (1, 3):
        deltalake.write_deltalake(lake.path("t"), pa.table({"id": [n]}), mode="append")
        deltalake.DeltaTable(lake.path("t")).create_checkpoint()
        assert lake.connect().sql("SELECT max(id) FROM t").rows() == [(n,)]
        lake.run(f"INSERT INTO t VALUES ({n + 1})")
    assert lake.rows("SELECT count(*), sum(id) FROM t") == [(5, 10)]


def test_a_damaged_log_names_the_file(lake):
    lake.run("CREATE TABLE t AS SELECT 1 AS id", *["INSERT INTO t VALUES (2)"] * 2)
    path = commit_file(lake, 1)
    text = path.read_text()
    for damaged in ("", text[:-9]):
        path.write_text(damaged)
        lake.con = lake.connect()
        lake.fails("INSERT INTO t VALUES (3)", "DELTA_LOG_FILE_CORRUPT", path.name)
    path.unlink()
    lake.fails("SELECT * FROM t", "DELTA_VERSIONS_NOT_CONTIGUOUS", path.name)
    path.write_text(text)
    assert lake.value("SELECT count(*) FROM t") == 3


def test_a_write_that_runs_out_of_room_leaves_the_table_as_it_was(lake):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    lake.run("CREATE TABLE t AS SELECT 'a' AS s")
    before = set(lake.path("t").rglob("*"))
    for statement in (
        "INSERT INTO t SELECT md5(CAST(id AS STRING)) FROM range(1000)",
        f"ALTER TABLE t SET TBLPROPERTIES ('k' = '{'v' * 3000}')",
    ):
        done = lake.cli("-c", statement, status=1, preexec_fn=limit_file_size)
        assert "[STORAGE_FULL]" in done.stderr
        assert set(lake.path("t").rglob("*")) == before


def test_processes_share_a_table(lake):
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')"
        " AS SELECT id, 0 AS n FROM range(3)"
    )
    scripts = [f"UPDATE t SET n = n + 1 WHERE id = {row};" * 4 for row in (0, 0, 1)]
    scripts.append("INSERT INTO t VALUES (9, 1);" * 4)
    writers = [
        subprocess.Popen(lake.command("-c", script), stdout=subprocess.DEVNULL)
        for script in scripts
    ]
    assert [writer.wait() for writer in writers] == [0] * 4
    totals = lake.rows("SELECT id, sum(n) FROM t GROUP BY id ORDER BY id")
    assert totals == [(0, 8), (1, 4), (2, 0), (9, 4)]


@pytest.mark.parametrize(
    ("properties", "last"),
    [("", [150, 160, 180]), ("TBLPROPERTIES (delta.checkpointInterval = 10)", [160, 170, 180])],
)
def test_small_appends_space_out_checkpoints_unless_the_interval_is_set(lake, properties, last):
    lake.run(f"CREATE TABLE t (id INT) {properties}")
    lake.run(*[f"INSERT INTO t VALUES ({n})" for n in range(189)], "DELETE FROM t WHERE id = 0")
    checkpoints = sorted(lake.path("t").glob("_delta_log/*.checkpoint.parquet"))
    assert [int(file.name[:20]) for file in checkpoints[-4:]] == [*last, 190]
