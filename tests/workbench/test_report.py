"""The report in a real browser."""

import shutil

import pytest

import wsd_boot


@pytest.fixture(scope="module")
def browser():
    if not (
        chromium := shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    ):
        pytest.skip("needs Chromium on PATH")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def show(browser, tmp_path):
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("pageerror", events.append)
    page.on("console", lambda message: events.append(message.text))
    path = tmp_path / "report.html"

    def show(model):
        wsd_boot.report(model, path)
        page.goto(path.as_uri())
        return page

    yield show
    assert events == [path.as_uri()]


def test_searching_sorting_filtering_and_hovering(show, guided):
    page = show(guided)
    page.click("nav >> text=arms")
    assert page.locator("#map circle").count() > 200
    page.fill("#rule-search", "nuclear")
    rules = page.locator("#rules tbody tr").all_inner_texts()
    assert rules and all("nuclear" in rule for rule in rules)
    page.click("#rules >> text=Seen")
    seen = [int(text) for text in page.locator("#rules td:nth-child(4)").all_inner_texts()]
    assert seen == sorted(seen, reverse=True)
    page.select_option("#line-sense", "weapons")
    assert set(page.locator("#lines .chip").all_inner_texts()) == {"weapons"}
    page.locator("#map circle").last.hover()
    assert page.inner_text("#tip b").lower() == "arms"


def test_corpus_text_and_names_stay_text(show, texts):
    attack = "</script><img/src=x/onerror=alert(1)>"
    page = show(
        wsd_boot.train(
            [f"{text} {attack}" for text in texts],
            {"plant": {attack: ["grow"], "b": ["worker", attack]}},
            learner="ys-r",
        )
    )
    assert page.locator("img").count() == 0
    assert attack in page.inner_text("#senses") and attack in page.text_content("#lines")


def test_a_model_that_keeps_no_text(show, texts, seeds):
    page = show(wsd_boot.train(texts, seeds, learner="y0", keep_text=False))
    assert page.is_visible("#no-text") and not page.is_visible("#lines")


def test_a_report_replaces_only_a_report(cli, model_folder, write):
    path = write("plant.toml", "my seeds")
    assert cli("report", model_folder, "-o", path).code == 2 and path.read_text() == "my seeds"
    assert cli("report", model_folder, "-o", path, "--force").code == 0
    assert cli("report", model_folder, "-o", path).code == 0
