"""Public files, fetched on first use and checked against their SHA-256."""

import hashlib
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...analysis.files import atomic
from ...errors import InputError

GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Source:
    """A file of a GitHub repository, at one commit."""

    repository: str
    commit: str
    path: str
    sha256: str

    @property
    def name(self) -> str:
        """The file name under which a browser would save the download."""
        return self.path.rpartition("/")[2]

    def url(self, base_url: str = GITHUB) -> str:
        return f"{base_url.rstrip('/')}/{self.repository}/{self.commit}/{self.path}"

    def is_at(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


def fetch(
    sources: Sequence[Source], folder: Path, *, base_url: str, uploads: Iterable[Path] = ()
) -> list[Path]:
    """Download the files into `folder`, except those already there or among `uploads`."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    folder.mkdir(exist_ok=True)
    named = {source.name: source for source in sources}
    for path in uploads:
        if path.name in named and named[path.name].is_at(path):
            with path.open("rb") as upload, atomic(folder / path.name) as file:
                shutil.copyfileobj(upload, file)
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    try:
        for source in sources:
            pooch.retrieve(
                source.url(base_url), source.sha256, source.name, folder, downloader=downloader
            )
    except (OSError, ValueError) as error:
        missing = [source for source in sources if not source.is_at(folder / source.name)]
        raise InputError(f"{_cause(error)} {_by_hand(missing, folder)}") from None
    return [folder / source.name for source in sources]


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"The download of this study was refused (HTTP {error.response.status_code})."
    if isinstance(error, requests.RequestException):
        return "This study has to be downloaded once, and Alto cannot reach the network."
    if isinstance(error, OSError):
        return f"This study could not be saved: {error.strerror}."
    return "What was downloaded is not the published file: its checksum differs."


def _by_hand(missing: Sequence[Source], folder: Path) -> str:
    them = "them" if len(missing) > 1 else "it"
    wrong = [source.name for source in missing if (folder / source.name).exists()]
    return (
        f"Download {' and '.join(source.url() for source in missing)} by hand, put {them} in "
        f"{folder} or drop {them} on the home page, and open the example again."
    ) + "".join(f" The {name} in that folder is not the published file." for name in wrong)
