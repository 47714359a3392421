"""The datasets of a pipeline: their SQL, the edits to it, and the rows that they may hold.

After a kill or a failure the model does not know how far a stream got. So it keeps every state that
the stream could be in, and strikes out those whose rows the table does not hold. None may be left
only if Lochan is wrong.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from .sources import FIRST_REPEAT, LAST_ROW, FileStream, Table, TableStream, Union

NOT_NULL = "DELTA_NOT_NULL_CONSTRAINT_VIOLATED"
AMBIGUOUS = "AUTO_CDC_AMBIGUOUS_SEQUENCE"

# By name: the SQL, and the same for a value of n.
RULES = {
    "positive": ("(n IS NULL OR n > 0) ON VIOLATION QUARANTINE", lambda n: n is None or n > 0),
    "known": ("(n IS NOT NULL) ON VIOLATION QUARANTINE", lambda n: n is not None),
    "small": ("(n IS NULL OR n < 5) ON VIOLATION DROP ROW", lambda n: n is None or n < 5),
    "strict": ("(n IS NOT NULL) ON VIOLATION FAIL UPDATE", lambda n: n is not None),
}


def bag(rows):
    """A form that can be hashed, and in which order does not count."""
    return tuple(sorted(rows, key=repr))


class Screened:
    """A query's edits and a dataset's rules."""

    def __init__(self, life, name):
        self.life, self.rng, self.name = life, life.rng, name
        self.factor = 1
        self.default = None
        self.rules = set()
        self.wants_full_refresh = False

    def n_sql(self):
        return f"coalesce(n * {self.factor}, {self.default or 'NULL'}) AS n"

    def n_of(self, row):
        return self.default if row.n is None else row.n * self.factor

    def rules_sql(self):
        return [f"CONSTRAINT {name} EXPECT {RULES[name][0]}" for name in sorted(self.rules)]

    def screen(self, rows):
        """The rows (id, k, n) to keep and to quarantine, or None if they must fail."""
        kept, rejected = [], []
        for row in rows:
            broken = {name for name in self.rules if not RULES[name][1](row[2])}
            if "strict" in broken:
                return None
            if broken & {"positive", "known"}:
                rejected.append(row)
            elif not broken:
                kept.append(row)
        return kept, rejected

    def edit_query(self):
        self.factor = self.rng.choice([1, -1, 2])
        self.default = self.rng.choice([None, None, 7])

    def edit_rules(self):
        self.rules ^= {self.rng.choice(list(RULES))}

    def full_refresh(self):
        self.wants_full_refresh = True

    def mend_null(self):
        way = self.rng.choice(["query", "rule"])
        if way == "query" or "strict" in self.rules:
            self.default = 7
        else:
            self.rules.add("known")

    def rejects(self):
        return self.life.read(f"SELECT id, k, n FROM {self.name}_quarantine")


class State(NamedTuple):
    progress: tuple
    kept: tuple = ()
    rejected: tuple = ()


class Stream(Screened):
    """A streaming table. A subclass says what new rows make of a state, and what that looks like."""

    def __init__(self, life, name, streams):
        super().__init__(life, name)
        self.input = Union(*streams)
        self.states = {State(self.input.start)}
        self.flow = self.rng.choice([name, "f0"])
        self.may_be_renamed = False

    def events(self):
        swaps = {self.swap_branches: 1.5} if len(self.input.streams) > 1 else {}
        return {self.edit_query: 1.5, self.rename_flow: 0.7, self.full_refresh: 0.5} | swaps

    def swap_branches(self):
        self.input.written.reverse()

    def rename_flow(self):
        self.flow = self.rng.choice([self.name, "f0", "f1"])
        self.may_be_renamed = True

    def before_run(self):
        for stream in self.input.streams:
            stream.before_run()

    def errors(self):
        """Those for which the model sees a cause."""
        errors = {"STREAM_FLOW_RENAMED"} if self.may_be_renamed else set()
        for state in self._starts(is_sure=False):
            errors |= self.input.errors(state.progress)
            errors |= self.row_errors(state, self.input.waiting(state.progress))
        return errors

    def _starts(self, is_sure):
        if not self.wants_full_refresh:
            return self.states
        return {State(self.input.start)} | (set() if is_sure else self.states)

    def check(self, status):
        completed = status == "COMPLETED"
        if self.wants_full_refresh and completed:
            self.start_over()
        after = {
            self.load(state._replace(progress=advance.progress), advance.rows)
            for state in self._starts(is_sure=completed)
            for advance in self.input.advances(state.progress)
            if advance.caught_up or not completed
        } - {None}
        self.wants_full_refresh = False
        assert after, f"{self.name} should not have completed"
        found = self.observe(status)
        self.states = {state for state in after if self.matches(state, found)}
        assert self.states, f"{self.name} holds {found}, and not one of {sorted(after, key=repr)}"

    def start_over(self):
        self.may_be_renamed = False
        for stream in self.input.streams:
            stream.start_over()

    def mend(self, error):
        folders = [each.folder for each in self.input.streams if isinstance(each, FileStream)]
        if error.error_class not in (NOT_NULL, "EXPECTATION_VIOLATION"):
            if not any(stream.mend(error) for stream in self.input.streams):
                self.full_refresh()
        elif folders and self.rng.random() < 0.5:
            folders[0].mend()
        else:
            self.mend_null()


class Appends(Stream):
    def __init__(self, life, name, streams):
        super().__init__(life, name, streams)
        self.flow = self.rng.choice([None, None, self.flow])
        # With a coin, the model knows only which rows the table and the quarantine hold between
        # them. A follower is a stream from both, which must never find a row taken back.
        (variant,) = self.rng.choices(["plain", "private", "coin", "followed"], [4, 1, 1, 1])
        self.is_private = variant == "private"
        self.tosses_coin = variant in ("coin", "followed")
        self.is_followed = variant == "followed"
        self.rules = set(self.rng.sample(list(RULES), self.rng.randint(0, 2)))
        self.may_lag = False  # A killed run may have left the quarantine behind.

    def events(self):
        direct = {} if self.is_private else {self.delete_row: 0.5, self.roll_back: 0.3}
        return super().events() | {self.edit_rules: 1.5} | direct

    def rename_flow(self):
        super().rename_flow()
        self.flow = self.rng.choice([None, self.flow])

    def delete_row(self):
        rows = self.life.read(f"SELECT id FROM {self.name}")
        if rows and not self.tosses_coin:
            (id,) = self.rng.choice(rows)
            self.life.sql(f"DELETE FROM {self.name} WHERE id = {id}")
            self.states = {
                state._replace(kept=bag(row for row in state.kept if row[0] != id))
                for state in self.states
            }

    def roll_back(self):
        """Takes every loaded row away, so that the stream must stop."""
        if self.life.read(f"SELECT id FROM {self.name}") and not self.tosses_coin:
            self.life.sql(f"RESTORE {self.name} VERSION AS OF 0")
            self.states = {state._replace(kept=None) for state in self.states}

    def sql(self):
        columns = ["id INT, k INT, n INT NOT NULL, coin DOUBLE", *self.rules_sql()]
        if self.tosses_coin:
            # NULL must fail or pass whichever way the coin falls.
            columns.append("CONSTRAINT heads EXPECT (coin < 0.5 OR n IS NULL OR n > 4) ON VIOLATION QUARANTINE")  # fmt: skip
        table = f"CREATE {'PRIVATE ' * self.is_private}STREAMING TABLE {self.name} ({', '.join(columns)})"
        query = f"SELECT id, k, {self.n_sql()}, rand() AS coin FROM {self.input.sql()}"
        flow = f";\nCREATE FLOW {self.name}_{self.flow} AS INSERT INTO {self.name} BY NAME"
        flow = flow.replace(f"{self.name}_{self.name}", self.name)
        shown = f";\nCREATE MATERIALIZED VIEW {self.name}_shown AS SELECT * FROM {self.name}"
        follower = (
            f";\nCREATE STREAMING TABLE {self.name}_both AS SELECT id, k, n FROM STREAM({self.name})"
            f" UNION ALL SELECT id, k, n FROM STREAM({self.name}_quarantine)"
        )
        readers = shown * self.is_private + follower * self.is_followed
        return f"{table}{flow if self.flow else ' AS'} {query}{readers}"

    def row_errors(self, state, waiting):
        errors = {"STREAM_TARGET_ROLLED_BACK"} if state.kept is None else set()
        if any(self.n_of(row) is None for row in waiting):
            errors.add("EXPECTATION_VIOLATION" if "strict" in self.rules else NOT_NULL)
        return errors

    def load(self, state, rows):
        if state.kept is None:
            return None if rows else state
        sorted_out = self.screen([(row.id, row.k, self.n_of(row)) for row in rows])
        if sorted_out is None or any(n is None for _, _, n in sorted_out[0]):
            return None
        kept, rejected = sorted_out
        return State(state.progress, bag([*state.kept, *kept]), bag([*state.rejected, *rejected]))

    def observe(self, status):
        self.may_lag = status == "KILLED" or (self.may_lag and status != "COMPLETED")
        if self.is_private and status != "COMPLETED":
            return None
        kept = self.life.read(f"SELECT id, k, n FROM {self.name}{'_shown' * self.is_private}")
        if self.is_followed and status == "COMPLETED":
            assert self.life.read(f"SELECT * FROM {self.name}_both") == bag(kept + self.rejects())
        return kept, None if self.may_lag or self.is_private else self.rejects(), status

    def matches(self, state, found):
        if found is None:
            return True
        kept, rejected, status = found
        if state.kept is None:
            return not kept and status != "COMPLETED"
        if not self.tosses_coin:
            return kept == state.kept and rejected in (None, state.rejected)
        if rejected is None:
            return Counter(kept) <= Counter(state.kept)
        return bag(kept + rejected) == bag(state.kept + state.rejected)


class Changes(Stream):
    """AUTO CDC. A state keeps the events (k, seq, n, kind), and every fifth sequence is a delete."""

    def __init__(self, life, name, streams):
        super().__init__(life, name, streams)
        self.keeps_history = self.rng.random() < 0.5
        self.ignores_nulls = self.rng.random() < 0.3
        self.drops_repeats = False

    def events(self):
        return super().events() | {self.erase_key: 1.5}

    def erase_key(self):
        rows = self.life.read(f"SELECT k FROM {self.name}")
        if rows:
            (key,) = self.rng.choice(rows)
            self.life.sql(f"DELETE FROM {self.name} WHERE k = {key}")
            self.states = {
                state._replace(
                    kept=bag({(*e[:2], None, "erased") if e[0] == key else e for e in state.kept})
                )
                for state in self.states
            }

    def sql(self):
        history = self.keeps_history
        return f"""CREATE TEMPORARY VIEW {self.name}_events AS
  SELECT k, seq, {self.n_sql()} FROM {self.input.sql()} {f"WHERE id < {FIRST_REPEAT}" * self.drops_repeats};
