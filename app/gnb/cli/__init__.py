"""The `gnb` command: it parses flags, calls the Python API, and prints."""

import atexit
import gc
import os
import signal
import sys
import threading
from contextlib import closing
from typing import Any

import click

from gnb import __version__
from gnb.cli.commands import COMMANDS
from gnb.cli.output import Terminal
from gnb.errors import UserError
from gnb.sdk import caller
from gnb.tables.no_pandas import hide_pandas


class _Commands(click.Group):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Run as a program of its own, which may change the whole process."""
        # The products here are small. A pool of BLAS threads would only spin against ours.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        atexit.register(gc.freeze)  # or leaving takes a last walk through every library's objects
        if sys.argv[1:2] != ["serve"]:
            gc.set_threshold(100_000)  # loading libraries makes many objects, and little garbage
        if threading.current_thread() is threading.main_thread():
            # As an exit, so that half-written files go. PID 1 ignores a signal with no handler.
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        if sys.argv[1:2] != ["import"]:  # a pickle may need it
            hide_pandas()
        return super().__call__(*arguments, **keywords)

    def invoke(self, ctx: click.Context) -> Any:
        terminal = Terminal()
        token = caller.current.set(terminal)
        try:
            with closing(terminal):
                return super().invoke(ctx)
        except UserError as mistake:
            raise click.ClickException(str(mistake)) from mistake
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has gone
        except OSError as failure:
            where = f"{failure.filename}: " if failure.filename else ""
            raise click.ClickException(f"{where}{failure.strerror or failure}.") from failure
        finally:
            caller.current.reset(token)


@click.group(
    cls=_Commands, commands=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__)
def main() -> None:
    """From a labelled table to a versioned Gaussian Naive Bayes model behind a REST API."""
