"""Structured logs on standard error: columns on a terminal, JSON lines elsewhere."""

import logging
import sys
from contextlib import suppress
from enum import StrEnum

import structlog
from structlog.typing import Processor


class LogFormat(StrEnum):
    AUTO = "auto"
    TEXT = "text"
    JSON = "json"


class Writer(structlog.WriteLogger):
    def msg(self, message: str) -> None:
        # A full disk or a closed pipe under the log must not stop the work.
        with suppress(OSError):
            super().msg(message)

    debug = info = warning = error = msg


def configure(log_format: LogFormat, *, verbose: bool) -> None:
    terminal = sys.stderr.isatty()
    renderer: Processor
    if log_format is LogFormat.TEXT or (log_format is LogFormat.AUTO and terminal):
        stamp = structlog.processors.TimeStamper(fmt="%Y-%m-%d %H:%M:%S", utc=False)
        renderer = structlog.dev.ConsoleRenderer(colors=terminal, sort_keys=False, pad_event_to=20)
    else:
        stamp = structlog.processors.TimeStamper(fmt="iso")
        renderer = structlog.processors.JSONRenderer(ensure_ascii=False)
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            stamp,
            # Plain tracebacks: the pretty ones print local variables, which hold secrets.
            structlog.processors.format_exc_info,
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.DEBUG if verbose else logging.INFO),
        logger_factory=lambda *_: Writer(sys.stderr),
        cache_logger_on_first_use=True,
    )
    # The driver repeats the server's warnings, which quote row values.
    logging.getLogger("asyncmy").setLevel(logging.ERROR)
