"""Lochan's own decoder of flat Parquet columns gives the rows that pyarrow does."""

import datetime
import operator
import os
import random
import time
from decimal import Decimal

import lochan
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

INTEGER = ["PLAIN", "DELTA_BINARY_PACKED"]
FLOAT = ["PLAIN", "BYTE_STREAM_SPLIT"]
BYTES = ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
EPOCH = datetime.datetime(1970, 1, 1)


def integer(rng, bits):
    edge = 2 ** rng.choice([bits - 1, rng.randrange(bits)])
    return rng.choice([-edge, edge - 1, rng.randrange(-edge, edge)])


def text(rng):
    size = rng.choice([0, 1, 4, 12, 13, rng.randrange(200)])
    return "".join(rng.choices(rng.choice(["ab", "abcdefgh \0", "aé😀"]), k=size))


def decimal(digits):
    return lambda rng: Decimal(f"{rng.randrange(1 - 10**digits, 10**digits)}e-2")


def moment(unit):
    return lambda rng: EPOCH + datetime.timedelta(**{unit: integer(rng, 40)})


# The stored type, its encodings, and a maker of values.
KINDS = {
    "flag": (pa.bool_(), ["PLAIN", "RLE"], lambda rng: rng.random() < 0.5),
    "i8": (pa.int8(), INTEGER, lambda rng: integer(rng, 8)),
    "i16": (pa.int16(), INTEGER, lambda rng: integer(rng, 16)),
    "i32": (pa.int32(), INTEGER, lambda rng: integer(rng, 32)),
    "i64": (pa.int64(), INTEGER, lambda rng: integer(rng, 64)),
    "u32": (pa.uint32(), INTEGER, lambda rng: integer(rng, 32) + 2**31),
    "f32": (pa.float32(), FLOAT, lambda rng: integer(rng, 20) / 8),
    "f64": (pa.float64(), FLOAT, lambda rng: rng.gauss(0, 1e9)),
    "d4": (pa.decimal128(4, 2), ["PLAIN"], decimal(4)),
    "d9": (pa.decimal128(9, 2), ["PLAIN"], decimal(9)),
    "d18": (pa.decimal128(18, 2), ["PLAIN"], decimal(18)),
    "d38": (pa.decimal128(38, 2), ["PLAIN", "DELTA_BYTE_ARRAY"], decimal(38)),
    "day": (pa.date32(), INTEGER, lambda rng: EPOCH.date() + datetime.timedelta(integer(rng, 16))),
    "ms": (pa.timestamp("ms"), INTEGER, moment("milliseconds")),
    "us": (pa.timestamp("us"), INTEGER, moment("microseconds")),
    "text": (pa.string(), BYTES, text),
    "bytes": (pa.binary(), BYTES, lambda rng: rng.randbytes(rng.randrange(20))),
}
COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def random_column(rng, name, rows):
    data_type, _, make = KINDS[name]
    pool = [make(rng) for _ in range(min(rows, rng.choice([1, 2, 17, 255, 256, 257, 3000])))]
    nulls, longest_run = rng.choice([0, 0, 0.01, 0.5, 1]), rng.choice([1, 1, 20, 3000])
    values = []
    while len(values) < rows:
        value = None if rng.random() < nulls else pool[len(values) * 7919 % len(pool)]
        values += [value] * rng.randint(1, longest_run)
    return pa.array(values[:rows], data_type)


