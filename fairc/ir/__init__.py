"""The `.fr` language: its nodes, parser, printer and interpreter."""
