import copy

from dash import no_update
from hypothesis import given
from hypothesis import strategies as st

from alto_core.figures.style import figure
from components import ui
from components.screen.patches import unless_shown, update

numbers = st.lists(st.integers(0, 3), max_size=3)
traces = st.fixed_dictionaries({"type": st.just("bar")}, optional={"x": numbers, "y": numbers})
figures = st.builds(figure, st.lists(traces, min_size=2, max_size=3), height=st.integers(10, 11))


def applied(shown, change):
    if change is no_update or isinstance(change, dict):
        return shown if change is no_update else change
    result = copy.deepcopy(shown)
    for step in change.to_plotly_json()["operations"]:
        *parents, last = step["location"]
        place = result
        for parent in parents:
            place = place[parent]
        if step["operation"] == "Delete":
            place.pop(last, None)
        else:
            place[last] = step["params"]["value"]
    return result


@given(figures, figures)
def test_a_patch_turns_one_figure_into_the_other(before, after):
    shown, checksums = update(before)
    if update(after)[1] != checksums:
        shown["layout"]["selections"] = ["a lasso's outline"]
    assert applied(shown, update(after, checksums)[0]) == after.to_dict()
    assert update(before, checksums) == (no_update, checksums)


def test_only_the_parts_that_differ_are_sent_again():
    def parts(words):
        return (
            [ui.action("Go", "action_store"), ui.action_store("action_store")],
            ui.notice(words),
            None,
        )

    _, checksums = unless_shown(parts("One"), None)
    sent, _ = unless_shown(parts("Two"), checksums)
    assert (sent[0], sent[1].children, sent[2]) == (no_update, "Two", no_update)
