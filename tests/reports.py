"""Read what an exported report holds."""

import base64
import gzip
import json
import re

_DATA = re.compile('id="data">(.*?)</script>')


def _unpacked(page):
    return gzip.decompress(base64.b64decode(_DATA.search(page)[1])).decode()


def report_text(page):
    """All that a reader could find in a report, without its styles and scripts."""
    head, _, rest = page.partition("<style>")
    return head + rest.partition("</style>")[2].partition("<script")[0] + _unpacked(page)


def cards_of(page, model):
    """By card id, each drawing of that card at this model: its hint, body, traces and layout."""
    data, found = json.loads(_unpacked(page)), {}

    def unpack(parts):
        return {name: data["values"][at] for name, at in parts.items()}

    for id, slot in re.findall(r'data-part="([\w-]+)" data-slot="(\d+)"', page):
        if places := data["slots"][int(slot)].get(model):
            drawing = data["values"][places[0]]
            traces = [unpack(data["values"][at]) for at in drawing.get("data", ())]
            figure = {"traces": traces, "layout": unpack(drawing.get("layout", {}))}
            found.setdefault(id, []).append(unpack(drawing["text"]) | figure)
    return found
