"""All Numba code. Nothing here imports Numba until a kernel has to run compiled."""
