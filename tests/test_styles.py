import re

from tests.servers import ROOT


def test_no_rule_searches_the_whole_page():
    """The browser would repeat the search for each label that Plotly measures."""
    styles = "".join(path.read_text("utf-8") for path in ROOT.glob("assets/*.css"))
    holders = r"(?<![\w-])(?:html|body|main|#page|\.analysis|#tab)(?![\w-])"
    assert not re.findall(holders + r"[^\s,{]*:has\((?!>).*", styles)