CREATE STREAMING TABLE {self.name} (k INT, n INT NOT NULL{", __START_AT INT, __END_AT INT" * history});
CREATE FLOW {self.name}_{self.flow} AS AUTO CDC INTO {self.name} FROM STREAM({self.name}_events)
  KEYS (k) {"IGNORE NULL UPDATES" * self.ignores_nulls} APPLY AS DELETE WHEN seq % 5 = 0
  SEQUENCE BY seq COLUMNS k, n STORED AS SCD TYPE {1 + history}"""

    def _with(self, state, rows):
        new = {
            (
                row.k,
                row.seq,
                *((None, "delete") if row.seq % 5 == 0 else (self.n_of(row), "upsert")),
            )
            for row in rows
            if row.id < FIRST_REPEAT or not self.drops_repeats
        }
        erased = {event[:2] for event in state.kept if event[3] == "erased"}
        return bag({*state.kept, *(event for event in new if event[:2] not in erased)})

    def row_errors(self, state, waiting):
        events = self._with(state, waiting)
        causes = {
            NOT_NULL: any(event[2:] == (None, "upsert") for event in events),
            AMBIGUOUS: len({event[:2] for event in events}) < len(events),
        }
        return {error for error, holds in causes.items() if holds}

    def load(self, state, rows):
        return state._replace(kept=self._with(state, rows))

    def _replay(self, events):
        """The table's rows, or None if they depend on which of two tied events wins."""
        tied = defaultdict(list)
        for k, seq, n, kind in events:
            tied[k, seq].append((n, kind))
        closed, current = [], {}
        for (k, seq), rivals in sorted(tied.items()):
            # Type 1 forgets an event that gives no value, and cannot see that it is tied.
            if self.ignores_nulls and not self.keeps_history:
                rivals = [rival for rival in rivals if rival[0] is not None] or rivals
            n, kind = rivals[0] if len(rivals) == 1 else (AMBIGUOUS, "upsert")
            old = current.pop(k, None)
            if n is None and old and self.ignores_nulls:
                n = old[0]
            goes_on = old and kind == "upsert" and n == old[0]
            if old and not goes_on:
                closed.append((k, *old, seq))
            if kind == "upsert":
                current[k] = old if goes_on else (n, seq)
        if not self.keeps_history:
            return bag((k, n) for k, (n, _) in current.items())
        return bag(closed + [(k, *version, None) for k, version in current.items()])

    def observe(self, status):
        return self.life.read(f"SELECT * FROM {self.name}")

    def matches(self, state, found):
        return self._replay(state.kept) == found

    def mend_null(self):
        # A NULL that is already in the state can surface later, and only a full refresh mends it.
        self.wants_full_refresh |= self.default is not None
        self.default = 7

    def mend(self, error):
        if error.error_class == AMBIGUOUS and not self.drops_repeats:
            self.drops_repeats = True
        else:
            super().mend(error)


