"""The Unix socket in the state directory, over which commands hand their work to the process that holds it."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, chdir, suppress
from contextvars import ContextVar
from pathlib import Path

import structlog

from qsyncd import codec
from qsyncd.codec import Json
from qsyncd.errors import QsyncError, StateError

log = structlog.get_logger()

# Used relative to its folder, because a socket's whole path may be only about 100 bytes.
SOCKET = Path("control.sock")
LONGEST_LINE = 2**28

progress: ContextVar[Callable[[int, int], None] | None] = ContextVar("progress", default=None)
"""Tells whoever asked for the operation how much of it is done, and of how much."""

type Handler = Callable[[str, Json], Awaitable[Json]]


def note_progress(done: int, total: int) -> None:
    if tell := progress.get():
        tell(done, total)


@asynccontextmanager
async def serve(folder: Path, handle: Handler) -> AsyncIterator[None]:
    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def relay(done: int, total: int) -> None:
            if not writer.is_closing():
                writer.write(codec.encode({"progress": [done, total]}) + b"\n")

        progress.set(relay)
        with suppress(ConnectionError):
            if line := await reader.readline():
                writer.write(codec.encode(await _outcome(handle, line)) + b"\n")
                await writer.drain()
        writer.close()

    listener = socket.socket(socket.AF_UNIX)
    try:
        with chdir(folder):
            SOCKET.unlink(missing_ok=True)
            listener.bind(str(SOCKET))
            SOCKET.chmod(0o600)
    except OSError as error:
        listener.close()
        raise StateError(f"cannot create {folder / SOCKET}: {error.strerror}") from None
    server = await asyncio.start_unix_server(answer, sock=listener, limit=LONGEST_LINE, cleanup_socket=False)
    try:
        yield
    finally:
        (folder / SOCKET).unlink(missing_ok=True)
        server.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(server.wait_closed(), 10)


async def _outcome(handle: Handler, line: bytes) -> Json:
    try:
        request = codec.decode(line)
        return {"result": await handle(request["operation"], request["arguments"])}
    except QsyncError as error:
        return {"error": str(error)}
    except Exception as error:
        log.exception("command failed")
        return {"error": f"unexpected {type(error).__name__} in the daemon; its log has the details"}


async def call(folder: Path, operation: str, arguments: Json) -> Json | None:
    """The operation's result, or None if no process is there to take it."""
    with socket.socket(socket.AF_UNIX) as channel:
        try:
            with chdir(folder):
                channel.connect(str(SOCKET))
            reader, writer = await asyncio.open_unix_connection(sock=channel.dup(), limit=LONGEST_LINE)
            try:
                writer.write(codec.encode({"operation": operation, "arguments": arguments}) + b"\n")
                while (line := await reader.readline()).startswith(b'{"progress"') and line.endswith(b"\n"):
                    note_progress(*codec.decode(line)["progress"])
            finally:
                writer.close()
        except PermissionError:
            raise StateError(f"this user may not use {folder}; run the command as the daemon's user") from None
        except OSError:
            return None
    if not line.endswith(b"\n"):
        return None
    reply = codec.decode(line)
    if "error" in reply:
        raise QsyncError(reply["error"])
    result: Json = reply["result"]
    return result
