"""A rewrite copies the column chunks in which nothing changes, where that is safe."""

import datetime
import json
from decimal import Decimal

import deltalake
import pyarrow
import pyarrow.compute
import pyarrow.parquet
import pytest

from peers.foreign import ForeignTable, field

GROUP_ROWS = 4000
ROWS = 3 * GROUP_ROWS
# By this target, the tests' files are large and their row groups are worth keeping.
SMALL_TARGET = "'delta.targetFileSize' = '100000'"
# Another writer encodes in its own way, so bytes that stay the same were copied.
COLUMNS = {"id", "n", "price", "money", "day", "moment", "name", "point"}
COPYABLE = COLUMNS - {"price"}  # That writer's bounds would hide a NaN.


def sample(first=0, rows=ROWS):
    ids = range(first, first + rows)
    start = datetime.datetime(1500, 1, 1, tzinfo=datetime.UTC)
    return pyarrow.table(
        {
            "id": ids,
            "n": pyarrow.array([i % 7 or None for i in ids], pyarrow.int32()),
            "price": [float("nan") if i == 5 else i / 4 for i in ids],
            "money": pyarrow.array([Decimal(i - 9) / 4 for i in ids], pyarrow.decimal128(12, 2)),
            "day": [start.date() + datetime.timedelta(i) for i in ids],
            "moment": [start + datetime.timedelta(i) for i in ids],
            "name": [f"name {i}" for i in ids],
            "point": [{"x": i, "y": str(i % 9)} if i % 11 else None for i in ids],
        }
    )


def live_files(lake):
    actions = pyarrow.table(deltalake.DeltaTable(lake.path("t")).get_add_actions())
    return [lake.path("t") / path for path in actions["path"].to_pylist()]


