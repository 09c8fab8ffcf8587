"""An analysis: its plan, its tasks, its .alto file, its exports and its methods text."""
