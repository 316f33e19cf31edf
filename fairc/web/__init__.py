"""The server behind `fairc serve`. Only its workers read an upload or import an analysis."""
