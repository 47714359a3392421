"""A text file gives the same rows and errors in parts, by the fast paths, as one thread reads."""

import csv
import datetime
import gzip
import io
import json
import random
import warnings

import lochan
import pytest

INTEGERS = ["0", "-0", "2147483647", "2147483648", "-2147483648", "-2147483649", "128", "-128"]
INTEGERS += ["9007199254740992", "9007199254740993", "9223372036854775807", "9223372036854775808"]
INTEGERS += ["-9223372036854775808", "18446744073709551617", "007", "+7", " 7", "7.0", "1e3", "-"]
FRACTIONS = ["-0.0", "1.250", "0.125", "1234.567", "1,250", "8,10", "1.", ".5", "01.5", "1.2.3"]
FRACTIONS += ["1e-400", "1E5", "NaN", "Inf", "99999.99", "131072.01", "9999999999999.995", "5"]
FRACTIONS += ["70368744177664.01", "0.1234567890123456789012", "0." + "0" * 37 + "1", "1.005"]
DATES = ["2024-02-29", "2023-02-29", "0000-01-01", "9999-12-31", "1582-10-10", "2024-00-10"]
DATES += ["2024-1-05", "2024-13-01", "2024-01-0x", "2024-01-01 00:00:00", "20240101", "2024"]
TIMES = ["2024-03-31T02:30:00", "2024-10-27 02:30:00", "2024-01-01 24:00:00", "2024-01-01"]
TIMES += ["2024-01-01 23:59:60", "2024-01-01 10:00", "0000-01-01T00:00:00Z", "1500-01-01 10:00:00"]
ENDINGS = [".", ".5", ".123456789", "Z", "z", "+01:30", "-17:59", "+18:30", "+01:60", " UTC", ".1Z"]
TIMES += [f"2024-06-01T10:00:00{ending}" for ending in ENDINGS]
WORDS = ["a", "Zoë", "漢", "😀", " ", "x y", "c0", "Total", "NA", "#", "'", "w" * 70, "{", "}"]
AWKWARD = [",", ";", '"', "\\", "\n", "\r\n", "\r", "\t", "\0", "}\n{", '"\n1,"']


def moment(rng):
    return datetime.datetime(1950, 1, 1) + datetime.timedelta(seconds=rng.randrange(4 * 10**9))


def fraction(rng):
    return rng.choice([f"{rng.uniform(-9999, 9999):.2f}", f"{rng.uniform(1, 9):.16f}"])


# For each kind of column: its usual texts, its odd ones, and the types that it may be declared with.
KINDS = {
    "int": (lambda rng: str(rng.randint(-99, 9999)), INTEGERS, ["TINYINT", "INT", "DECIMAL(4,1)"]),
    "long": (lambda rng: str(rng.getrandbits(rng.randint(1, 63))), INTEGERS, ["BIGINT", "DOUBLE"]),
    "double": (fraction, FRACTIONS + INTEGERS, ["DOUBLE", "FLOAT", "DECIMAL(38,16)"]),
    "price": (lambda rng: f"{rng.uniform(0, 20):.3f}", FRACTIONS, ["DOUBLE", "DECIMAL(6,3)"]),
    "bool": (
        lambda rng: rng.choice(["true", "false"]),
        ["TRUE", "False", "t", "alse"],
        ["BOOLEAN"],
    ),
    "date": (lambda rng: str(moment(rng).date()), DATES, ["DATE", "TIMESTAMP"]),
    "time": (lambda rng: str(moment(rng)), TIMES, ["TIMESTAMP", "TIMESTAMP_NTZ"]),
    "text": (lambda rng: "".join(rng.choices(WORDS, k=rng.randrange(4))), AWKWARD, ["STRING"]),
}
MODES = [{}, {"mode": "PERMISSIVE"}, {"mode": "DROPMALFORMED"}, {"mode": "FAILFAST"}]


def draw_text(rng, kind, mess):
    usual, odd, _ = KINDS[kind]
    if rng.random() < 0.05:
        return None
    if kind == "text":
        return usual(rng) + (rng.choice(odd) + usual(rng) if rng.random() < 5 * mess else "")
    return rng.choice(odd) if rng.random() < mess else usual(rng)


def draw_options(rng, kinds, extras):
    options = rng.choice(MODES) | {key: value for key, value in extras if rng.random() < 0.07}
    columns = [f"c{i} {rng.choice(KINDS[kind][2])}" for i, kind in enumerate(kinds)]
    if rng.random() < 0.4:
        options["useSparkRules"] = "true"
        columns += ["_corrupt_record STRING"] * rng.randrange(2)
    if rng.random() < 0.4:
        options["schema"] = ", ".join(columns)
    elif rng.random() < 0.2:
        options["schemaHints"] = columns[0]
    return options


