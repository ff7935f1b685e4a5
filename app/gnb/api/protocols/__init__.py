"""Our own protocol and other servers', each a translation to and from the one validation path."""