class Mirror(Stream):
    """AUTO CDC from the table's change feed, which must give the table."""

    def __init__(self, life, name, table):
        super().__init__(life, name, [TableStream(table, reads_feed=True)])
        self.table = table

    def events(self):
        return {self.rename_flow: 0.5, self.full_refresh: 0.5}

    def sql(self):
        return f"""CREATE STREAMING TABLE {self.name};
CREATE FLOW {self.name}_{self.flow} AS AUTO CDC INTO {self.name} FROM {self.input.streams[0].sql()}
  KEYS (id) APPLY AS DELETE WHEN _change_type = 'delete' SEQUENCE BY _commit_version COLUMNS id, n"""

    def row_errors(self, state, waiting):
        return set()

    def load(self, state, rows):
        return state

    def observe(self, status):
        return self.life.read(f"SELECT id, n FROM {self.name}")

    def matches(self, state, found):
        (version,) = state.progress
        rows = () if version is None else self.table.commits[version].rows
        return bag((row.id, row.n) for row in rows) == found


def totals(rows):
    groups = defaultdict(list)
    for _, k, n in rows:
        groups[k].append(n)
    return [
        (len(ns), k, sum(filter(None, ns)) if ns.count(None) < len(ns) else None)
        for k, ns in groups.items()
    ]


