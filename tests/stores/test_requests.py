"""The numbers of requests that docs/guides/storage.md gives."""

import io
import random
import threading

import pyarrow
import pyarrow.parquet
import pytest

from peers.proxy import Answer, at_random


def summary(requests):
    """Each request's verb, and the kind of file."""

    def kind(key):
        name = key.rstrip("/").rpartition("/")[2].lstrip("0123456789")
        return "data" if name.startswith("part-") else name

    return [f"{request.verb} {kind(request.key)}" for request in requests]


def table_of(bucket, versions):
    table = f"delta.`{bucket.url}/t`"
    bucket.run(f"CREATE TABLE {table} (id INT) TBLPROPERTIES (delta.checkpointInterval = 10)")
    bucket.run(*[f"INSERT INTO {table} VALUES ({n})" for n in range(1, versions + 1)])
    return table


def test_opening_and_querying(bucket):
    table = table_of(bucket, 22)
    con = bucket.connect()
    with bucket.proxy.recording() as cold:
        assert con.sql(f"SELECT * FROM {table} WHERE id < 0").rows() == []
    assert summary(cold[:2]) == ["GET _last_checkpoint", "LIST _delta_log"]
    assert sorted(summary(cold[2:])) == [
        "GET .checkpoint.parquet",
        "GET .crc",
        "GET .json",
        "GET .json",
    ]
    assert cold[1].query["start-after"] == "t/_delta_log/0000000000000000002"
    with bucket.proxy.recording() as warm:
        assert con.sql(f"SELECT * FROM {table} WHERE id = 7").rows() == [(7,)]
    assert summary(warm) == ["LIST _delta_log", "GET data"]


def test_the_files_of_a_log_are_requested_together(bucket):
    table = table_of(bucket, 12)
    con, together = bucket.connect(), threading.Barrier(4, timeout=60)

    def admit(request):
        if request.key.rpartition("/")[2][:1].isdigit():
            together.wait()

    bucket.proxy.admit = admit
    try:
        assert con.sql(f"SELECT * FROM {table} WHERE id < 0").rows() == []
    finally:
        del bucket.proxy.admit
    assert not together.broken


def test_a_small_append(bucket):
    table = table_of(bucket, 1)
    with bucket.proxy.recording() as append:
        bucket.run(f"INSERT INTO {table} VALUES (2)")
    assert summary(append) == [
        "LIST _delta_log",
        "PUT data",
        "LIST _delta_log",
        "PUT .json",
        "HEAD .json",
        "HEAD .json",
        "PUT .crc",
    ]


def test_a_name_adds_one_listing(bucket):
    bucket.run("CREATE TABLE t AS SELECT 1 AS id", "SELECT * FROM t")
    with bucket.proxy.recording() as warm:
        assert bucket.rows("SELECT * FROM t") == [(1,)]
    assert summary(warm) == ["LIST _catalog", "LIST _delta_log", "GET data"]


def test_parquet_is_read_in_few_ranges_and_only_where_needed(bucket):
    rows, groups = 30_000, 3
    noise = random.Random(1).randbytes
    columns = {
        f"c{n}": pyarrow.Array.from_buffers(
            pyarrow.int64(), rows, [None, pyarrow.py_buffer(noise(8 * rows))]
        )
        for n in range(40)
    }
    file = io.BytesIO()
    pyarrow.parquet.write_table(
        pyarrow.table(columns),
        file,
        row_group_size=rows // groups,
        data_page_size=4096,
        use_dictionary=False,
    )
    bucket.server.put(f"{bucket.url}/t/part-0.parquet", file.getvalue())
    table = f"delta.`{bucket.url}/t`"
    bucket.run(f"CONVERT TO DELTA parquet.`{bucket.url}/t`", f"SELECT * FROM {table} LIMIT 0")

    def reads(names):
        with bucket.proxy.recording() as seen:
            result = bucket.con.sql(f"SELECT {', '.join(names)} FROM {table}").to_arrow()
        assert [column.to_pylist() for column in result.columns] == [
            columns[name].to_pylist() for name in names
        ]
        return [request.reply_size for request in seen if request.verb == "GET"]

    # The file's end, and a range for each run of columns.
    assert len(reads(list(columns))) <= 1 + groups
    narrow = reads(["c10", "c11", "c30"])
    assert len(narrow) <= 1 + 2 * groups and sum(narrow) < file.tell() / 5


def test_text_is_read_in_growing_ranges(bucket):
    bucket.server.put(f"{bucket.url}/x.txt", (b"x" * 999 + b"\n") * 10_000)
    with bucket.proxy.recording() as seen:
        query = f"SELECT sum(length(value)) FROM read_files('{bucket.url}/x.txt', format => 'text')"
        assert bucket.rows(query) == [(9_990_000,)]
    assert len(seen) <= 8


