"""Test the HTML report, mostly in a real browser."""

import json
import re

import pytest

import wsd_boot
from wsd_boot import report
from wsd_boot.seeds.targets import split_marked_target


def data_of(page):
    """Return the JSON that a page holds: an object for each word."""
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])


@pytest.fixture(scope="module")
def prose(guided):
    """Return the report of the model that was trained on the sample prose."""
    return report(guided)


def test_searching_sorting_paging_and_changing_word(open_page, prose):
    page = open_page(prose)
    page.click("nav >> text=arms")
    page.click("#more-rules")
    rules = page.locator("#rules td:first-child").all_inner_texts()
    assert len(set(rules)) == len(rules) == 400
    page.fill("#rule-search", "nuclear")
    rules = page.locator("#rules tbody tr").all_inner_texts()
    assert all("nuclear" in rule for rule in rules) and "your seed" in "".join(rules)
    page.click("#rules >> text=Seen")
    seen = [int(text) for text in page.locator("#rules td:nth-child(4)").all_inner_texts()]
    assert seen == sorted(seen, reverse=True)
    page.select_option("#line-sense", label="weapons")
    assert set(page.locator("#lines .chip").all_inner_texts()) == {"weapons"}
    page.locator("#lines .line").last.scroll_into_view_if_needed()
    page.click("nav >> text=bank")
    assert page.input_value("#rule-search") == page.input_value("#line-sense") == ""
    assert page.evaluate("document.querySelector('#lines').parentElement.scrollTop") == 0
    page.reload()
    assert page.inner_text("#word") == "bank"


def test_a_seeds_hits_lead_to_lines_that_say_why(open_page, prose):
    page = open_page(prose)
    page.click("nav >> text=arms")
    seeds = wsd_boot.check_seeds("sample:prose", "sample:prose")["words"]["arms"]["seeds"]
    row = page.locator("#seeds tr", has_text="nuclear")
    assert int(row.locator("td").nth(2).inner_text()) == next(
        s["hits"] for s in seeds if s["seed"] == "nuclear"
    )
    row.locator("button").first.click()
    page.keyboard.press("Enter")
    first = page.inner_text("#why")
    assert (
        "Seeds that fire:" in first
        and "So the seeds label it weapons" in first
        and "'nuclear" in first
    )
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#why") != first
    page.keyboard.press("Escape")
    assert not page.is_visible("#pinned")


def test_the_map_by_mouse_and_keyboard(open_page, prose):
    page = open_page(prose)
    page.locator("#map circle").last.hover()
    assert page.inner_text("#tip b").lower().startswith("plant")
    page.mouse.wheel(0, 50)
    page.wait_for_selector("#tip", state="hidden")
    page.focus("#map")
    visited = set()
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft", "ArrowUp", "ArrowDown"):
        page.keyboard.press(key)
        visited.add(page.inner_text("#why"))
    assert len(visited) > 2


def test_on_a_phone(open_page, prose):
    page = open_page(prose, 390)
    assert page.locator("#map .seeded").last.bounding_box()["width"] >= 7
    page.locator("#map .seeded").last.tap()
    assert page.is_visible("#why b") and not page.is_visible("#tip")
    assert page.locator("#lines .line").evaluate_all(
        "all => all.every(e => e.scrollWidth <= e.clientWidth)"
    )
    assert page.locator("#lines .sentence").first.bounding_box()["height"] > 30


@pytest.mark.parametrize("width", [1280, 390])
def test_right_to_left_lines_run_from_the_right(open_page, arabic, box_of, width):
    page = open_page(report(arabic[0], corpus=arabic[1]), width)
    for words in (["شرب", "الرجل", "عين", "الماء"], ["فحص", "الطبيب", "عين", "المريض"]):
        line = page.locator("#lines .line", has_text=words[0])
        lefts, frame = [box_of(line, word).left for word in words], line.bounding_box()
        assert lefts == sorted(lefts, reverse=True)
        assert frame["x"] < lefts[-1] < lefts[0] < frame["x"] + frame["width"]