SHARED_OPTIONS = [
    ("timeZone", "Europe/Oslo"),
    ("dateFormat", "yyyyMMdd"),
    ("rescuedDataColumn", "rest"),
    ("multiLine", "true"),
]
CSV_OPTIONS = [("nullValue", "NA"), ("comment", "#"), ("skipRows", "1"), ("nanValue", "5")]
CSV_OPTIONS += [("decimalSeparator", ","), ("decimalSeparator", "."), ("escape", '"')]
CSV_OPTIONS += [("quote", ""), ("ignoreLeadingWhiteSpace", "true"), ("header", "false")]


def messy_csv(rng, count, mess):
    kinds = rng.choices(list(KINDS), k=rng.randint(1, 5))
    separator, escape = rng.choice(",,,,;\t"), rng.choice('""\\')
    quoting = rng.choice([0, 0, 0.2, 1])

    def cell(text):
        if text is None:
            return ""
        if rng.random() >= quoting and not set(text) & set(f'{separator}"\r\n'):
            return text
        return '"' + "".join(escape * (c in ('"', escape)) + c for c in text) + '"'

    header = separator.join(f"c{i}" for i in range(len(kinds)))
    bare = separator * (len(kinds) - 1)
    lines = [header]
    for _ in range(count):
        line = separator.join(cell(draw_text(rng, kind, mess)) for kind in kinds)
        if rng.random() < mess:
            harmless = ["", " ", header, header.upper(), f"{line}{separator}", '# "', "Total"]
            faulty = [f"{line}{separator}x", f'x"{line}', f'"x"y{line}', f"{line}\r{line}"]
            line = rng.choice([*harmless, *faulty, *["\n".join([bare] * rng.randint(1, 90))] * 4])
        lines.append(line)
    lines += rng.choice([[], [""], [""], [bare] * 60, [f"Total{bare}", *[bare] * 60]])
    options = draw_options(rng, kinds, SHARED_OPTIONS + CSV_OPTIONS)
    if "useSparkRules" in options:
        options = {"header": "true", "inferSchema": "true", "sep": separator} | options
    refused = "decimalSeparator" if "useSparkRules" in options else "nanValue"
    options.pop(refused, None)
    return lines, options


JSON_OPTIONS = [("inferTimestamp", "true"), ("prefersDecimal", "true"), ("allowComments", "true")]
JSON_OPTIONS += [("primitivesAsString", "true"), ("allowNumericLeadingZeros", "true")]
JSON_OPTIONS += [("allowUnquotedControlChars", "true")]


def messy_json(rng, count, mess):
    kinds = rng.choices(list(KINDS), k=rng.randint(1, 5))
    comma, colon = rng.choice([(",", ":"), (", ", ": ")] * 3 + [(",\n  ", " : ")])
    nesting = [
        rng.choice(["%s"] * 6 + ['{"a":{},"a long inner key":%s}', "[%s,null]"]) for _ in kinds
    ]

    def value(kind):
        text = draw_text(rng, kind, mess)
        if text is None or rng.random() < mess / 4:
            return rng.choice(
                ["null"] * 9 + ['""', "[]", "{}", "'x'", "1", "nul"][: int(mess * 99)]
            )
        is_string = kind in ("date", "time", "text") or rng.random() < mess / 4
        return json.dumps(text, ensure_ascii=rng.random() < 0.1) if is_string else text

    lines = []
    for _ in range(count):
        members = [f'"c{i}"{colon}{nesting[i] % value(kind)}' for i, kind in enumerate(kinds)]
        if rng.random() < mess:
            members = rng.sample([*members, members[0], '"new":1', '"C0":2'], len(members))
        line = "{" + comma.join(members) + "}"
        if rng.random() < mess / 2:
            harmless = ["", f" {line} ", line * 2, f"[{line},\n{line}]", f"[{line},{line}]"]
            faulty = [
                line[:-1],
                f"[{line}",
                f"{line}x",
                "7",
                '{"c0":"}\n{"}',
                f"/* {line}\n{line}*/",
            ]
            line = rng.choice(harmless * 2 + faulty)
        lines.append(line)
    return lines + [""] * rng.randrange(2), draw_options(rng, kinds, SHARED_OPTIONS + JSON_OPTIONS)


@pytest.fixture
def read(lake, monkeypatch):
    """Runs a query on parts of a size, or with 0 on the general path alone."""
    con = lake.connect(threads=3)

    def run(query, part_bytes):
        monkeypatch.setenv("LOCHAN_TEXT_PART_BYTES", str(part_bytes))
        return con.sql(query).rows()

    yield run
    con.close()


