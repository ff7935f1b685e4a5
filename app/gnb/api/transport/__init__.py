"""What every request goes through: the gateway, access, bodies, batching and the one handler."""
