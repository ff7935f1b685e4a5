"""The Python API, which the commands call too. `gnb/__init__.py` lists its public names."""
