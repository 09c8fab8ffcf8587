"""Running a server: its settings, who may use it, its routes and its background jobs."""
