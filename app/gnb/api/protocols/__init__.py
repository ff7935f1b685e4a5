"""Other model servers' protocols, each a translation to and from the one validation path."""
