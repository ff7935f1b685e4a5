"""The `gnb` command: one small module for each subcommand.

A module imports what is slow to load inside its function, so that `gnb --help` stays quick.
"""

import atexit
import gc
import os
import signal
import sys
import threading
from typing import Any

import click

from gnb import __version__
from gnb.cli.commands import (
    delete,
    evaluate,
    examples,
    importing,
    listing,
    predict,
    promote,
    report,
    rollback,
    serve,
    show,
    train,
    unalias,
    update,
)
from gnb.errors import UserError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        # The products here are small. A pool of BLAS threads would only spin against ours.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        atexit.register(gc.freeze)  # or leaving takes a last walk through every library's objects
        if threading.current_thread() is threading.main_thread():
            # As an exit, so that half-written files go. PID 1 ignores a signal with no handler.
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
        try:
            return super().invoke(ctx)
        except UserError as mistake:
            raise click.ClickException(str(mistake)) from mistake
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has gone
        except OSError as failure:
            where = f"{failure.filename}: " if failure.filename else ""
            raise click.ClickException(f"{where}{failure.strerror or failure}.") from failure


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """From a labelled table to a versioned Gaussian Naive Bayes model behind a REST API."""


for _module in (
    delete,
    evaluate,
    examples,
    importing,
    listing,
    predict,
    promote,
    report,
    rollback,
    serve,
    show,
    train,
    unalias,
    update,
):
    main.add_command(_module.command)
