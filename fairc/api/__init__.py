"""The public functions: each checks its arguments, and starts one analysis."""
