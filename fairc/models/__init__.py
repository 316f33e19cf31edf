"""Estimators and transformers into IR."""
