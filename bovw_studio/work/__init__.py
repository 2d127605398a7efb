"""How long work runs: progress, cancelling, parallel chunks and compiled kernels."""
