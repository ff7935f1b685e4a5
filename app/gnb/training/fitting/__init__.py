"""The methods, and their search."""
