"""DINOv2-small (Oquab et al., 2023), run by ONNX Runtime: the descriptor of learned words."""
