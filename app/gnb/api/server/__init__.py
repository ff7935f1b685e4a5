"""Running under uvicorn: the listener, the workers, connections, and the path that skips ASGI."""
