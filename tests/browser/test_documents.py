import numpy as np
import pandas as pd
from playwright.sync_api import expect


def test_documents_go_from_a_dropped_table_to_their_text_and_a_coloured_map(page, server, tmp_path):
    rng = np.random.default_rng(0)
    themes = [["cat", "dog", "paw", "fur"], ["tax", "law", "vote", "court"]]
    texts = [f"<u>The</u> {' '.join(rng.choice(themes[i % 2], 9))}" for i in range(20)]
    posts = pd.DataFrame({"answer": texts, "x": rng.random(20), "y": rng.random(20)})
    posts.to_csv(path := tmp_path / "posts.csv", index=False)
    page.goto(server.url)
    page.set_input_files("#upload input", path)
    expect(page.locator("#summary")).to_contain_text("Is this a table of documents?")
    page.get_by_role("button", name="Count the words in 'answer'").click()
    expect(page.locator("#totals")).to_contain_text("20 documents × 8 words")
    page.fill("#min-documents", "1")
    page.fill("#k-max", "2")
    page.click("#run")
    page.get_by_role("button", name="Documents", exact=True).click()
    expect(page.locator(".documents p").first).to_contain_text("<u>The</u>")

    page.get_by_role("button", name="File’s x, y").click()
    page.locator("[data-field=map_color] select").select_option(label="One word")
    box = page.locator("[data-field=map_feature] input")
    box.fill("aw")
    expect(page.locator("datalist option")).to_have_count(2)
    box.fill("paw")
    box.press("Enter")
    expect(page.locator("#sample-map-hint")).to_contain_text("more paw")
