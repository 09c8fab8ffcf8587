"""Reading a draft's files, as Set-up does."""

from alto_core.storage import drafts


def read_draft(store, id):
    """The key of the table that the files hold. Raises the error that Set-up would show."""
    record, error = drafts.read(store, id)
    if error:
        raise error
    return record.draft.source
