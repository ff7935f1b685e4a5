"""From a labelled table to a versioned Gaussian Naive Bayes model behind a REST API."""

__version__ = "0.1.0"
