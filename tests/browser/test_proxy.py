"""Chromium behind the documented nginx, with TLS: pins, moving a run, and a connection that drops."""

import contextlib
import http.client
import re

import pytest
from playwright.sync_api import expect

from tests.browser.support import SAMPLE, Visitor, settle, upload
from tests.support.processes import wait_for
from tests.support.proxy import Proxy
from tests.support.server import Server


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Proxy(tmp_path_factory.mktemp("nginx")) as proxy:
        settings = {"SCHEDSCOPE_URL": proxy.url, "SCHEDSCOPE_PROXY_ADDRESSES": "127.0.0.1"}
        with Server(tmp_path_factory.mktemp("server"), "--demo", **settings) as server:
            proxy.put_before(server)
            server.proxy = proxy
            yield server


@pytest.fixture(scope="module")
def profile(browser, site):
    link = site.web.wait_until(lambda: re.search(r"Sign in: (\S+)", site.web.output()))[1]
    assert link.startswith(site.proxy.url)
    with contextlib.closing(Visitor(browser, base_url=site.proxy.url, ignore_https_errors=True)) as visitor:
        visitor.context.request.get(link)
        yield visitor.context


@pytest.fixture
def page(profile):
    errors = []
    with profile.new_page() as tab:
        tab.on("pageerror", errors.append)
        yield tab
    assert errors == []


def test_plain_http_is_sent_to_tls_and_cookies_stay_there(site, profile):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", site.proxy.plain_port)) as connection:
        connection.request("GET", "/runs")
        assert connection.getresponse().headers["Location"] == f"{site.proxy.url}/runs"
    assert {cookie["secure"] for cookie in profile.cookies()} == {True}


def test_a_page_whose_connection_drops_catches_up_by_itself(site, page):
    def shown():
        links = page.locator("#feed tbody a[href^='/cycles/']").evaluate_all("all => all.map(each => each.pathname)")
        return [int(link.rpartition("/")[2]) % 10**10 for link in links]

    def stored():
        return site.api("/api/runs/1")["cycles"]

    page.goto("/runs/1")
    wait_for(shown, "cycles over the WebSocket")
    site.proxy.process.kill()
    expect(page.get_by_text("Disconnected.")).to_be_visible()
    missed = stored() + 3
    wait_for(lambda: stored() >= missed, "cycles that the page misses")

    site.proxy.restart()
    wait_for(lambda: shown()[0] > missed, "the page to catch up", pause=0.2)
    expect(page.get_by_text("Disconnected.")).to_be_hidden()
    numbers = shown()
    assert numbers == list(range(numbers[0], max(numbers[0] - 100, 0), -1))


def test_an_upload_is_exported_and_loaded_again(page, tmp_path):
    large = tmp_path / "large.yaml"  # past nginx's own limit of 1 MiB
    large.write_text(SAMPLE.read_text() + f"# {'x' * 100}\n" * 20_000)
    page.goto("/runs")
    upload(page, large, name="Shop")
    expect(page.locator("#run-badges")).to_contain_text("Finished")
    answer, address = page.locator("h1").inner_text(), page.url
    with page.expect_download() as started:
        page.get_by_role("link", name="Export", exact=True).click()
    assert started.value.suggested_filename == "shop.schedscope"

    page.goto("/runs")
    page.get_by_role("button", name="Load a run").click()
    page.get_by_label("Exported run").last.set_input_files(SAMPLE)
    page.get_by_role("button", name="Load the run").click()
    expect(page.get_by_text("get.yaml: this is not a run that schedscope exported")).to_be_visible()
    page.get_by_label("Exported run").last.set_input_files(started.value.path())
    page.get_by_role("button", name="Load the run").click()
    expect(page.locator("h1")).to_have_text(answer)
    assert page.url != address


def test_pins_and_limits_are_set_in_pages(site, page):
    [cycle] = wait_for(lambda: site.api("/api/cycles?run=1&limit=1")["items"], "the demo's first cycle")
    page.goto(f"/cycles/{cycle['id']}")
    settle(page)
    page.get_by_role("button", name="Pin", exact=True).click()
    expect(page.get_by_role("button", name="Unpin")).to_be_visible()
    page.goto("/runs")
    expect(page.locator("#pins")).to_contain_text(cycle["pod"])

    page.get_by_role("link", name="Storage").click()
    expect(page.get_by_role("row", name="Demo cluster")).to_contain_text("1 cycle")
    page.get_by_label("Age, in days").fill("3")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Lower the limits").click()
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert site.api("/api/retention")["days"] == 3

    page.get_by_role("link", name="Demo cluster").click()
    settle(page)
    page.get_by_role("button", name="Pin", exact=True).click()
    expect(page.locator("#run-badges")).to_contain_text("Pinned")
