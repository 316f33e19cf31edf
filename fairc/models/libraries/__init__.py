"""Models of XGBoost, LightGBM, Keras and ONNX."""
