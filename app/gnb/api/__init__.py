"""HTTP. `transport.gateway` is the way in; docs/architecture.md follows a request from there."""