def test_listings_page_and_deletes_go_in_batches(bucket):
    bucket.run("CREATE TABLE t AS SELECT 1 AS id")
    location = bucket.location("t")
    for n in range(1010):
        bucket.server.put(f"{location}/p={n % 10}/part-{n:05}-failed.parquet", b"")
    bucket.run("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
    with bucket.proxy.recording() as seen:
        bucket.run("VACUUM t RETAIN 0 HOURS")
    assert sum("continuation-token" in request.query for request in seen) == 1
    assert sum("delete" in request.query for request in seen) == 2
    assert len(seen) < 40
    assert len(bucket.files(location)) == 1


def parquet_bytes(values):
    file = io.BytesIO()
    pyarrow.parquet.write_table(
        pyarrow.table({"n": values}), file, row_group_size=50_000, compression="none"
    )
    return file.getvalue()


def test_cached_columns_are_not_fetched_until_the_object_is_replaced(bucket):
    query = f"SELECT sum(n), count(*) FROM parquet.`{bucket.url}/a.parquet`"
    for start in 0, 1:
        numbers = range(start, start + 400_000)
        stored = parquet_bytes(pyarrow.array(numbers))
        bucket.server.put(f"{bucket.url}/a.parquet", stored)
        fetched = []
        for _ in range(3):
            with bucket.proxy.recording() as seen:
                assert bucket.rows(query) == [(sum(numbers), len(numbers))]
            fetched.append(sum(request.reply_size for request in seen))
        assert fetched[0] > len(stored) * 0.9 and fetched[2] < len(stored) / 5


@pytest.mark.parametrize("rows", [10, 100_000])
@pytest.mark.parametrize("answer", [Answer(400, "InvalidArgument"), Answer(416, "Range"), None])
def test_a_store_need_not_count_a_range_from_the_end(bucket, rows, answer):
    def rule(request):
        if not request.headers.get("Range", "").startswith("bytes=-"):
            return None
        if answer is None:
            del request.headers["Range"]
            signed = bucket.server.sign("GET", request.target, b"", "")
            for name, value in signed.items():
                del request.headers[name]
                request.headers[name] = value
        return answer

    bucket.server.put(f"{bucket.url}/a.parquet", parquet_bytes(pyarrow.array(range(rows))))
    bucket.proxy.rule = rule
    query = f"SELECT sum(n) FROM parquet.`{bucket.url}/a.parquet`"
    assert bucket.rows(query) == [(sum(range(rows)),)]


def table_of_row_groups(bucket, files):
    """Each file has three row groups that are large enough to keep."""
    for n in range(files):
        ids = range(n * 210_000, (n + 1) * 210_000)
        file = io.BytesIO()
        rows = pyarrow.table({"id": ids, "a": ids, "b": ids})
        pyarrow.parquet.write_table(rows, file, row_group_size=70_000, use_dictionary=False)
        writer = pyarrow.parquet.read_metadata(file).created_by.encode()
        # The chunks of Spark's writer can be copied.
        stored = file.getvalue().replace(writer, b"parquet-mr version 1.".ljust(len(writer), b"9"))
        bucket.server.put(f"{bucket.url}/t/part-{n}.parquet", stored)
    bucket.run(f"CONVERT TO DELTA parquet.`{bucket.url}/t`")
    return f"delta.`{bucket.url}/t`"


def test_a_rewrite_reads_each_row_group_in_one_request(bucket):
    table = table_of_row_groups(bucket, 2)
    with bucket.proxy.recording() as seen:
        bucket.run(f"OPTIMIZE {table}")
    ranges = [it.headers["Range"] for it in seen if summary([it]) == ["GET data"]]
    assert sum(not it.startswith("bytes=-") for it in ranges) == 6
    assert bucket.rows(f"SELECT count(*), sum(a + b - 2 * id) FROM {table}") == [(420_000, 0)]


def test_rewrites_outlast_failed_requests(bucket):
    table = table_of_row_groups(bucket, 3)
    bucket.proxy.rule = at_random(0.15, seed=1)
    bucket.run(
        f"UPDATE {table} SET a = a + 1 WHERE id % 1000 = 0",
        f"DELETE FROM {table} WHERE id % 100000 = 1",
    )
    assert bucket.proxy.faults
    query = f"SELECT count(*), sum(a - id), sum(b - id) FROM {table}"
    assert bucket.rows(query) == [(630_000 - 7, 630, 0)]
