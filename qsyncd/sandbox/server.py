"""What the three simulators share: the socket, the call log, latency, throttling and faults."""

import asyncio
import inspect
import random
import socket
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.utils import formatdate
from typing import Any, Self, cast

from aiohttp import web

from qsyncd.sandbox import faults
from qsyncd.sandbox.alternatives import Alternatives
from qsyncd.sandbox.clock import CHINA, Clock, in_china
from qsyncd.sandbox.throttle import Breach, RateLimits, Throttle, exceeds
from qsyncd.sandbox.wire import Json, error_page

_PADDING = b" " * 2**16


@dataclass(slots=True)
class Call:
    time: float
    operation: str
    is_write: bool
    args: Json
    path: str = ""
    # What surrounds the arguments: Kingdee's headers, or the others' signed fields.
    envelope: Mapping[str, str] = field(default_factory=dict, repr=False)
    documents: int = 0
    throttled: bool = False
    fault: faults.Fault | None = None


class Refusal(Exception):
    """An error that the vendor reports in its own envelope."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


type Intercept = Callable[[Call], faults.Fault | Awaitable[faults.Fault | None] | None]


class Simulator[B: Alternatives, L: RateLimits](ABC):
    def __init__(self, behaviour: B, limits: L, *, seed: int, clock: Clock) -> None:
        self.behaviour = behaviour
        self.limits = limits
        self.clock = clock
        self.rng = random.Random(seed)
        self.calls: list[Call] = []
        self.log_calls = True
        self.intercept: Intercept | None = None
        self.down = False
        self.latency = 0.0
        self.latency_per_document = 0.0
        self.origin = ""
        self._throttle = Throttle()
        self._tasks: set[asyncio.Task[Any]] = set()

    async def __aenter__(self) -> Self:
        listener = socket.create_server(("127.0.0.1", 0))
        self.origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._runner = web.ServerRunner(web.Server(self._handle, access_log=None), shutdown_timeout=1)
        await self._runner.setup()
        await web.SockSite(self._runner, listener).start()
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._runner.cleanup()

    def moment(self, at: datetime | None = None) -> datetime:
        """`at`, or now, on the vendor's wall clock."""
        return in_china(at) if at else datetime.fromtimestamp(self.clock(), CHINA)

    def is_stale(self, timestamp: float) -> bool:
        return exceeds(abs(self.clock() - timestamp), self.limits.clock_skew)

    def new_secret(self) -> str:
        return self.rng.randbytes(16).hex()

    @abstractmethod
    def _parse(self, request: web.BaseRequest, body: bytes) -> Call | None:
        """None if there is no such address."""

    @abstractmethod
    def _authenticate(self, call: Call) -> None: ...

    @abstractmethod
    def _execute(self, call: Call) -> web.Response: ...

    @abstractmethod
    def _refuse(self, call: Call, refusal: Refusal) -> web.Response: ...

    @abstractmethod
    def _too_many_calls(self, call: Call, breach: Breach) -> web.Response: ...

    @abstractmethod
    def _internal_error(self, call: Call) -> web.Response: ...

    @abstractmethod
    def _expire_login(self, call: Call) -> web.Response: ...

    def _admit(self, call: Call) -> Breach | None:
        return self._throttle.admit(call.time, self.limits)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        reply = await self._respond(request)
        if not reply.prepared:
            reply.headers["Date"] = formatdate(self.clock(), usegmt=True)
        return reply

    async def _respond(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            body = await request.content.read()
        except ConnectionError:  # the client died while sending
            return error_page(400)
        if self.down:
            return error_page(503)
        call = self._parse(request, body)
        if call is None:
            return error_page(404)
        if self.log_calls:
            self.calls.append(call)
        if breach := self._admit(call):
            call.throttled = True
            return self._too_many_calls(call, breach)
        task = cast("asyncio.Task[Any]", asyncio.current_task())
        self._tasks.add(task)
        self._throttle.in_flight += 1
        try:
            verdict = self.intercept(call) if self.intercept else None
            call.fault = await verdict if inspect.isawaitable(verdict) else verdict
            return await self._answer(request, call)
        finally:
            self._throttle.in_flight -= 1
            self._tasks.discard(task)

    async def _answer(self, request: web.BaseRequest, call: Call) -> web.StreamResponse:
        match call.fault:
            case None:
                return await self._serve(call)
            case faults.HttpStatus(status):
                return error_page(status)
            case faults.Throttled(per_minute):
                return self._too_many_calls(call, "minute" if per_minute else "second")
            case faults.Hang(seconds):
                return await self._serve(call, delay=seconds)
            case faults.LandsLate(seconds):
                late = asyncio.create_task(self._serve(call, delay=seconds))
                self._tasks.add(late)
                late.add_done_callback(self._tasks.discard)
                return error_page(504)
            case faults.InternalError(executed) | faults.LoginExpired(executed):
                if executed:
                    await self._serve(call)
                is_internal = isinstance(call.fault, faults.InternalError)
                return self._internal_error(call) if is_internal else self._expire_login(call)
            case faults.ReplyLost():
                reply = await self._serve(call)
                if request.transport:
                    request.transport.abort()
                return reply
            case faults.ReplyGarbled():
                body = cast("bytes", (await self._serve(call)).body)
                return web.Response(body=body[: len(body) // 2], content_type="application/json")
            case faults.HugeReply(size):
                return await _pad(request, cast("bytes", (await self._serve(call)).body), size)
        raise TypeError(f"intercept returned {call.fault!r}, which is not a fault")

    async def _serve(self, call: Call, delay: float = 0) -> web.Response:
        try:
            # Credentials are checked on arrival, so a call that is held up still lands.
            self._authenticate(call)
            if wait := delay + self.latency + self.latency_per_document * call.documents:
                await asyncio.sleep(wait)
            return self._execute(call)
        except Refusal as refusal:
            return self._refuse(call, refusal)


async def _pad(request: web.BaseRequest, body: bytes, size: int) -> web.StreamResponse:
    """Streamed, so that the sandbox's own memory does not blur a measurement of the client's."""
    reply = web.StreamResponse(headers={"Content-Type": "application/json; charset=utf-8"})
    with suppress(ConnectionError):
        await reply.prepare(request)
        await reply.write(body)
        for sent in range(0, size, len(_PADDING)):
            await reply.write(_PADDING[: size - sent])
    return reply
