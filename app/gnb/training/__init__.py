"""From a table to a version: loading, fitting, tuning and assessment."""
