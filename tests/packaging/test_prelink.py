import os
import re
import subprocess


def symbols_of_duckdb_looked_up(**variables):
    environment = os.environ | {"LD_DEBUG": "bindings"} | variables
    command = ["lochan", "--format", "csv", "-c", "SELECT sum(id) AS n FROM range(10)"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["n", "45"]
    return len(re.findall(r"file \S+/libduckdb.so .* symbol `\w*duckdb", done.stderr))


def test_duckdb_hardly_looks_up_its_own_symbols(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    original = os.environ["LOCHAN_DUCKDB_SOURCE"] + "/lib"
    assert symbols_of_duckdb_looked_up(LD_LIBRARY_PATH=original) > 10_000
    assert symbols_of_duckdb_looked_up() < 200
