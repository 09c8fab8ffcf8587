"""Questions about how to read an ambiguous file, with a button for each answer."""

from collections.abc import Callable

from dash import html

from alto_core.errors import AmbiguousInput, DoubtfulLines
from alto_core.tables.preview import Preview

from . import ui

# Makes a button from its label, a change for `ReadOptions.corrected`, a style and any attributes.
Answer = Callable[..., ui.Node]

_ANSWERS = {"Metadata": "as_metadata", "Ignore": "ignore", "Counts": "as_features"}
_MOST_LISTED = 8


def question(error: AmbiguousInput, answer: Answer) -> ui.Node:
    if isinstance(error, DoubtfulLines):
        body = _doubtful_lines(error.sheet, answer)
    else:
        buttons = [
            answer(words[0].upper() + words[1:], {error.option: value}, "button")
            for value, words in error.choices.items()
        ]
        body = html.Div(buttons, className="buttons")
    return ui.notice([html.Strong(error.question), body], "question")


def _doubtful_lines(sheet: Preview, answer: Answer) -> ui.Node:
    def item(title: str, reason: str, lines: list[str]) -> ui.Node:
        buttons = [
            answer(label, {"lines": lines, "to": to}, "button", aria_label=f"{label}: {title}")
            for label, to in _ANSWERS.items()
        ]
        about = html.Div([html.Span(title), html.Small(reason)])
        return html.Li([about, html.Div(buttons, className="buttons")])

    sides = ("row", sheet.rows, sheet.row_roles), ("column", sheet.columns, sheet.column_roles)
    shown = [(noun, line) for noun, lines, _ in sides for line in lines if line.role == "doubtful"]
    items = [
        item(
            line.name or f"{noun.title()} {line.number}",
            f"{noun.title()} {line.number:,}: {line.reason}",
            [sheet.address(noun, line.number)],
        )
        for noun, line in shown[:_MOST_LISTED]
    ]
    every = [
        sheet.address(noun, number)
        for noun, _, roles in sides
        for number, role in sorted(roles.items())
        if role == "doubtful"
    ]
    if len(every) > 1:
        more = len(every) - len(items)
        reason = f"With {more:,} more that are not listed" if more else ""
        items.append(item("All of them", reason, every))
    return html.Ul(items, className="doubts")
