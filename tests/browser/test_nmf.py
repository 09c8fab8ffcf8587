import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from alto_core.insight.signatures import CHANNELS


def upload(page, server, values, features):
    frame = pd.DataFrame(values, [f"sample{i}" for i in range(len(values))], features)
    file = {"name": "table.csv", "mimeType": "text/csv", "buffer": frame.to_csv().encode()}
    page.goto(server.url)
    page.set_input_files("#upload input", [file])
    page.wait_for_selector(".facts")


def run(page):
    page.fill("#k-max", "3")
    page.click("#run")
    page.wait_for_selector("#topic-bars .barlayer .point")


def test_mutation_counts_are_fitted_by_nmf_and_drawn_as_signatures(page, server):
    upload(page, server, np.random.default_rng(0).poisson(20, (14, 96)), CHANNELS)
    expect(page.locator("#model")).to_contain_text("NMF")
    page.click("text=Model settings")
    expect(page.locator("#loss")).to_be_visible()
    expect(page.locator("#gamma-prior")).to_be_hidden()
    run(page)
    expect(page.locator("#topic-bars")).to_contain_text("C>T")
    page.get_by_role("button", name="Samples", exact=True).click()
    expect(page.locator("#structure .ytitle")).to_have_text("Mutations")
    page.get_by_role("button", name="Shares").click()
    expect(page.locator("#structure .ytitle")).to_contain_text("Share at")


@pytest.mark.parametrize(("way", "model"), [("Use NMF", "NMF"), ("Scale samples to 10,000", "LDA")])
def test_one_click_makes_fractions_fit(page, server, way, model):
    shares = np.random.default_rng(0).dirichlet(np.ones(12), 20)
    upload(page, server, shares, [f"OTU{j}" for j in range(12)])
    page.get_by_role("button", name=way).click()
    expect(page.locator("#totals .notice")).to_have_count(0)
    expect(page.locator("#model")).to_contain_text(model)
    run(page)
