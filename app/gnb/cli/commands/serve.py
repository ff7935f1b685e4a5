"""gnb serve"""

from typing import Any

import click

from gnb.cli import options


@click.command("serve")
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=int, help="The port; 0 takes a free one.  [default: 8000]")
@click.option("--workers", type=int, help="How many processes serve.  [default: 1]")
@click.option("--public", is_flag=True, default=None, help="Allow open access from other machines.")
@options.registry
def command(**flags: Any) -> None:
    """Serve the registry over HTTP. GNB_* variables hold the other settings."""
    from gnb.api.server.runner import serve

    serve({name: value for name, value in flags.items() if value is not None})
