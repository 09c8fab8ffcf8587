"""Alto's user interfaces: the dashboard and the command line."""

import os

# After each product of matrices, OpenBLAS's threads would spin for 2^28 cycles while other clicks
# wait for a core. This must be set before NumPy is imported.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
