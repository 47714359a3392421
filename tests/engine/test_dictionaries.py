"""Functions over dictionary-encoded columns, which are evaluated once for each entry."""

import random

import lochan
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def words(lake):
    """Each row group has other words, and the same rows also lie in a file without dictionaries."""
    draw = random.Random(7)
    values = [
        draw.choice([None, "bad", *(f" {group * 1000 + draw.randrange(size)}" for _ in range(9))])
        for group, size in enumerate([3, 3000, 200, 1])
        for _ in range(12_000)
    ]
    rows = pa.table({"id": range(len(values)), "word": values})
    for name, encoded in ("encoded", True), ("plain", False):
        path = lake.file(f"{name}.parquet", b"")
        pq.write_table(rows, path, row_group_size=12_000, use_dictionary=encoded)
        lake.run(f"CREATE VIEW {name} AS SELECT * FROM parquet.`{path}`")
    return lake


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id, initcap(concat_ws('-', soundex(word), 'long enough to be stored apart')) FROM {}",
        "SELECT id, try_cast(word AS INT), split(word, '0') FROM {} WHERE id % 3 = 0",
        "SELECT id, CAST(word AS INT) FROM {} WHERE word <> 'bad'",
        "SELECT id, if(word = 'bad', 0, CAST(word AS DECIMAL(9, 2))) FROM {}",
        "SELECT regexp_extract(word, '[1-4]+', 0), count(*) FROM {} GROUP BY ALL",
        "SELECT id, split(word, '[01]')[0], size(reverse(split(word, '2'))) FROM {} WHERE id % 7 > 1",
        "SELECT id, word, str_to_map(word, ',', '0'), parse_json(try_cast(word AS INT)::STRING) FROM {}",
        "SELECT id, from_csv(word, 'n INT, s STRING', map('sep', '0')) AS c, c.s FROM {}",
        "SELECT id, explode(split(word, '0')), if(id % 2 = 0, from_csv(word, 'n INT'), NULL) FROM {}",
        "SELECT split(word, '0'), from_csv(word, 'n INT'), count(*) FROM {} GROUP BY ALL",
        "SELECT a.id, code FROM {} a JOIN VALUES ('B300') b(code) ON soundex(word) = code",
    ],
)
def test_the_rows_are_those_of_a_plain_column(words, query):
    encoded, plain = (words.rows(query.format(v) + " ORDER BY 1, 2") for v in ("encoded", "plain"))
    assert encoded == plain != []


def test_an_entry_that_a_row_has_still_fails(words):
    with pytest.raises(lochan.Error, match="CAST_INVALID_INPUT.*'bad'"):
        words.rows("SELECT sum(CAST(word AS INT)) FROM encoded")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(size(sequence(1, n))) FROM t WHERE n < 100",
        "SELECT sum(if(n < 100, size(array_repeat(0, n)), 0)) FROM t",
        "SELECT sum(n) FROM t WHERE length(s) < 10 AND s RLIKE '^(a+)+$'",
    ],
)
def test_an_entry_that_a_filter_removes_is_never_evaluated(lake, query):
    """Each of the first 500 rows would take seconds."""
    lake.run(
        "CREATE TABLE t AS SELECT if(id < 500, 30000000 + id, id % 10 + 1)::INT AS n,"
        " if(id < 500, repeat('a', 40) || id, 'aa') AS s FROM range(50500)"
    )
    assert lake.value(query) == 275_000


def test_entries_that_rows_have_only_later_get_their_own_results(lake):
    lake.run("CREATE TABLE t AS SELECT id, 'entry number ' || (id DIV 300) AS s FROM range(60000)")
    query = "SELECT initcap(reverse(s)), split(s, ' ')[2], count(*) FROM t WHERE id % 3 = 0"
    assert sorted(lake.rows(query + " GROUP BY ALL")) == sorted(
        (f"{str(n)[::-1]} Rebmun Yrtne", str(n), 100) for n in range(200)
    )