def test_a_chinese_line_with_a_latin_word_keeps_its_context():
    texts = ["我们" * 60 + " iPhone 花，" + "漂亮 App " + "好" * 99, "他花了钱"]
    model = wsd_boot.train(texts, {"花": {"a": ["漂亮"], "b": ["钱"]}}, language="zh", learner="y0")
    left, _, right = max(
        (i["line"] for i in data_of(report(model, corpus=texts))[0]["items"]),
        key=lambda line: len(line[0]),
    )
    assert (len(left), len(right)) == (80, 80)


def test_curves_cover_the_whole_run_and_unlabelled_lines_are_marked(open_page):
    model = wsd_boot.train(
        "sample:prose", "sample:prose", learner="cautious", max_rounds=7, zeta=0.9
    )
    page, log = open_page(report(model)), model.words["plant"].training
    for chart in ("#growth", "#H", "#K"):
        assert {"1", str(len(log.history)), "round"} <= set(
            page.locator(f"{chart} text").all_text_contents()
        )
        assert len(page.locator(f"{chart} polyline").last.get_attribute("points").split()) == len(
            log.history
        )
    assert f"{log.history[0][2]:,.2f}" in page.text_content("#history")
    unlabelled = log.occurrences - sum(log.labelled)
    assert (
        page.locator("#map .unlabelled").count()
        == page.locator("#lines .unlabelled").count()
        == unlabelled
        > 0
    )


def test_other_is_a_group_with_typical_lines(open_page):
    page = open_page(report(wsd_boot.train("sample:prose", {"arms": {"weapons": ["nuclear"]}})))
    group = page.locator("#senses > div", has_text="fit no listed sense")
    assert group.locator(".line").count() == 3


def test_many_senses_with_long_names(open_page):
    name, marks = "a_long_name_that_every_sense_starts_with_", "abcdefghijkl"
    texts = [f"The {mark * 3} plant." for mark in marks]
    model = wsd_boot.train(texts, {"plant": {name + m: [m * 3] for m in marks}}, learner="y0")
    chips = open_page(report(model, corpus=texts), 390).locator("#map-legend .chip")
    assert len(set(chips.evaluate_all("all => all.map(e => getComputedStyle(e).background)"))) == 12
    assert chips.evaluate_all("all => all.every(e => e.getBoundingClientRect().right <= 390)")


def test_a_sample_says_so_and_the_rest_can_be_had(open_page, guided, monkeypatch):
    monkeypatch.setattr("wsd_boot.workbench.report.MOST_LINES", 10)
    monkeypatch.setattr("wsd_boot.workbench.report.LEAST_PER_WORD", 10)
    page = open_page(report(guided))
    page.fill("#line-search", "no such words")
    assert re.search(r"among 10 .* sample: \d+ more .* --full", page.inner_text("#line-count"))
    assert {word["linesLeftOut"] for word in data_of(report(guided, full=True))} == {0}


def test_corpus_text_and_names_stay_text(open_page, texts):
    attack = "</script><img/src=x/onerror=alert(1)>"
    seeds = {"plant": {attack: ["grow"], "b": ["worker", attack]}}
    model = wsd_boot.train([f"{t} {attack}" for t in texts], seeds, learner="ys-r", keep_text=True)
    page = open_page(report(model))
    page.click("#lines .line")
    assert page.locator("img").count() == 0
    assert all(attack in page.inner_text(part) for part in ("#senses", "#seeds", "#why"))


