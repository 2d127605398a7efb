"""Measurements beside peers. Run each from the checkout: python -m benchmarks.NAME --help"""

import bovw_studio  # noqa: F401  # Switches telemetry off before a benchmark imports ONNX Runtime.
