"""Draw saved charts in a blank page, and find text that is cut off or covered."""

from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from tests.servers import ROOT

# A line's box is taller than its letters, so neighbours may share a quarter of its height.
_DRAW = """async (json) => {
  const picture = await alto.picture.draw(JSON.parse(json));
  const svg = await alto.picture.svg(picture).text();
  document.body.replaceChildren(picture);
  const frame = picture.getBoundingClientRect(), faults = [], seen = [];
  for (const text of picture.querySelectorAll("text")) {
    const box = text.getBoundingClientRect(), words = text.textContent.trim();
    const { opacity, fontSize } = getComputedStyle(text), { a, b } = text.getScreenCTM();
    if (!words || !box.width || opacity === "0") continue;
    const size = parseFloat(fontSize) * Math.hypot(a, b), air = size / 4;
    const [dx, dy] = Math.abs(b) > Math.abs(a) ? [air, 1] : [1, air];
    if (size < 7.9) faults.push(`${words} is too small`);
    if (box.left < frame.left - dx || box.right > frame.right + dx) faults.push(`${words} is cut`);
    if (box.top < frame.top - dy || box.bottom > frame.bottom + dy) faults.push(`${words} is cut`);
    for (const [other, it] of seen) {
      const across = Math.min(box.right, it.right) - Math.max(box.left, it.left);
      const down = Math.min(box.bottom, it.bottom) - Math.max(box.top, it.top);
      if (across > dx && down > dy) faults.push(`${words} covers ${other}`);
    }
    seen.push([words, box]);
  }
  return { svg, faults, words: seen.map(([words]) => words).join(" ") };
}"""


def load_scripts(page):
    page.add_script_tag(content=get_plotlyjs())
    for name in ("base.js", "picture.js"):
        page.add_script_tag(path=ROOT / "assets" / name)


def draw(page, chart):
    """The picture's `svg`, the `words` in it, and their `faults`."""
    return page.evaluate(_DRAW, to_json_plotly(chart))