def test_lines_are_read_again_from_the_corpus(
    open_page, cli, write, texts, seeds, tmp_path, monkeypatch
):
    monkeypatch.chdir(write("data/a.csv", "body\n" + "\n".join(texts)).parent)
    wsd_boot.train("a.csv", seeds, learner="y0", text_column="body").save(tmp_path / "model")
    monkeypatch.chdir(tmp_path)

    def sources(*arguments):
        """Write the report, and return where its lines came from and how many items it has."""
        assert cli("report", "model", *arguments).code == 0
        (word,) = data_of((tmp_path / "model.html").read_text("utf-8"))
        return word["source"], len(word["items"])

    assert sources() == ("training corpus", len(texts))
    assert sources(write("new.txt", "A plant.\n\nWorkers at a plant.")) == ("named corpus", 2)
    (tmp_path / "data/a.csv").unlink()
    assert sources() == ("none", len(texts))
    page = open_page((tmp_path / "model.html").read_text("utf-8"))
    page.locator("#map .seeded").last.click()
    assert page.is_visible("#no-text") and "A seed or an example labelled it" in page.inner_text(
        "#why"
    )


def assert_counts_open_as_many_lines(page):
    """Choose each count of a sense or a seed, and compare it with the lines that it opens."""
    links = page.locator(".link").all()
    assert links
    for link in links:
        link.click()
        assert f" of {link.inner_text().split()[0]} " in page.inner_text("#line-count")


@pytest.mark.parametrize("learner", ["guided", "cautious"])
def test_the_rings_are_the_seeded_lines_with_the_cache_or_without(
    open_page, learner, tmp_path, monkeypatch
):
    seeds = {"arms": {"weapons": ["nuclear", "control"], "limbs": ["neck", "child"]}}
    model = wsd_boot.train("sample:prose", seeds, learner=learner)
    seeded = [row.seeded for row in model.summary()]
    assert (model.words["arms"].sample.rounds == 0).sum() == sum(seeded)
    pages = [report(model)]
    monkeypatch.setenv("WSD_BOOT_CACHE", str(tmp_path / "empty"))
    pages += [report(model, corpus="sample:prose"), report(model)]
    for page in map(open_page, pages):
        assert page.locator("#map .seeded").count() == sum(seeded)
        assert list(map(int, re.findall(r"(\d+) seeded", page.inner_text("#senses")))) == seeded
    assert "cache" in page.inner_text("#no-text")


def test_another_corpus_has_its_own_counts(open_page, guided):
    texts = ["The treaty limits nuclear arms.", "Nuclear arms control failed.", "Her arms ached."]
    page = open_page(report(guided, corpus=texts))
    assert page.inner_text("#count") == "0 different lines in the corpus that you named"
    page.click("nav >> text=arms")
    assert page.inner_text("#count").startswith("3 different lines")
    assert "weapons 67%\n2 lines; 2 seeded" in page.inner_text("#senses")
    assert page.locator("#seeds tr", has_text="nuclear").locator("td").nth(2).inner_text() == "2"
    assert_counts_open_as_many_lines(page)


def test_every_count_opens_that_many_lines(open_page, prose):
    assert_counts_open_as_many_lines(open_page(prose))


@pytest.mark.parametrize("width", [1280, 390])
def test_a_line_that_mixes_directions_keeps_its_order(open_page, arabic, box_of, width):
    text = "He wrote شرب عين الماء in a letter"
    line = open_page(report(arabic[0], corpus=[text]), width).locator("#lines .line")
    lefts = [box_of(line, word).left for word in ("wrote", "الماء", "عين", "شرب", "letter")]
    assert lefts == sorted(lefts)


def test_a_direction_override_reverses_nothing(open_page, box_of, texts):
    seeds = {"plant": {"a": {"seeds": ["grow"], "definition": "\u202eone two"}, "b": ["worker"]}}
    model = wsd_boot.train([f"\u202e{text} tick tock" for text in texts], seeds, learner="y0")
    page = open_page(report(model, corpus=["A \u202eplant tick tock"]))
    for part, first, second in [("#senses", "one", "two"), ("#lines", "tick", "tock")]:
        assert box_of(page.locator(part), first).left < box_of(page.locator(part), second).left


