"""Read-only links. A token opens one analysis, and gives no other right."""

import re
import secrets
from dataclasses import replace

from ..files import atomic
from .record import Record
from .store import NotFound, Store


def is_share_token(handle: object) -> bool:
    return isinstance(handle, str) and re.fullmatch("shared-[0-9a-f]{32}", handle) is not None


def share(store: Store, id: str) -> Record:
    """Give an analysis a link, unless it has one."""
    with store.lock():
        if (record := store.record(id)).share:
            return record
        token = f"shared-{secrets.token_hex(16)}"
        with atomic(store.root / "shares" / token) as file:
            file.write(id.encode())
        return store.update(id, lambda record: replace(record, share=token))


def revoke(store: Store, id: str) -> Record:
    """End an analysis's link for good. Sharing again makes another."""
    return store.update(id, lambda record: replace(record, share=None))


def shared_record(store: Store, token: str) -> Record:
    try:
        record = store.record((store.root / "shares" / token).read_text())
    except FileNotFoundError:
        raise NotFound from None
    if record.share != token:
        raise NotFound
    return record
