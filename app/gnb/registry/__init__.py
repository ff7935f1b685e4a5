"""The folder that holds the models: its format, publishing, aliases, and the loaded versions."""
