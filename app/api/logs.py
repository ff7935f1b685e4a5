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
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (failure := record.exc_info[1]):
            # The exception's own message is left out, since it may quote what a client sent.
            line |= {
                "error": type(failure).__name__,
                "traceback": "".join(traceback.format_tb(failure.__traceback__)),
            }
        return json.dumps(line)


def configure(name: str, level: str) -> None:
    handler, logger = logging.StreamHandler(), logging.getLogger(name)
    handler.setFormatter(_JsonLines())
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(level.upper())
