"""From a table to a version: fitting, tuning, evaluation, and to and from scikit-learn."""
