"""A few rows of a large row group are found without decoding the rest, and are still right."""

import itertools
import os
import random

import lochan
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from files.test_flat_columns import KINDS, random_column, settle


def write_keyed_file(rng, path, rows):
    """The key ascends, perhaps with repeats, strays and NULLs, and `bucket` is scattered."""
    first, repeats = rng.choice([0, -rows // 2, 10**9]), rng.choice([1, 1, 3])
    keys = [first + row // repeats for row in range(rows)]
    for _ in range(rng.choice([0, 5])):
        keys[rng.randrange(rows)] = rng.choice(keys)
    gap = rng.randrange(rows)
    keys[gap : gap + 3000] = rng.choice([keys[gap : gap + 3000], [None] * min(3000, rows - gap)])
    columns = {
        "key": pa.array(keys, rng.choice([pa.int32(), pa.int64()])),
        "bucket": pa.array([row * 7919 % 10007 for row in range(rows)]),
        "long": pa.array([rng.randbytes(rng.choice([0, 9, 30])) for _ in range(rows)]),
    }
    for name in rng.sample(list(KINDS), 4):
        part = random_column(rng, name, 3001)
        columns[name] = pa.concat_arrays([part] * (rows // 3001 + 1))[:rows]
    fields = [
        pa.field(name, column.type, nullable=column.null_count > 0 or rng.random() < 0.5)
        for name, column in columns.items()
    ]
    table = pa.table([*columns.values()], pa.schema(fields))
    pq.write_table(
        table,
        path,
        row_group_size=rng.choice([rows, rows, rows // 2 + 1]),
        data_page_size=rng.choice([2000, 100_000, 1 << 30]),
        max_rows_per_page=rng.choice([777, 20_000, rows]),
        dictionary_pagesize_limit=rng.choice([500, 1 << 20]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        compression=rng.choice(["snappy"] * 5 + ["none", "zstd"]),
        store_decimal_as_integer=rng.random() < 0.5,
        write_page_index=rng.random() < 0.7,
        use_dictionary=[name for name in columns if rng.random() < 0.5],
    )
    return table


def random_lookup(rng, table):
    """SQL, and the same condition for pyarrow."""
    key, bucket = pc.field("key"), pc.field("bucket")
    keys = table["key"].drop_null()
    edges = [0, -1, 776, 777, 19_999, 20_000]
    low = keys[rng.choice([rng.choice(edges), rng.randrange(len(keys))])].as_py()
    high, chosen = low + rng.choice([1, 50, 3000, 30_000]), rng.randrange(10007)
    return rng.choice(
        [
            (f"key = {low}", key == low),
            (f"key = {low}", key == low),
            (f"key >= {low} AND key < {high}", (key >= low) & (key < high)),
            (f"key = {low} OR key = {high}", (key == low) | (key == high)),
            (f"bucket = {chosen}", bucket == chosen),
            (f"key > {low} AND bucket <= 20", (key > low) & (bucket <= 20)),
            (f"key IS NULL AND bucket < {chosen}", key.is_null() & (bucket < chosen)),
        ]
    )


def test_random_lookups(lake, seed, long):
    rng = random.Random(seed)
    con = lake.connect(threads=3)
    for number in range(200 if long else 8):
        path = lake.root / f"{number}.parquet"
        table = write_keyed_file(rng, path, rng.choice([25_000, 70_000]))
        # No name of the file is in the cache at first, but the last is asked for often enough.
        names = [path.with_suffix(f".{link}.parquet") for link in range(10)]
        for name in names:
            os.link(path, name)
        if number % 4 == 0:
            settle(path)
        for name in [*names, names[-1], names[-1]]:
            where, condition = random_lookup(rng, table)
            found = con.sql(f"SELECT * FROM parquet.`{name}` WHERE {where}").to_arrow()
            assert found.cast(table.schema).equals(table.filter(condition)), (name, where)
        for name in [path, *names]:
            name.unlink()


@pytest.mark.parametrize("size", [70_000, 3_000_000])
def test_a_long_value_is_found_among_short_ones(lake, size):
    path = lake.root / "a.parquet"
    values = [random.Random(n).randbytes(size if n in (40, 41) else n) for n in range(100)]
    pq.write_table(pa.table({"n": range(100), "v": values}), path, use_dictionary=False)
    for n in 39, 41, 42:
        os.utime(path)
        assert lake.rows(f"SELECT v FROM parquet.`{path}` WHERE n = {n}") == [(values[n],)]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("kind", ["numbers", "bytes", "indexes"])
def test_damage_that_fails_a_scan_never_gives_a_lookup_a_wrong_value(lake, seed, version, kind):
    make = {
        "numbers": int,
        "bytes": lambda n: bytes(n % 3 * 4) + b"%d" % n,
        "indexes": lambda n: n // 20 % 5 if n % 200 < 100 else n * n % 77,
    }[kind]
    rng = random.Random(seed)
    path, rows = lake.root / "a.parquet", 12_000
    table = pa.table({"n": range(rows), "v": [make(n) if n % 50 else None for n in range(rows)]})
    pq.write_table(table, path, use_dictionary=kind == "indexes", data_page_version=version)
    sound, chunk = path.read_bytes(), pq.read_metadata(path).row_group(0).column(1)
    start = chunk.dictionary_page_offset or chunk.data_page_offset
    size, refusals = start + chunk.total_compressed_size - chunk.data_page_offset, 0

    def read(where):
        try:
            return lake.con.sql(f"SELECT v FROM parquet.`{path}` WHERE {where}").to_arrow()
        except lochan.Error as error:
            assert str(path) in str(error)
            return None

    for _ in range(40):
        damaged = bytearray(sound)
        place = chunk.data_page_offset + rng.randrange(rng.choice([min(600, size), size]))
        damaged[place] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        row = rng.randrange(rows)
        found, whole = read(f"n = {row}"), read("true")
        if whole is None:
            assert found is None or found["v"].to_pylist() == [table["v"][row].as_py()], place
        else:
            assert found == whole.slice(row, 1), place
        refusals += whole is None
    assert refusals > 0


def write_indexed_file(path, values):
    """Gives the file's bytes, and the places of its page index."""
    pq.write_table(
        pa.table({"n": values}),
        path,
        max_rows_per_page=1000,
        compression="none",
        use_dictionary=False,
        write_page_index=True,
    )
    data, chunk = path.read_bytes(), pq.read_metadata(path).row_group(0).column(0)
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    return data, range(chunk.data_page_offset + chunk.total_compressed_size, footer)


def test_the_page_index_spares_pages_unless_its_writer_is_unknown(lake):
    path = lake.root / "a.parquet"
    data, _ = write_indexed_file(path, range(5000))
    # Only a query that decodes the first page can see this.
    stray = data.replace((500).to_bytes(8, "little"), (3500).to_bytes(8, "little"))
    query = f"SELECT count(*) FROM parquet.`{path}` WHERE n = 3500"
    path.write_bytes(stray)
    assert lake.rows(query) == [(1,)]
    path.write_bytes(stray.replace(b"parquet-cpp", b"someone-new"))
    assert lake.rows(query) == [(2,)]


def test_an_unsound_page_index_is_passed_over(lake):
    path = lake.root / "a.parquet"
    data, index = write_indexed_file(path, range(5000))
    for start, filler in itertools.product(index[::7], [0, 255]):
        size = index.stop - start
        path.write_bytes(data[:start] + bytes([filler]) * size + data[index.stop :])
        assert lake.rows(f"SELECT n FROM parquet.`{path}` WHERE n = 3500") == [(3500,)]


@pytest.mark.parametrize("stored", [pa.uint32(), pa.int16(), pa.timestamp("ms")])
def test_a_page_index_of_converted_values_loses_no_row(lake, stored):
    path = lake.root / "a.parquet"
    first = 2**31 - 2500 if stored == pa.uint32() else -2500
    values = pa.array(range(first, first + 5000)).cast(stored)
    write_indexed_file(path, values)
    for value in values[::999].to_pylist():
        found = lake.con.sql(f"SELECT count(*) FROM parquet.`{path}` WHERE n = :v", v=value)
        assert found.rows() == [(1,)]
