"""Logs: one JSON object a line on standard error, with no feature value or key in them."""

import json
import logging
import traceback
from datetime import UTC, datetime


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "process": record.process,
            "message": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (failure := record.exc_info[1]):
            line |= {
                "error": type(failure).__name__,
                "traceback": _frames(failure),
            }
        return json.dumps(line)


def _frames(failure: BaseException) -> str:
    """Return the traceback with its causes, but no messages: they may quote what a client sent."""
    chain = [failure]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return "\nwhich led to\n".join(
        "".join(traceback.format_tb(each.__traceback__)) + type(each).__name__
        for each in reversed(chain)
    )


def configure(name: str, level: str) -> None:
    handler, logger = logging.StreamHandler(), logging.getLogger(name)
    handler.setFormatter(_JsonLines())
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(level.upper())
