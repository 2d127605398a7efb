"""The threads that numerical libraries would start of their own accord."""

import cv2
import scipy.linalg  # noqa: F401  # Loads SciPy's own BLAS, so that the limit below reaches it.
from threadpoolctl import threadpool_limits


def use_one_thread_per_chunk() -> threadpool_limits:
    """Keep BLAS and OpenCV from starting threads: ours fill the cores, and sums stay repeatable."""
    cv2.setNumThreads(1)
    return threadpool_limits(1)
