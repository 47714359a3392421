"""lochan.spark(), `lochan run` and `pytest --lochan`. Each changes its process, so each has its own."""

import os
import subprocess
import sys

import psutil
import pytest

NO_JAVA = os.environ | {"JAVA_HOME": "none"}


def python(script, *arguments, **options):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=NO_JAVA, **options)


def test_a_session_needs_no_set_up_and_its_server_ends_with_it(lake):
    script = """
import sys, threading, lochan, psutil, pytest
from pyspark.sql import SparkSession

with pytest.raises(lochan.Error, match="INVALID_CONF_VALUE"):
    lochan.spark(sys.argv[1], settings={"spark.sql.session.timeZone": "Mars"})
made = []
starter = threading.Thread(target=lambda: made.append(lochan.spark(sys.argv[1], settings={"n": 7})))
starter.start(), starter.join()
(spark,) = made
spark.sql("CREATE TABLE t AS SELECT ${n} AS n")
assert SparkSession.builder.master("local").getOrCreate() is spark
spark.stop()
assert psutil.Process().children() == []
print(SparkSession.builder.getOrCreate().sql("SELECT n FROM t").collect())
"""
    with python(script, lake.warehouse) as process:
        assert process.stdout.read() == "[Row(n=7)]\n"
    assert process.returncode == 0 and lake.rows("SELECT n FROM t") == [(7,)]


def test_every_kind_of_call_carries_the_token_and_only_long_results_are_released_in_parts(lake):
    script = """
import sys, lochan, pytest
from pyspark.errors import AnalysisException

spark = lochan.spark(sys.argv[1])
with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_NOT_FOUND"):
    spark.table("missing").schema
spark.conf.set("spark.sql.session.localRelationCacheThreshold", "1")
assert spark.createDataFrame([(1,), (2,)], "n INT").count() == 2
assert spark.cloneSession().range(3).count() == 3
assert spark.interruptAll() == []

stub, released = spark.client._stub, []
send = stub.ReleaseExecute
stub.ReleaseExecute = lambda request, **options: (
    released.append(request.release_until.response_id), send(request, **options)
)
assert spark.range(1_000_000).toArrow().num_rows == 1_000_000
spark.stop()
print("3" in released, {"1", "2"} & set(released), "" in released)
"""
    # The clone makes a call as Python exits, when the server has gone.
    command = [sys.executable, "-c", script, lake.warehouse]
    assert subprocess.check_output(command, text=True, timeout=120) == "True set() True\n"


def test_the_server_ends_when_its_process_is_killed(lake):
    script = "import lochan, sys; lochan.spark(sys.argv[1]); print(flush=True); input()"
    # The server shares the pipe for errors, which therefore stays open as long as it lives.
    with python(script, lake.warehouse, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        (server,) = psutil.Process(process.pid).children()
        assert server.name() == "lochan-serve"
        process.kill()
        process.communicate(timeout=120)


def test_a_script_for_a_local_spark_runs_unchanged(lake):
    lake.file("job/helper.py", "TABLE = 'made'")
    script = lake.file(
        "job/main.py",
        """
import sys, helper, pytest
from delta import configure_spark_with_delta_pip
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

given = spark
builder = SparkSession.builder.master("local[*]").appName("job").enableHiveSupport()
builder = builder.config(conf=SparkConf().setMaster("local[2]"))
builder = builder.config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
spark = configure_spark_with_delta_pip(builder).getOrCreate()
assert spark is given and __name__ == "__main__"
spark.sql(f"CREATE TABLE {helper.TABLE} AS SELECT '${{day}}' AS day")
for use in (lambda: spark.sparkContext, lambda: spark.sql("SELECT 1").rdd, SparkContext.getOrCreate):
    with pytest.raises(Exception, match="RDDs and the SparkContext live in Spark's JVM"):
        use()
assert not hasattr(spark, "sparkContext")
print(sys.argv[1:])
sys.exit(42)
""",
    )
    words = ["--help", "[a,b]", "", "serve", "--", "-w"]
    done = lake.cli("run", script, "--var", "day=a=b", "--", *words, status=42, env=NO_JAVA)
    assert (done.stdout, done.stderr) == (f"{words}\n", "")
    assert lake.rows("SELECT day FROM made") == [("a=b",)]


@pytest.mark.parametrize(
    "ending", ["spark.stop()", pytest.param("", marks=pytest.mark.full), "raise SystemExit(0)"]
)
def test_a_script_that_leaves_a_transaction_open_fails(lake, ending):
    script = lake.file("job.py", f"spark.sql('BEGIN TRANSACTION')\n{ending}")
    assert "TRANSACTION_NOT_COMMITTED" in lake.cli("run", script, status=1).stderr


def test_a_script_that_fails_shows_why(lake):
    done = lake.cli("run", lake.file("job.py", "spark.sql('SELECT nothing')"), status=1)
    assert 'job.py", line 1' in done.stderr and "UNRESOLVED_COLUMN" in done.stderr


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.ipynb", "{}", "INVALID_NOTEBOOK"),
        ("databricks.yml", "bundle: {name: b}", "has no job"),
        ("spark-pipeline.yml", "name: p", "not a bundle"),
        ("absent.py", None, "PATH_NOT_FOUND"),
    ],
)
def test_what_cannot_be_run_is_refused(lake, name, content, complaint):
    file = lake.root / name if content is None else lake.file(name, content)
    assert complaint in lake.cli("run", file, status=2).stderr


def run_pytest(folder, *options):
    command = [sys.executable, "-m", "pytest", "-q", *options]
    done = subprocess.run(command, cwd=folder, env=NO_JAVA, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_suite_for_a_local_spark_runs_in_scratch_warehouses(lake):
    lake.file(
        "suite/conftest.py",
        """
import pytest
from pyspark.sql import SparkSession

@pytest.fixture
def own(tmp_path):
    builder = SparkSession.builder.master("local[1]").config("spark.sql.warehouse.dir", str(tmp_path))
    with builder.getOrCreate() as session:
        yield session
""",
    )
    lake.file(
        "suite/test_it.py",
        """
import pytest

@pytest.mark.parametrize("n", [1, 2])
def test_a_stopped_session_leaves_no_table(own, n):
    own.sql(f"CREATE TABLE t AS SELECT {n} AS n")
    assert own.sql("SELECT n FROM t").collect() == [(n,)]

def test_failed_assertions_are_still_explained():
    with pytest.raises(AssertionError, match="assert 2 == 3"):
        assert len("ab") == 3

def test_there_is_a_fixture(spark):
    open("used", "w").write(spark.conf.get("spark.sql.warehouse.dir"))
""",
    )
    assert "4 passed" in run_pytest(lake.root / "suite", "--lochan", "-W", "error::UserWarning")
    warehouse = (lake.root / "suite/used").read_text()
    assert "lochan-pytest-" in warehouse and not os.path.exists(warehouse)


def test_the_plugin_does_nothing_unless_asked(lake):
    lake.file(
        "test_it.py",
        """
import os, sys

def test_it():
    assert "_lochan_pytest" in sys.modules and not {"lochan", "pyspark"} & set(sys.modules)
    assert "SPARK_CONNECT_MODE_ENABLED" not in os.environ
""",
    )
    assert "1 passed" in run_pytest(lake.root)
