"""The errors that fairc raises on purpose."""


class FaircError(Exception):
    """Bad input. The message says where, what, and what to do next."""


class UnsupportedModelError(FaircError):
    """A step of the model has no translation, though the model can still predict."""


class NeedsCutoffError(FaircError):
    """The model predicts numbers, and nothing says which of them are favourable."""


class InternalError(Exception):
    """A fault of fairc's own that a self-check caught. It is never the user's input."""
