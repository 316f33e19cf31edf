"""Rows into IR: the groups, and the population that a proof is about."""
