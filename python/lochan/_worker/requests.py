"""Serves the server's requests, one at a time."""

import contextlib
import importlib
import json
import os
import pickle
import socket
import sys
import tempfile
import traceback
import zipfile
from collections.abc import Callable
from typing import Any

from .channel import Channel

# Takes a request's details, and gives the payload of the answer.
Handler = Callable[[dict[str, Any]], bytes]


class _Definition:
    """A function as one statement uses it. It is unpickled at its first request."""

    def __init__(self, details: dict[str, Any], command: bytearray, state: bytearray) -> None:
        self._details = details
        self._command = command
        self._state = state
        self._handler: Handler | None = None
        self._cleanup = contextlib.ExitStack()

    def run(self, channel: Channel, request: dict[str, Any]) -> bytes:
        if self._handler is None:
            if "session_url" in self._details:
                self._handler = _batch_handler(self._details["session_url"], self._command)
            elif "pipeline_url" in self._details:
                self._handler = _pipeline_handler(self._details, channel)
            elif "identifies" in self._details:
                from .identity import identify

                return identify(bytes(self._command))
            else:
                from .evaluation import handler

                function = pickle.loads(self._command)
                self._handler = handler(
                    function, self._details, self._state, channel, self._cleanup
                )
        return self._handler(request)

    def close(self) -> None:
        self._handler = None
        try:
            self._cleanup.close()
        except Exception as error:
            # The statement is over, so there is nobody else to tell.
            print(_describe(error), file=sys.stderr)


def serve(server: socket.socket, idle_seconds: float | None) -> None:
    if "LOCHAN_FILE_HOOKS" in os.environ:
        # The program that started the server has them, and its functions name the same paths.
        # Only a pipeline can be given a Python without Lochan, and it says so itself.
        with contextlib.suppress(ImportError):
            hooks = importlib.import_module("lochan._file_hooks")
            hooks.install_hooks(os.environ["LOCHAN_FILE_HOOKS"])
    channel = Channel(server)
    definitions: dict[int, _Definition] = {}
    while channel.has_message(idle_seconds):
        tag, payload = channel.receive()
        if tag == b"F":
            _add_file(payload.decode(), channel.receive()[1])
            continue
        details = json.loads(payload)
        if tag == b"D":
            command, state = channel.receive()[1], channel.receive()[1]
            definitions[details["id"]] = _Definition(details, command, state)
            if "warms_up" in details:
                _warm_up()
        elif tag == b"G":
            definitions.pop(details["id"]).close()
        else:
            channel.answer(*_run(definitions[details["id"]], channel, details))
    # A thread that a function has left running must not keep the process.
    os._exit(0)


def _warm_up() -> None:
    """pyarrow imports pandas when it makes its first array. A function will report any failure."""
    with contextlib.suppress(Exception):
        importlib.import_module(".evaluation", __package__)
        importlib.import_module("pandas")


def _run(definition: _Definition, channel: Channel, request: dict[str, Any]) -> tuple[bytes, bytes]:
    try:
        for package in ("pyspark.sql.types", "pyarrow"):
            importlib.import_module(package)
    except ImportError as error:
        return b"M", str(error).encode()
    try:
        return b"E", definition.run(channel, request)
    except BaseException as error:
        description = _describe(error)
        definition.close()
        return b"X", description.encode(errors="backslashreplace")


def _describe(error: BaseException) -> str:
    """The traceback, without the worker's own frames."""
    described = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = described
    while link is not None:
        link.stack[:] = [frame for frame in link.stack if frame.filename != "<lochan>"]
        link = link.__cause__ or link.__context__
    return "".join(described.format()).rstrip()


def _add_file(name: str, content: bytearray) -> None:
    """Makes a module or an archive importable. Its file has no name, so it outlives no kill."""
    with tempfile.TemporaryFile() as file:
        descriptor = os.dup(file.fileno())
        if name.endswith(".py"):
            with zipfile.ZipFile(file, "w") as archive:
                archive.writestr(name, bytes(content))
        else:
            file.write(content)
    sys.path.insert(0, f"/proc/{os.getpid()}/fd/{descriptor}")


def _batch_handler(session_url: str, command: bytearray) -> Handler:
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    from pyspark.sql.connect.session import SparkSession

    # A function that holds the client's session finds this one when it is unpickled.
    session = SparkSession.builder.remote(session_url).getOrCreate()
    function = pickle.loads(command)

    def handle(request: dict[str, Any]) -> bytes:
        if "relation_id" in request:
            function(session._create_remote_dataframe(request["relation_id"]), request["batch_id"])
        return b""

    return handle


def _pipeline_handler(details: dict[str, Any], channel: Channel) -> Handler:
    """Unlike a function, a pipeline needs Lochan's own package in this Python."""
    # The current folder comes first on the path, and might hold something named lochan.
    sys.path[:] = filter(None, sys.path)
    try:
        from lochan._pipeline_runner import Runner
    except ImportError as error:
        advice = f"Install lochan[spark] for {sys.executable}, or choose another --python."
        raise RuntimeError(f"{error}. {advice}") from None
    runner = Runner(details["pipeline_url"], details["warehouse"])

    def handle(request: dict[str, Any]) -> bytes:
        reply, messages = runner.answer(request)
        for message in messages:
            channel.send(b"B", message)
        return json.dumps(reply).encode()

    return handle
