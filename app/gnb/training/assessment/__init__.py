"""How good a model is, and what its training rows looked like."""
