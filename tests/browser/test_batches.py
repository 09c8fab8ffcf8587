from playwright.sync_api import expect

from alto_core.storage.store import Store
from tests.models.test_batches import draw


def test_a_split_that_follows_a_batch_offers_to_fit_around_it(page, server, add_analysis):
    store = Store(server.data_dir)
    table = draw(1.5)[0]
    table.metadata["Diet"] = table.metadata["Run"].map({"a": "rich", "b": "lean", "c": "lean"})
    record = add_analysis(store, table, range(1, 4))
    page.goto(f"{server.url}a/{record.id}?model=K1&topic=1&tab=topics")
    expect(page.locator("[data-part=fork]")).to_contain_text("line up with 'Diet'")
    page.get_by_role("button", name="Fit around Run").click()
    expect(page.locator("#batch")).to_contain_text("Run")
    expect(page.locator("#totals")).to_contain_text("will be fitted around Run")
    page.locator("#run").click()
    expect(page.locator("#flow .main-svg").first).to_be_visible(timeout=120_000)
    expect(page.locator(".study")).to_contain_text("fitted around Run")
    assert store.open(store.record(record.id)).model("K3").batches.factors.shape == (3, 200)
