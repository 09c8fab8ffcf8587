"""Tables that an analysis is compared with: a "reference", a "second" study, "new" samples.

Each is the analysis's own copy, so it is saved, shared and deleted with the analysis.
"""

from dataclasses import replace

from ..tables.table import CountTable
from .record import Record
from .store import Store


def attach(store: Store, id: str, role: str, table: CountTable, title: str) -> Record:
    return _set(store, id, role, store.put_table(table), title)


def detach(store: Store, id: str, role: str) -> Record:
    return _set(store, id, role, "", "")


def _set(store: Store, id: str, role: str, key: str, title: str) -> Record:
    def changed(entries: dict[str, str], value: str) -> dict[str, str]:
        others = {name: old for name, old in entries.items() if name != role}
        return others | {role: value} if key else others

    def change(record: Record) -> Record:
        plan = replace(record.plan, attached=changed(record.plan.attached, title))
        return replace(record, plan=plan, attached=changed(record.attached, key))

    return store.update(id, change)
