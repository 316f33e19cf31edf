"""The normal form of a program, and the engines that bound its rates."""