def outcome(read, path, content, options, columns, part_bytes):
    # A file that was written anew has its schema inferred anew.
    path.write_bytes(content)
    listed = "".join(f", {key} => '{value}'" for key, value in options.items())
    row = f"struct({columns})"
    query = f"SELECT typeof({row}), string({row}) FROM read_files('{path}'{listed})"
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        try:
            rows = read(query, part_bytes)
        except lochan.Error as error:
            read("SELECT 1", 0)  # It takes the notices of the parts that ended before the error.
            return str(error)
    return rows, {str(notice.message).split(": ")[-1] for notice in notices}


@pytest.mark.parametrize(("kind", "draw"), [("csv", messy_csv), ("json", messy_json)])
def test_messy_files_read_as_on_the_general_path(lake, read, seed, long, kind, draw):
    cases = 3000 if long else 150
    failures = 0
    for number in range(cases):
        rng = random.Random(f"{seed} {number}")
        # Some are longer than the window of a reader.
        count = 9000 if number % 75 == 74 else rng.randint(1, 120)
        lines, options = draw(rng, count, rng.choice([0, 0.3, 1, 1, 6]) / max(count, 30))
        content = rng.choice(["\n"] * 5 + ["\r\n", "\r\n", "\r"]).join(lines).encode()
        content = rng.choice([b""] * 9 + [b"\xef\xbb\xbf"]) + content
        if rng.random() < 0.05:
            place = rng.randrange(len(content))
            content = content[:place] + rng.choice([b"\xff", b"\xe6\xbc"]) + content[place:]
        if rng.random() < 0.03:
            content = gzip.compress(content)
        case = (lake.root / f"a.{kind}", content, options, rng.choice(["*", "*", "*", "c0"]))
        wanted = outcome(read, *case, 0)
        failures += isinstance(wanted, str)
        for part_bytes in (len(content) // rng.randint(2, 30) + 1, 2**40):
            assert outcome(read, *case, part_bytes) == wanted, (number, part_bytes, options)
    assert failures < cases / 2


def typed_rows(rng, count):
    return [
        (
            n,
            rng.getrandbits(63),
            rng.choice([round(rng.uniform(-999, 999), 2), rng.random(), rng.random() * 1e12]),
            rng.random() < 0.5,
            "x" + "".join(rng.choices(WORDS * 4 + AWKWARD[:3] + AWKWARD[4:7], k=rng.randrange(4))),
        )
        for n in range(count)
    ]


@pytest.mark.parametrize("rules", ["false", "true"])
def test_parts_give_the_rows_that_python_reads(lake, read, seed, rules):
    rows = typed_rows(random.Random(seed), 10_000)
    if rules == "true":
        rows = [row for row in rows if not set(row[-1]) & set("\r\n")]
    table = io.StringIO()
    csv.writer(table).writerows([list("abcde"), *rows])
    lines = [json.dumps(dict(zip("abcde", row, strict=True)), ensure_ascii=False) for row in rows]
    for name, content in [("a.csv", table.getvalue()), ("a.json", "\n".join(lines))]:
        options = f"useSparkRules => {rules}, header => true, inferSchema => true, escape => '\"'"
        query = f"SELECT a, b, c, d, e FROM read_files('{lake.file(name, content)}', {options})"
        for part_bytes in (9_000, 300_000):
            assert read(query, part_bytes) == rows


def test_the_first_error_is_shown_with_its_line(lake, read):
    lines = [f'{"x" if n >= 700 else n},"two\nlines"' for n in range(2000)]
    path = lake.file("a.csv", "\n".join(["n,s", *lines]))
    with pytest.raises(lochan.Error, match="line 1402: 'x' does not fit"):
        read(f"SELECT * FROM read_files('{path}', schema => 'n INT, s STRING')", 500)


def test_a_row_knows_its_index_in_a_large_file(lake, read):
    path = lake.file("a.csv", "n\n" + "".join(f"{n}\n" for n in range(3000)))
    assert read(f"SELECT count_if(n = _metadata.row_index) FROM read_files('{path}')", 500) == [
        (3000,)
    ]


@pytest.mark.parametrize("rules", ["false", "true"])
def test_aggregates_and_windows_meet_the_rows_in_the_order_of_the_file(lake, read, rules):
    numbers = list(range(60_000))
    path = lake.file("a.json", "".join(f'{{"n":{n}}}\n' for n in numbers))
    rows = f"read_files('{path}', useSparkRules => {rules})"
    ends = f"SELECT first(n), last(n) FROM {rows} GROUP BY n % 7 ORDER BY 1"
    assert read(ends, 5000) == [(n, numbers[n::7][-1]) for n in range(7)]
    assert read(f"SELECT collect_list(n) FROM {rows} WHERE n % 2 = 0", 5000) == [(numbers[::2],)]
    numbered = f"SELECT n, row_number() OVER (ORDER BY 1) AS place FROM {rows}"
    assert read(f"SELECT count_if(place <> n + 1) FROM ({numbered})", 5000) == [(0,)]
