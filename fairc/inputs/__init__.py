"""Tables and model files into memory, safely."""
