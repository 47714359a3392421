"""Large statements and deep types within the stated limits work."""

import random


def test_a_hundred_thousand_rows_of_values(lake):
    rows = ", ".join(f"({n}, 'x')" for n in range(100_000))
    assert lake.value(f"SELECT sum(col1) FROM VALUES {rows}") == sum(range(100_000))


def test_five_thousand_alternatives(lake):
    lake.run("CREATE TABLE t AS SELECT id FROM range(20)")
    terms = " OR ".join(f"id = {3 * n}" for n in range(5000))
    assert lake.value(f"SELECT count(*) FROM t WHERE {terms}") == 7


def test_long_chains_within_the_limits(lake):
    assert lake.value("SELECT " + " + ".join(["id"] * 900) + " FROM range(1, 2)") == 900
    assert lake.value("SELECT * FROM (" * 100 + "SELECT 7" + ")" * 100) == 7
    assert len(lake.rows(" UNION ALL ".join(["SELECT 1"] * 500))) == 500


def test_common_tables_that_each_read_the_last_twice(lake):
    steps = ", ".join(f"t{n + 1} AS (SELECT a.x + b.x AS x FROM t{n} a, t{n} b)" for n in range(25))
    assert lake.value(f"WITH t0 AS (SELECT 1 AS x), {steps} SELECT x FROM t25") == 2**25


def test_a_long_chain_in_each_clause(lake):
    chain = " + ".join(["id"] * 200)
    lake.run("CREATE TABLE t AS SELECT id FROM range(3)")
    query = (
        f"SELECT sum({chain}), any_value(transform(array(1), x -> x + {chain})[0]) + {chain}, "
        f"sum({chain}) OVER (ORDER BY {chain}) FROM t WHERE {chain} > 0 GROUP BY id ORDER BY {chain}"
    )
    assert lake.rows(query) == [(200, 401, 200), (400, 801, 600)]


def test_the_deepest_column_is_changed_and_read_back(lake):
    lake.skip_cross_check()
    text = '{"a":' * 128 + "1" + "}" * 128
    file = lake.file("deep.json", f'{{"id":1,"x":{text}}}')
    lake.run(
        "CREATE TABLE t TBLPROPERTIES ('delta.checkpointInterval' = '1', "
        f"'delta.enableChangeDataFeed' = 'true') AS SELECT id, x FROM json.`{file}`",
        "UPDATE t SET id = 2",
    )
    assert lake.connect().sql("SELECT id, to_json(x) FROM t").rows() == [(2, text)]


def test_arrays_sixty_deep_are_read_back(lake):
    value = "id"
    for level in range(30):
        value = (
            f"array(named_struct('a', array({value})))"
            if level % 9 == 0
            else f"array(array({value}))"
        )
    lake.run(f"CREATE TABLE t AS SELECT id, {value} AS x FROM range(3000)")
    wrong = f"SELECT count(*), count_if(to_json(x) <> to_json({value})) FROM t WHERE id % 7 = 3"
    assert lake.rows(wrong) == [(429, 0)]
    lake.run("DROP TABLE t PURGE")  # Arrow, and so delta-rs, cannot check so deep a table.


def test_arrays_forty_deep_are_converted_as_they_are_stored(lake):
    text = "[" * 40 + "1" + "]" * 40
    narrow, wide = ("ARRAY<" * 40 + item + ">" * 40 for item in ("INT", "BIGINT"))
    lake.run(f"CREATE TABLE t (x {wide})", f"INSERT INTO t SELECT from_json('{text}', '{narrow}')")
    assert lake.value("SELECT to_json(x) FROM t") == text
    lake.run("DROP TABLE t PURGE")


def test_large_values_load_in_little_memory(lake):
    draw = random.Random(3)
    lines = (f"{n},{draw.randbytes(40_000).hex()}\n" for n in range(1200))
    path = lake.file("a.csv", "n,body\n" + "".join(lines))
    load = f"CREATE TABLE t AS SELECT * FROM read_files('{path}')"
    lake.cli("--memory-limit", "256MB", "-c", load)
    assert lake.rows("SELECT count(*), sum(length(body)) FROM t") == [(1200, 96_000_000)]


def test_long_arrays_of_numbers_load_in_little_memory(lake):
    numbers = ",".join("7" * 3000)
    path = lake.file("a.json", "".join(f'{{"n":{n},"v":[{numbers}]}}\n' for n in range(2000)))
    load = f"CREATE TABLE t AS SELECT * FROM read_files('{path}')"
    lake.cli("--memory-limit", "128MB", "--threads", "1", "-c", load)
    assert lake.rows("SELECT count(*), sum(size(v)), sum(v[2999]) FROM t") == [
        (2000, 6_000_000, 14_000)
    ]
    lake.run("DROP TABLE t PURGE")  # Checking it with other readers would take many seconds.
