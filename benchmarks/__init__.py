"""Speed and accuracy beside peers. `make bench` runs it; docs/benchmarks.md has the results."""
