from playwright.sync_api import expect

from alto_core.storage.store import Store
from tests.models.test_batches import draw


def test_a_split_that_follows_a_batch_offers_to_fit_around_it(page, server, add_analysis):
    store = Store(server.data_dir)
    record = add_analysis(store, draw(1.5)[0], range(1, 4))
    page.goto(f"{server.url}a/{record.id}?model=K1&topic=1&tab=topics")
    page.get_by_role("button", name="Fit around Run").click()
    expect(page.locator("#batch")).to_contain_text("Run")
    page.locator("#run").click()
    expect(page.locator("#flow .main-svg").first).to_be_visible(timeout=120_000)
    assert store.open(store.record(record.id)).model("K3").batches.factors.shape == (3, 200)
