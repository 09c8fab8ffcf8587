"""Imported once by the fork server, so that each child starts with all that it needs."""

import signal

# `children.start` blocked Ctrl-C during start-up. From here on, Ctrl-C ends this process without a
# traceback.
signal.signal(signal.SIGINT, signal.SIG_DFL)
signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def _load() -> None:
    import numpy as np

    from alto_core.models.ensemble import Fitter
    from alto_core.models.settings import FitSettings
    from alto_core.readers.objects import as_table

    from . import factory  # noqa: F401
    from .server.background import load_alignment

    fitter = Fitter(as_table(np.eye(17, dtype=int)), FitSettings(starts=1))
    # Load the compiled kernel of each width up to 32 by fitting one K for each. No thread is
    # started, so forking stays safe.
    for k in (8, 16, 17):
        fitter.fit(k)
    # The threads that this starts have ended when it returns.
    load_alignment(["transport"])


_load()
