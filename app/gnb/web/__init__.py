"""The playground page and the report."""
