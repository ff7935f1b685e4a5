"""The kinds of likelihood."""
