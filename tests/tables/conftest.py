from tests.readers.conftest import read_text, write  # noqa: F401 (they are fixtures)
