"""The endings that mark a file as a model, where it could also be a program."""

MODEL_SUFFIXES = frozenset(
    {".pkl", ".pickle", ".joblib", ".skops", ".json", ".ubj", ".h5", ".keras", ".onnx"}
)
