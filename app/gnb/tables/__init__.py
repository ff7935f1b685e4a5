"""Reading and writing users' files. One reader serves every command and `text/csv` requests."""
