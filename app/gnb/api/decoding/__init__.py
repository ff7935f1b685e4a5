"""From JSON, CSV and data frames to valid observations."""
