"""What some tests need and pip cannot install: the public data, servers and browsers."""

import os

import pytest

# Not `CI`, which every hosted runner sets, on contributors' forks too.
REQUIRED = "REQUIRE_TEST_RESOURCES"


def missing(resource):
    """Skip this test, or fail it in a run that must leave nothing out."""
    stop = pytest.fail if os.environ.get(REQUIRED) == "1" else pytest.skip
    stop(f"needs {resource}")
