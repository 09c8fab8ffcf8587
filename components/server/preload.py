"""Imported once by the fork server, so that each worker starts with all that a fit needs."""

import numpy as np

from alto_core.models.ensemble import Fitter
from alto_core.models.settings import FitSettings
from alto_core.tables.table import as_table

_fitter = Fitter(as_table(np.eye(17, dtype=int)), FitSettings(starts=1))
# One K for each kernel width up to 32. No thread is started, so forking stays safe.
for _k in (8, 16, 17):
    _fitter.fit(_k)
