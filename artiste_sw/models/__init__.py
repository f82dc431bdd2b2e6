"""The neural models: fetched once, converted once, and run on ONNX Runtime."""
