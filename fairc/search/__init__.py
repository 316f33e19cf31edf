"""The search for individuals whom a model treats differently, and the repair of it."""
