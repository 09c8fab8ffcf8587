import pytest

from alto_core.readers.read import read_counts


@pytest.fixture
def write(tmp_path):
    """Save text or bytes under a name, and give the path."""

    def write(content, name="counts.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read_text(write):
    return lambda text, /, *args, **options: read_counts(write(text), *args, **options)