def chunks_of(lake):
    """The bytes of the table's chunks, by top-level column."""
    chunks = {}
    for path in live_files(lake):
        data, footer = path.read_bytes(), pyarrow.parquet.read_metadata(path)
        for group in map(footer.row_group, range(footer.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                start = chunk.dictionary_page_offset or chunk.data_page_offset
                name = chunk.path_in_schema.split(".")[0]
                chunks.setdefault(name, []).append(data[start:][: chunk.total_compressed_size])
    return chunks


def copied_by(lake, statement):
    """Runs it, and gives the share of each column's old chunks that lives on, if any does."""
    before = chunks_of(lake)
    lake.run(statement)
    after = chunks_of(lake)
    kept = {name: sum(c in after.get(name, ()) for c in old) for name, old in before.items()}
    return {name: count / len(before[name]) for name, count in kept.items() if count}


def assert_rows(lake, query):
    """The table holds the query's rows, and the log's statistics are those of the rows."""
    text = "SELECT CAST(struct(*) AS STRING) AS row FROM ({}) ORDER BY row"
    assert lake.rows(text.format("SELECT * FROM t")) == lake.rows(text.format(query))
    for add in lake.actions("t", lake.history("t")[-1]["version"], "add"):
        stats = json.loads(add["stats"], parse_float=Decimal)
        rows = pyarrow.parquet.read_table(lake.path("t") / add["path"])
        assert stats["numRecords"] == len(rows)
        for name in {"id", "n", "money", "name", "list"} & set(rows.column_names):
            assert stats["nullCount"][name] == rows[name].null_count
            if name != "list":
                bounds = {"min": stats["minValues"].get(name), "max": stats["maxValues"].get(name)}
                assert bounds == pyarrow.compute.min_max(rows[name]).as_py()


def adopt(lake, *tables, target=SMALL_TARGET):
    """Has deltalake write a file for each, as the table t. The view `old` keeps showing them."""
    groups = deltalake.WriterProperties(max_row_group_size=GROUP_ROWS, compression="SNAPPY")
    for rows in tables:
        deltalake.write_deltalake(lake.root / "t", rows, mode="append", writer_properties=groups)
    lake.run(
        f"CREATE TABLE t LOCATION '{lake.root / 't'}'",
        f"ALTER TABLE t SET TBLPROPERTIES ({target})",
        f"CREATE VIEW old AS SELECT * FROM t VERSION AS OF {len(tables)}",
    )


def old_with(**values):
    columns = (f"{values.get(name, name)} AS {name}" for name in sample(rows=1).column_names)
    return f"SELECT {', '.join(columns)} FROM old"


def test_an_update_encodes_only_the_chunks_that_it_changes(lake):
    adopt(lake, sample())
    copied = copied_by(lake, "UPDATE t SET n = -id, name = NULL WHERE id IN (0, 2047, 2048, 11999)")
    assert copied == dict.fromkeys(COPYABLE, 1) | {"n": 1 / 3, "name": 1 / 3}
    changed = "id IN (0, 2047, 2048, 11999)"
    assert_rows(lake, old_with(n=f"IF({changed}, -id, n)", name=f"IF({changed}, NULL, name)"))
    assert lake.metrics("t")["numCopiedRows"] == ROWS - 4
    assert lake.rows("SELECT id FROM t WHERE price > 1e9") == [(5,)]


def test_a_delete_copies_the_other_row_groups_and_keeps_no_trace(lake):
    adopt(lake, sample())
    assert copied_by(lake, "DELETE FROM t WHERE id = 11999") == dict.fromkeys(COPYABLE, 2 / 3)
    assert_rows(lake, "SELECT * FROM old WHERE id != 11999")


def test_the_clauses_of_a_merge_patch_and_drop_in_one_pass(lake):
    adopt(lake, sample(), sample(ROWS))
    copied = copied_by(
        lake,
        f"""MERGE INTO t USING (SELECT id * 7919 % {2 * ROWS} AS k FROM range(9000)) ON id = k
        WHEN MATCHED AND id < 100 THEN DELETE
        WHEN MATCHED AND id % 2 = 0 THEN UPDATE SET point.y = name, n = 0
        WHEN MATCHED THEN UPDATE SET name = repeat(name, 2), n = NULL""",
    )
    assert copied == dict.fromkeys({"id", "money", "day", "moment"}, 5 / 6)
    hit = f"id IN (SELECT id * 7919 % {2 * ROWS} FROM range(9000))"
    even, odd = f"{hit} AND id % 2 = 0", f"{hit} AND id % 2 = 1"
    expected = old_with(
        n=f"CASE WHEN {even} THEN 0 WHEN {odd} THEN NULL ELSE n END",
        name=f"IF({odd}, repeat(name, 2), name)",
        point=f"IF({even}, named_struct('x', point.x, 'y', name), point)",
    )
    assert_rows(lake, f"{expected} WHERE NOT ({hit} AND id < 100)")


def test_rows_of_small_files_leave_while_those_of_large_ones_are_patched(lake):
    adopt(lake, sample(), sample(ROWS, 10))
    lake.run("UPDATE t SET n = n + 1 WHERE id % 3 = 0")
    assert_rows(lake, old_with(n="IF(id % 3 = 0, n + 1, n)"))


def test_rows_behind_a_deletion_vector_stay_deleted(lake):
    adopt(lake, sample())
    lake.run(
        "ALTER TABLE t SET TBLPROPERTIES (delta.enableDeletionVectors = true)",
        "DELETE FROM t WHERE id BETWEEN 10 AND 19",
        "ALTER TABLE t SET TBLPROPERTIES (delta.enableDeletionVectors = false)",
    )
    assert copied_by(lake, "UPDATE t SET n = id WHERE id % 5 = 0")["id"] == 2 / 3
    assert_rows(lake, old_with(n="IF(id % 5 = 0, id, n)") + " WHERE id NOT BETWEEN 10 AND 19")


def test_the_change_feed_has_whole_rows(lake, last_changes):
    adopt(lake, sample().select(["id", "n", "name"]), target="'delta.targetFileSize' = '50000'")
    lake.run("ALTER TABLE t SET TBLPROPERTIES (delta.enableChangeDataFeed = true)")
    assert copied_by(lake, "UPDATE t SET n = 9 WHERE id = 1")["name"] == 1
    assert last_changes("t") == [
        ("update_postimage", 1, 9, "name 1"),
        ("update_preimage", 1, 1, "name 1"),
    ]


def test_a_patched_row_is_checked(lake):
    adopt(lake, sample())
    lake.run("ALTER TABLE t ADD CONSTRAINT short CHECK (coalesce(n, 0) <= length(name) + 9)")
    lake.fails("UPDATE t SET n = 99 WHERE id = 7", "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "name 7")


def test_chunks_of_an_older_schema_are_encoded_anew(lake):
    adopt(lake, sample())
    lake.skip_cross_check()
    before = chunks_of(lake)
    lake.run(
        "ALTER TABLE t SET TBLPROPERTIES (delta.enableTypeWidening = true)",
        "ALTER TABLE t ALTER COLUMN n TYPE BIGINT",
        "ALTER TABLE t ALTER COLUMN money TYPE DECIMAL(14, 4)",
        "ALTER TABLE t ADD COLUMNS (point.z INT, extra STRING FIRST)",
        "UPDATE t SET price = 0 WHERE id = 1",
    )
    added = lake.actions("t", lake.history("t")[-1]["version"], "add")
    data = b"".join((lake.path("t") / add["path"]).read_bytes() for add in added)
    assert {name for name, old in before.items() if old[0] in data} == COPYABLE - {
        "n",
        "money",
        "point",
    }
    expected = old_with(
        price="IF(id = 1, 0, price)",
        money="CAST(money AS DECIMAL(14, 4))",
        point="IF(point IS NULL, NULL, named_struct('x', point.x, 'y', point.y, 'z', int(NULL)))",
    )
    assert_rows(lake, f"SELECT string(NULL) AS extra, * FROM ({expected})")


@pytest.mark.parametrize("version", ["1.0.0", "2.12.0"])
def test_plain_integers_of_a_narrow_range_are_packed_once(lake, version):
    ids = range(-35_000, 35_000)
    wide = [(i * 0x9E3779B97F4A7C15) % 2**64 - 2**63 for i in ids]
    rows = pyarrow.table({"id": ids, "wide": wide, "n": [0] * len(ids)})
    plain = deltalake.WriterProperties(
        compression="SNAPPY",
        default_column_properties=deltalake.ColumnProperties(dictionary_enabled=False),
    )
    deltalake.write_deltalake(lake.root / "t", rows, writer_properties=plain)
    lake.run(
        f"CREATE TABLE t LOCATION '{lake.root / 't'}'",
        f"ALTER TABLE t SET TBLPROPERTIES ({SMALL_TARGET},"
        f" 'delta.parquet.format.version' = '{version}')",
    )
    packs, update = version != "1.0.0", "UPDATE t SET n = n + 1 WHERE id = 0"
    assert set(copied_by(lake, update)) == ({"wide"} if packs else {"id", "wide"})
    assert (len(chunks_of(lake)["id"][0]) < len(ids) / 10) == packs
    assert set(copied_by(lake, update)) == {"id", "wide"}
    expected = [(i, w, 2 * (i == 0)) for i, w in zip(ids, wide, strict=True)]
    assert lake.rows("SELECT * FROM t ORDER BY id") == expected


def test_another_codec_is_not_copied(lake):
    adopt(lake, sample())
    lake.run("SET spark.sql.parquet.compression.codec = zstd")
    assert copied_by(lake, "UPDATE t SET n = 0 WHERE id = 1") == {}


def test_optimize_copies_large_row_groups_and_merges_small_ones(lake):
    adopt(lake, sample(0, 10), sample(10, 10), target="'delta.targetFileSize' = '64mb'")
    lake.run("OPTIMIZE t")
    assert [pyarrow.parquet.read_metadata(f).num_row_groups for f in live_files(lake)] == [1]
    for first in (100, 70_100):
        rows = pyarrow.table({"id": range(first, first + 70_000)})
        deltalake.write_deltalake(lake.path("t"), rows, mode="append", schema_mode="merge")
    lake.run("CREATE TABLE twin AS SELECT * FROM t")
    assert copied_by(lake, "OPTIMIZE t")["id"] >= 2 / 3
    assert len(live_files(lake)) == 1
    assert_rows(lake, "SELECT * FROM twin")
    lake.skip_cross_check()


@pytest.mark.parametrize(("release", "is_legacy"), [("2.4.8", True), ("3.5.0", False)])
def test_a_legacy_calendar_is_not_copied(lake, release, is_legacy):
    table = ForeignTable(
        lake, field("id", "long"), field("day", "date"), properties={"delta.targetFileSize": "999"}
    )
    days = pyarrow.array([-200_000] * 500, pyarrow.date32())
    rows = pyarrow.table({"id": range(500), "day": days})
    file = table.add(rows, footer={"org.apache.spark.version": release})
    # Under a name of the same length, the file passes for one of Spark's.
    writer = pyarrow.parquet.read_metadata(file).created_by.encode()
    file.write_bytes(
        file.read_bytes().replace(writer, b"parquet-mr version 1.".ljust(len(writer), b"9"))
    )
    before = lake.rows(f"SELECT DISTINCT day FROM {table}")
    assert (before != [(days[0].as_py(),)]) == is_legacy
    lake.run(f"UPDATE {table} SET id = -1 WHERE id = 0")
    assert lake.rows(f"SELECT DISTINCT day FROM {table}") == before
    (new,) = table.path.glob("part-*.parquet")
    old_chunk, new_chunk = (
        pyarrow.parquet.read_metadata(path).row_group(0).column(1) for path in (file, new)
    )
    assert (old_chunk.encodings != new_chunk.encodings) == is_legacy


def test_a_rewrite_that_fails_leaves_no_file(lake):
    adopt(lake, sample(), sample(ROWS), sample(2 * ROWS))
    lake.skip_cross_check()
    damaged = live_files(lake)[1]
    chunk = pyarrow.parquet.read_metadata(damaged).row_group(1).column(6)
    with damaged.open("r+b") as file:
        file.seek(chunk.data_page_offset)
        file.write(b"\xff" * 40)
    before = set(lake.path("t").rglob("*"))
    lake.fails("DELETE FROM t WHERE id % 100 = 0", "FAILED_READ_FILE", damaged.name)
    assert set(lake.path("t").rglob("*")) == before


OWN_ROWS = f"""SELECT id, int(id % 7) AS n, IF(id = 5, double('NaN'), id / 4) AS price,
    IF(id % 4000 = 3, NULL, array(id, NULL)) AS list, map(id, string(id)) AS pairs,
    DATE'1500-01-01' + int(id) AS day, parse_json(string(id)) AS v, 'name ' || id AS name
    FROM range({ROWS})"""
OWN_UPDATE = "UPDATE t SET n = -1, pairs = map(0L, name) WHERE id % 1000 = 1"
OWN_RESULT = f"""SELECT id, IF(id % 1000 = 1, -1, n), price, list,
    IF(id % 1000 = 1, map(0L, name), pairs), day, v, name FROM ({OWN_ROWS})"""


@pytest.mark.parametrize(
    "properties",
    ["delta.columnMapping.mode = 'id'", "delta.enableRowTracking = true", "a = 'b'"],
)
def test_own_files_keep_nested_columns_and_identities(lake, properties):
    lake.run(f"CREATE TABLE t TBLPROPERTIES ({SMALL_TARGET}, {properties}) AS {OWN_ROWS}")
    row_ids = "SELECT id, _metadata.row_id FROM t ORDER BY id"
    before = lake.rows(row_ids) if "Tracking" in properties else None
    lake.run(OWN_UPDATE)
    assert_rows(lake, OWN_RESULT)
    assert lake.rows("SELECT id FROM t WHERE price > 1e9") == [(5,)]
    assert lake.value("SELECT count(*) FROM t WHERE list IS NULL") == 3
    assert before is None or lake.rows(row_ids) == before
    schemas = map(pyarrow.parquet.read_schema, lake.path("t").rglob("part-*.parquet"))
    assert len({str(pyarrow.schema(list(schema)[:8])) for schema in schemas}) == 1


@pytest.mark.parametrize("mapping", ["none", "id"])
def test_spark_reads_its_chunks_and_ours_in_one_file(lake, spark, mapping):
    path = lake.root / "t"
    rows = OWN_ROWS.replace("parse_json(string(id))", "timestamp_seconds(id - 9999999999)")
    spark.sql(
        f"CREATE TABLE delta.`{path}` USING delta TBLPROPERTIES ('delta.columnMapping.mode' = "
        f"'{mapping}') AS SELECT /*+ COALESCE(1) */ * FROM ({rows})"
    )
    lake.run(
        f"CREATE TABLE t LOCATION '{path}'", f"ALTER TABLE t SET TBLPROPERTIES ({SMALL_TARGET})"
    )
    assert len(copied_by(lake, OWN_UPDATE)) >= 3
    text = "SELECT CAST(struct(*) AS STRING) AS row FROM ({}) ORDER BY row"
    for where in ("true", "n = -1", "name = 'name 77'", "day = DATE'1500-01-09'"):
        query = f"SELECT * FROM ({OWN_RESULT.replace(OWN_ROWS, rows)}) AS r({{}}) WHERE {where}"
        expected = spark.sql(text.format(query.format("id, n, price, list, pairs, day, v, name")))
        found = spark.sql(text.format(f"SELECT * FROM delta.`{path}` WHERE {where}"))
        assert found.collect() == expected.collect() != []