class Windows(Stream):
    """An aggregation whose one window stays open, until a last row closes it at the end of the life."""

    def __init__(self, life, name, streams):
        super().__init__(life, name, streams)
        self.formulas = set()  # Those by which the stored rows may have been computed.

    def before_run(self):
        super().before_run()
        self.formulas.add(self.n_sql())

    def start_over(self):
        super().start_over()
        self.formulas = {self.n_sql()}

    def sql(self):
        rows = f"SELECT k, {self.n_sql()}, timestamp_seconds(seq) AS ts FROM {self.input.sql()}"
        return f"""CREATE STREAMING TABLE {self.name};
CREATE FLOW {self.name}_{self.flow} AS INSERT INTO {self.name} BY NAME
  SELECT int(count(*)) id, k, int(sum(n)) n FROM ({rows}) WATERMARK ts DELAY OF INTERVAL 1 HOUR
  GROUP BY window(ts, '1 hour'), k"""

    def row_errors(self, state, waiting):
        return {"STATE_STORE_SCHEMA_NOT_COMPATIBLE"} if len(self.formulas) > 1 else set()

    def load(self, state, rows):
        return state._replace(kept=bag([*state.kept, *((r.seq, r.k, self.n_of(r)) for r in rows)]))

    def observe(self, status):
        return self.life.read(f"SELECT id, k, n FROM {self.name}")

    def matches(self, state, found):
        early = [row for row in state.kept if row[0] < LAST_ROW.seq]
        return found == (bag(totals(early)) if len(early) < len(state.kept) else ())


class View(Screened):
    """A materialized view of the table."""

    # Each takes and gives rows (id, k, n).
    QUERIES = (
        ("SELECT * FROM {0}", lambda rows: rows),
        ("SELECT int(count(*)) id, k, int(sum(n)) n FROM {0} GROUP BY k", totals),
        (
            "SELECT a.id, a.k, b.n FROM {0} a JOIN {0} b ON a.k = b.k AND a.id < b.id",
            lambda rows: [
                (a[0], *b[1:]) for a in rows for b in rows if a[1] == b[1] and a[0] < b[0]
            ],
        ),
    )

    def __init__(self, life, name, table: Table):
        super().__init__(life, name)
        self.table = table
        self.query = self.rng.choice(self.QUERIES)
        self.rules = set(self.rng.sample(list(RULES), self.rng.random() < 0.3))
        self.kept = self.rejected = ()
        self.may_lag = False

    def events(self):
        return {self.edit_query: 0.5, self.edit_rules: 0.5, self.full_refresh: 0.2}

    def sql(self):
        rules = f"({', '.join(self.rules_sql())})" if self.rules else ""
        query = self.query[0].format(f"(SELECT id, k, {self.n_sql()} FROM src)")
        return f"CREATE MATERIALIZED VIEW {self.name} {rules} AS {query}"

    def _expected(self):
        return self.screen(self.query[1]([(r.id, r.k, self.n_of(r)) for r in self.table.rows]))

    def before_run(self):
        pass

    def errors(self):
        return set() if self._expected() else {"EXPECTATION_VIOLATION"}

    def check(self, status):
        self.wants_full_refresh = False
        self.may_lag = status == "KILLED" or (self.may_lag and status != "COMPLETED")
        expected = self._expected()
        found = self.life.read(f"SELECT id, k, n FROM {self.name}")
        if status == "COMPLETED" or (status == "KILLED" and found != self.kept):
            assert expected, f"{self.name} should have failed"
            self.kept, self.rejected = map(bag, expected)
        assert found == self.kept, f"{self.name} holds {found}, and not {self.kept}"
        if not self.may_lag:
            assert self.rejects() == self.rejected, f"{self.name} should reject {self.rejected}"

    def mend(self, error):
        self.mend_null()
