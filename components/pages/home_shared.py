"""The home screen's list of the analyses that colleagues have shared with the lab."""

import logging

from dash import html

from alto_core.analysis.plan import k_range
from alto_core.storage.members import display_name
from alto_core.storage.record import Record
from alto_core.storage.sharing import as_visited
from alto_core.storage.store import Store

from .. import ui
from ..server import access


def layout(store: Store) -> ui.Node:
    shared = [r for r in store.records() if r.lab_share and r.owner != access.owner()]
    rows = []
    for record in shared:
        try:
            rows.append(_row(store, as_visited(store, record)))
        except Exception:  # One damaged analysis must not take everyone's home page with it.
            logging.getLogger(__name__).exception("Cannot list the shared analysis %s", record.id)
    if not rows:
        return None
    head = [html.H2("Shared with the lab"), html.Small(len(rows))]
    return html.Section(
        [html.Div(head, className="section-head"), html.Ul(rows, className="card rows")]
    )


def _row(store: Store, record: Record) -> ui.Node:
    # Opening the table is slow, but only then can an ID in the name be replaced.
    plan = store.open(record).plan if record.neutral_ids else record.plan
    details = [display_name(store, record.owner)]
    details += [f"{record.shape[0]:,} × {record.shape[1]:,}"] if record.shape else []
    details.append(f"K = {k_range(plan.ks)}")
    title = html.Strong([plan.name, html.Span("Read-only", className="tag")])
    return html.Li(ui.link([title, html.Span(" · ".join(details))], f"a/{record.lab_share}"))
