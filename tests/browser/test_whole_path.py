"""From a cluster's file to a cycle's page, in both modes."""

import re

from playwright.sync_api import expect

from tests.browser.support import SAMPLE, column, enter, settle, upload

PENDING_IN_SAMPLE = {
    "ml/new-6",
    *(f"search/new-{n}" for n in (3, 7, 8, 9)),
    *(f"shop/new-{n}" for n in (0, 1, 2, 4, 5)),
}


def test_a_sample_is_scheduled_streamed_sorted_and_linked(serve, visit):
    server = serve()
    onlooker = visit(server)
    expect(onlooker.get_by_text("No runs yet")).to_be_visible()
    controls = visit(server, "/controls")
    enter(controls.get_by_label("Debug scores"), 3)
    expect(controls.get_by_text("Saved", exact=True)).to_be_visible()

    page = visit(server, "/runs")
    upload(page, SAMPLE, name="sample")

    # Neither tab is reloaded: all of this comes over the WebSocket.
    expect(onlooker.get_by_role("row", name="sample")).to_contain_text("Finished")
    feed = page.locator("#feed tbody")
    for pod in PENDING_IN_SAMPLE:
        expect(feed).to_contain_text(pod)
    expect(page.locator("#latency .scatterlayer .trace")).to_have_count(1)
    expect(page.locator("#debug pre")).to_contain_text("Top3 scores for Pod: ")

    settle(page)
    feed.get_by_role("row").filter(has_text=re.compile("node-000")).last.get_by_role("link").first.click()
    expect(page.locator("#settings")).to_contain_text("Top 3")
    expect(column(page, "node").first).to_contain_text("chosen")
    settle(page)
    page.get_by_role("button", name="Total").click()
    page.get_by_role("button", name="Total").click()
    expect(page).to_have_url(re.compile(r"/cycles/\d+\?sort=total$"))
    totals = [int(text) for text in column(page, "total").all_inner_texts()]
    assert totals == sorted(totals)
    assert totals[0] < totals[-1]

    new_tab = visit(server, page.url.removeprefix(server.url))
    expect(new_tab.locator("h1")).to_have_text(page.locator("h1").inner_text())
    expect(column(new_tab, "node")).to_have_text(column(page, "node").all_inner_texts())


def test_controls_reach_a_running_worker_and_every_tab(serve, visit):
    server = serve("--demo")
    live = visit(server)
    newest = live.locator("#newest").get_by_role("link", name="Open cycle")
    expect(newest).not_to_have_text(newest.inner_text())

    controls = visit(server, "/controls")
    enter(controls.get_by_label("Debug scores"), 2)
    expect(live.get_by_label("Debug scores")).to_have_value("2")
    expect(live.locator("#debug pre")).to_contain_text("Top2 scores for Pod: ")

    live.get_by_label("Debug filters").check()
    expect(controls.get_by_label("Debug filters")).to_be_checked()
    expect(live.locator("#debug pre")).to_contain_text("Failed to filter for Pod")

    override = controls.locator("#overrides").get_by_label("Run ")
    enter(override, 100)
    expect(live.locator("#run-badges")).to_contain_text("Override: nodes to score 100%")
    enter(override, "")
    expect(live.locator("#run-badges")).not_to_contain_text("Override")
