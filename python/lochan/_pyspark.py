"""The few changes to PySpark that let a program written for a local Spark run on Lochan."""

import functools
import gc
import os
import sys
from collections.abc import Callable, Collection
from typing import Any, NoReturn

from lochan._error import Error

_NO_RDDS = (
    "Lochan does not support {}. RDDs and the SparkContext live in Spark's JVM, and Lochan is a "
    "Spark Connect server without one. Use a DataFrame: spark.createDataFrame() in place of "
    "parallelize(), and mapInPandas() or a UDF in place of map(). Leave out setLogLevel()."
)
# Lochan's launcher has decided these.
_PLACEMENT = ("spark.master", "spark.remote", "spark.api.mode")


def _session_class() -> Any:
    try:
        from pyspark.sql.connect.session import SparkSession
    except ImportError as error:
        message = f"PySpark's client cannot be loaded: {error} Run: pip install 'lochan[spark]'"
        raise Error("PACKAGE_NOT_INSTALLED", message) from error
    return SparkSession


def create_session(url: str) -> Any:
    """On a server that Lochan has started on this machine, without TLS."""
    builder = _session_class().builder
    _release_short_results_once()
    session = builder.channelBuilder(_local_channel_builder()(url)).create()
    _give_up_soon(session.client)
    return session


def _give_up_soon(client: Any) -> Any:
    """Our own server never returns once it has gone, and the default is to wait for ten minutes."""
    from pyspark.sql.connect.client.retries import DefaultPolicy

    client.set_retry_policies([DefaultPolicy(max_retries=3)])
    if clone := getattr(client, "clone", None):  # PySpark 4.0 has none.
        client.clone = lambda *given, **named: _give_up_soon(clone(*given, **named))
    return client


@functools.cache
def _local_channel_builder() -> Any:
    import grpc
    from pyspark.sql.connect.client.core import DefaultChannelBuilder

    class LocalChannelBuilder(DefaultChannelBuilder):  # type: ignore[misc]
        """Sends the token as a header. As a credential, it would start a thread for each call."""

        def toChannel(self) -> Any:
            return self._secure_channel(self.endpoint, grpc.local_channel_credentials())

        def metadata(self) -> list[tuple[str, str]]:
            return [*super().metadata(), ("authorization", f"Bearer {self.token}")]

    return LocalChannelBuilder


@functools.cache
def _release_short_results_once() -> None:
    """The client makes a call after each response, so that the server may forget it.

    Any later call covers those that are left out. Only Lochan numbers its responses, and its first
    two are the schema and one batch.
    """
    from pyspark.sql.connect.client.reattach import ExecutePlanResponseReattachableIterator

    responses: Any = ExecutePlanResponseReattachableIterator
    release = getattr(responses, "_release_until", None)

    def release_until(self: Any, until_response_id: str) -> None:
        if release is not None and until_response_id not in ("1", "2"):
            release(self, until_response_id)

    responses._release_until = release_until


def warm_up_worker(session: Any) -> None:
    session.conf.set("lochan.warmUpPython", "{}.{}".format(*sys.version_info))


def stop_session(session: Any) -> None:
    """PySpark 4.1 waits for its threads under a lock that the collector may need on one of them."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        type(session).stop(session)
    finally:
        if was_collecting:
            gc.enable()


def redirect(
    new_session: Callable[[], Any], keep: Collection[str] = (), drop: Collection[str] = ()
) -> None:
    """Makes SparkSession.builder use `new_session`, whatever master or remote it is given.

    Options in `drop` are left out. With "spark.remote" in `keep`, a builder's URL is followed.
    """
    remote = _session_class()
    from pyspark.sql import SparkSession

    def builder_like(builder: Any) -> Any:
        left_out = {*_PLACEMENT, *drop} - {*keep}
        options = {key: value for key, value in builder._options.items() if key not in left_out}
        return remote.builder.config(map=options)

    def names_a_server(builder: Any) -> bool:
        return str(builder._options.get("spark.remote")).startswith("sc://")

    def get_or_create(builder: Any) -> Any:
        builder = builder_like(builder)
        with remote._lock:
            existing = remote.getActiveSession() or remote._get_default_session()
            if existing is None and not names_a_server(builder):
                new_session()
            return builder.getOrCreate()

    def create(builder: Any) -> Any:
        builder = builder_like(builder)
        if names_a_server(builder):
            return builder.create()
        with remote._lock:
            session = new_session()
        builder._apply_options(session)
        return session

    # This makes pyspark.sql.functions, Window and DeltaTable build plans for a server.
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    SparkSession.Builder.getOrCreate = get_or_create
    SparkSession.Builder.create = create
    SparkSession.Builder._validate_startup_urls = lambda _: None
    # A local session has these, and the client's gained them only later.
    remote.__enter__ = lambda session: session
    remote.__exit__ = lambda session, *_: session.stop()
    # PySpark 4.1 deadlocks if the collector finalises one session while another is in a call.
    remote.__del__ = lambda _: None
    _explain_missing_rdds(remote)


def _explain_missing_rdds(remote: Any) -> None:
    """Each raises the class of exception that PySpark does, since hasattr() depends on it."""
    import pyspark
    from pyspark import errors
    from pyspark.sql.connect.dataframe import DataFrame

    def refusal(kind: Any, feature: str) -> Callable[..., NoReturn]:
        def refuse(*_: object, **__: object) -> NoReturn:
            raise kind(message="[UNSUPPORTED_FEATURE] " + _NO_RDDS.format(feature))

        return refuse

    def missing_attribute(session: Any, name: str) -> Any:
        if name in ("sparkContext", "_sc", "_jsc", "_jvm", "_jsparkSession"):
            refusal(errors.PySparkAttributeError, f"spark.{name}")()
        return object.__getattribute__(session, name)

    remote.__getattr__ = missing_attribute
    DataFrame.rdd = property(refusal(errors.PySparkNotImplementedError, "DataFrame.rdd"))
    if hasattr(pyspark, "SparkContext"):  # pyspark-client has none.
        pyspark.SparkContext.__init__ = refusal(errors.PySparkRuntimeError, "SparkContext")
