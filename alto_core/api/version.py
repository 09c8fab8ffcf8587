"""The installed release of Alto."""

from importlib.metadata import version

__version__ = version("alto-dashboard")