def write_random_file(rng, path, rows):
    columns = {name: random_column(rng, name, rows) for name in rng.sample(list(KINDS), 5)}
    fields = [
        pa.field(name, column.type, nullable=column.null_count > 0 or rng.random() < 0.5)
        for name, column in columns.items()
    ]
    indexed = [name for name in columns if rng.random() < 0.5]
    pq.write_table(
        pa.table([*columns.values()], pa.schema(fields)),
        path,
        row_group_size=rng.choice([rows, rows // 3 + 1]),
        data_page_size=rng.choice([100, 5000, 1 << 20]),
        dictionary_pagesize_limit=rng.choice([500, 1 << 20]),
        write_batch_size=rng.choice([37, 1024]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        compression=rng.choice(["snappy", "snappy", "snappy", "none", "zstd", "gzip", "lz4"]),
        store_decimal_as_integer=rng.random() < 0.5,
        write_statistics=rng.random() < 0.5,
        write_page_index=rng.random() < 0.5,
        use_dictionary=indexed,
        column_encoding={
            name: rng.choice(KINDS[name][1]) for name in columns if name not in indexed
        },
    )


def random_condition(rng, table, markers):
    """SQL, and whether each row passes."""
    name = rng.choice(table.column_names)
    values = table[name].to_pylist()
    constants = [value for value in rng.choices(values, k=2) if value is not None]
    if not constants or rng.random() < 0.1:
        return f"{name} IS NOT NULL", [value is not None for value in values]
    tests = []
    for constant in constants[: rng.randint(1, 2)]:
        marker, symbol = f"v{len(markers)}", rng.choice(list(COMPARISONS))
        markers[marker] = constant
        tests.append((f"{name} {symbol} :{marker}", COMPARISONS[symbol], constant))
    with_nulls = rng.random() < 0.2
    sql = " OR ".join([test[0] for test in tests] + [f"{name} IS NULL"] * with_nulls)
    return f"({sql})", [
        with_nulls if value is None else any(holds(value, bound) for _, holds, bound in tests)
        for value in values
    ]


def settle(path):
    """A file that has only just changed is never cached."""
    while time.time() - path.stat().st_ctime < 0.1:
        time.sleep(0.01)


def test_random_files_and_filters(lake, seed, long):
    rng = random.Random(seed)
    paths = [lake.root / f"{number}.parquet" for number in range(1500 if long else 40)]
    for path in paths:
        write_random_file(rng, path, rng.choice([1, 9, 2047, 2049, 7000]))
    settle(paths[-1])
    for path in paths:
        table = pq.read_table(path)
        # The first query streams the pages, the second fills the cache, and the others read that.
        for _ in range(4):
            markers = {}
            conditions = [random_condition(rng, table, markers) for _ in range(rng.randrange(3))]
            where = " AND ".join(["true", *(sql for sql, _ in conditions)])
            names = rng.sample(table.column_names, 4)
            query = f"SELECT {', '.join(names)} FROM parquet.`{path}` WHERE {where}"
            passes = pa.array([True] * len(table))
            for _, verdicts in conditions:
                passes = pc.and_(passes, pa.array(verdicts))
            expected = table.select(names).filter(passes)
            found = lake.con.sql(query, **markers).to_arrow()
            assert found.cast(expected.schema).equals(expected), (query, markers)


@pytest.mark.parametrize("entries", [255, 256, 65535, 65536, 70000])
def test_a_null_has_an_index_past_the_widest_of_a_dictionary(lake, entries):
    path = lake.root / "a.parquet"
    values = [*range(entries), None, 0, entries - 1, None]
    pq.write_table(pa.table({"n": pa.array(values, pa.int32())}), path)
    assert lake.con.sql(f"SELECT n FROM parquet.`{path}`").to_arrow()["n"].to_pylist() == values


def test_few_rows_are_collected_from_many_pages_and_past_deleted_ones(lake):
    lake.run(
        "CREATE TABLE t TBLPROPERTIES (delta.enableDeletionVectors = true) AS "
        "SELECT id, id % 1000 AS k, repeat(string(id), 5) AS s FROM range(200000)",
        "DELETE FROM t WHERE id % 7 = 0",
    )
    for most in 0, 40, 990:
        found = lake.con.sql(f"SELECT id, s FROM t WHERE k <= {most} ORDER BY id").to_arrow()
        ids = [n for n in range(200000) if n % 7 and n % 1000 <= most]
        assert found.to_pydict() == {"id": ids, "s": [str(n) * 5 for n in ids]}


def test_bad_text_fails_only_a_query_that_reads_it(lake):
    path = lake.root / "a.parquet"
    strings = pa.array(["é".encode(), b"\xff"]).view(pa.string())
    pq.write_table(pa.table({"n": [1, 2], "s": strings}), path, use_dictionary=False)
    settle(path)
    as_bytes = f"read_files('{path}', format => 'parquet', schema => 's BINARY')"
    for _ in range(3):
        assert lake.rows(f"SELECT s FROM {as_bytes}") == [("é".encode(),), (b"\xff",)]
        assert lake.rows(f"SELECT s FROM parquet.`{path}` WHERE n = 1") == [("é",)]
        lake.fails(f"SELECT s FROM parquet.`{path}`", "UNSUPPORTED_FEATURE", "UTF-8")


def test_a_damaged_page_gives_rows_or_names_the_file(lake, seed, long):
    rng = random.Random(seed)
    path, refusals = lake.root / "a.parquet", 0
    for _ in range(1000 if long else 15):
        write_random_file(rng, path, 300)
        sound = path.read_bytes()
        pages_end = len(sound) - 8 - int.from_bytes(sound[-8:-4], "little")
        for _ in range(10):
            damaged = bytearray(sound)
            for place in rng.choices(range(4, pages_end), k=3):
                damaged[place] = rng.choice([0, 255, damaged[place] ^ 1 << rng.randrange(8)])
            path.write_bytes(damaged)
            try:
                assert len(lake.con.sql(f"SELECT * FROM parquet.`{path}`").to_arrow()) == 300
            except lochan.Error as error:
                assert str(path) in str(error)
                refusals += 1
    assert refusals > 0


@pytest.mark.parametrize("how", ["in place", "by renaming"])
def test_a_changed_file_is_never_read_from_the_cache(lake, how):
    path, other = lake.root / "a.parquet", lake.root / "b.parquet"
    # The files have one size, one time and one footer.
    for values in [1, 2, 3], [3, 2, 1], [2, 3, 1]:
        written = path if how == "in place" else other
        pq.write_table(pa.table({"n": values}), written, compression="none")
        os.utime(written, (1, 1))
        written.rename(path)
        for _ in range(4):
            assert lake.rows(f"SELECT n FROM parquet.`{path}`") == [(n,) for n in values]
            settle(path)


def test_the_cache_gives_way_under_a_memory_limit(lake):
    path = lake.root / "a.parquet"
    numbers = pa.array(range(500_000))
    pq.write_table(pa.table({f"c{n}": numbers for n in range(20)}), path, row_group_size=5000)
    settle(path)
    con = lake.connect(memory_limit="64MB", threads=2)
    for _ in range(3):
        query = f"SELECT sum({' + '.join(f'c{n}' for n in range(20))}) FROM parquet.`{path}`"
        assert con.sql(query).rows() == [(20 * sum(range(500_000)),)]
