"""To and from scikit-learn."""
