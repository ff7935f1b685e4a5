"""uvicorn with no framework and no model: the most that any app on it could serve."""

from collections.abc import Callable


async def app(scope: dict, receive: Callable, send: Callable) -> None:
    if scope["type"] == "http":
        await receive()
        await send(
            {"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"2")]}
        )
        await send({"type": "http.response.body", "body": b"{}"})
