"""The translations that `fairc.models.transformers` lists."""