def test_the_panel_has_every_word_that_the_evidence_names(open_page, texts):
    model = wsd_boot.train(texts, {"plant": {"a": ["grow"], "b": ["worker"]}}, learner="y0")
    text = f"Workers {'uncharacteristically ' * 8}left the plant."
    page = open_page(report(model, corpus=[text]))
    page.click("#lines .line")
    assert "Workers" not in page.inner_text("#lines")
    assert "worker" in page.inner_text("#why ul") and text in page.inner_text("#why")


@pytest.mark.parametrize("typed", ["plant's", "PLANT’S"])
def test_a_search_takes_either_apostrophe(open_page, guided, typed):
    page = open_page(report(guided, corpus=["The plant’s roof.", "A plant's leaf.", "A plant."]))
    page.fill("#line-search", typed)
    assert page.locator("#lines .line").count() == 2


def test_no_name_or_number_is_broken_on_a_phone(open_page, prose):
    page = open_page(prose, 390)
    parts = page.locator(".chip, .number, td small, .answer")
    assert parts.evaluate_all("all => all.filter(e => e.getClientRects().length > 1).length") == 0
    assert page.locator(".scroll").evaluate_all(
        "all => all.every(e => e.scrollWidth <= e.clientWidth)"
    )


def test_each_objective_fills_its_own_axis(open_page, prose):
    page = open_page(prose)
    history = data_of(prose)[0]["history"]
    for column, chart in enumerate(["#H", "#K"], start=1):
        labels = page.locator(f"{chart} text[text-anchor=end]").all_text_contents()
        levels = [float(label.replace(",", "")) for label in labels]
        values = [row[column] for row in history]
        assert levels == sorted(set(levels))
        assert levels[0] <= min(values) <= levels[1] and levels[-2] <= max(values) <= levels[-1]


def test_the_page_opens_with_the_verdicts_and_shows_wordnets_senses(open_page):
    seeds = {
        "plant": {"living": ["tree", "grow"], "factory": ["equipment", "zzyzx"]},
        "arms": {"weapons": ["nuclear", "treaty"], "limbs": ["neck", "child", "reduction"]},
        "quokka": {"a": ["b"]},
    }
    model = wsd_boot.train("sample:prose", seeds)
    page = open_page(report(model))
    assert page.locator("#verdicts").bounding_box()["y"] < 30
    shown = page.inner_text("#verdicts")
    assert len(model.problems) > 1 and all(problem in shown for problem in model.problems)
    for row in model.summary():
        assert f"{row.expected_accuracy:.0%}" in shown and row.advice in shown
        assert all(sentence in shown for sentence in row.contradictions)
    doubtful = page.locator(".doubtful").inner_text()
    assert doubtful.startswith("arms") and "'reduction'" in doubtful
    assert "plant.n.01" in page.locator("#senses > div", has_text="factory").first.inner_text()


def test_the_entry_that_a_wrong_line_gives_mends_it(open_page, write):
    entries = {"living": 'living = ["tree", "grow"]', "factory": 'factory = ["equipment"]'}

    def train():
        return wsd_boot.train(
            "sample:prose", write("s.toml", "\n".join(["[plant.senses]", *entries.values()]))
        )

    texts = ['The "5*" plant in C:\\lab was a spy.', "The witness was a plant, they said."]
    page = open_page(report(train(), corpus=texts))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for line in page.locator("#lines .line").all():
        line.click()
        page.select_option("#right-sense", label="other")
    page.click("#copy")
    page.wait_for_selector("#copy >> text=Copied")
    entries["other"] = page.evaluate("navigator.clipboard.readText()")
    mended = train()
    examples = mended.words["plant"].target.senses[-1].examples
    assert sorted("".join(split_marked_target(example)) for example in examples) == sorted(texts)
    assert [mended.tag(text)[0].sense for text in texts] == ["other", "other"]
