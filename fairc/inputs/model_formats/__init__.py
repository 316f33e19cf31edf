"""The ways that a model is saved, behind `fairc.inputs.model_files`."""
