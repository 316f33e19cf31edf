"""Benchmarks on public data. Run one from the checkout with `python -m benchmarks.NAME`."""
