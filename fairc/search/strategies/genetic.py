from fairc.search.strategies.random import random_search as genetic  # noqa: F401
