"""Highlighted text in a real browser."""

import pytest

COLOURS = "all => all.map(e => getComputedStyle(e).backgroundColor)"
"""JavaScript that gives the background colour of each element."""


@pytest.mark.parametrize("width", [1280, 390])
def test_a_right_to_left_sentence_keeps_its_order(open_page, cli, arabic, box_of, tmp_path, width):
    arabic[0].save(tmp_path / "model")
    text = "An English line.\nBBC شرب من عين الماء"
    page = open_page(cli("tag", "-m", tmp_path / "model", "-t", text, "-f", "html").out, width)
    body = page.locator("body")
    lefts = [box_of(page.locator("div[dir=rtl]"), word).left for word in text.split()[3:]]
    assert lefts == sorted(lefts, reverse=True)
    assert box_of(body, "An").left < box_of(body, "line").left
    mark = page.locator("mark").bounding_box()
    assert lefts[4] < mark["x"] < lefts[3] < mark["x"] + mark["width"] < lefts[2]
    assert page.locator("h2").count() == 0


def test_evidence_by_touch_and_keyboard(open_page, cli):
    page = open_page(cli("tag", "-t", "The geese swam.", "-f", "html").out, 390)
    assert "web-footed" not in page.inner_text("body")
    page.keyboard.press("Tab")
    assert "web-footed" in page.inner_text("body")
    page.locator("mark").last.tap()
    assert "travel through water" in page.inner_text("body")
    assert "web-footed" not in page.inner_text("body")
    assert page.locator(".wsd-legend span").all_inner_texts() == ["noun.animal", "verb.motion"]


def test_each_sense_has_its_own_colour_and_undecided_has_none(open_page, cli, guided, tmp_path):
    guided.save(tmp_path / "model")
    text = "Workers built a power plant.\nThe bank lends money.\nNuclear arms control.\nbank"
    options = "-m", tmp_path / "model", "--min-confidence", 0.8, "--engine", "rules", "-f", "html"
    page = open_page(cli("tag", "-t", text, *options).out)
    colours = page.locator("mark").evaluate_all(COLOURS)
    assert len(set(colours)) == 4 and colours[-1] == "rgba(0, 0, 0, 0)"
    assert set(page.locator(".wsd-legend span").evaluate_all(COLOURS)) == set(colours)


def test_an_html_file_is_shown_as_a_browser_shows_it(open_page, cli, write):
    source = "<p>R&amp;D at the caf&eacute; by the ba<b>nk</b>: &lt;i&gt; &amp;amp;</p>"
    page = open_page(cli("tag", write("a.html", source), "-f", "html").out)
    assert page.inner_text("div.wsd").strip() == "R&D at the café by the bank: <i> &amp;"
    plain = open_page(cli("tag", "-t", "Type &amp; at the bank.", "-f", "html").out)
    assert plain.inner_text("div.wsd") == "Type &amp; at the bank."


def test_a_direction_override_reverses_nothing(open_page, cli, box_of):
    body = open_page(cli("tag", "-t", "The \u202egeese of these", "-f", "html").out).locator(
        "div.wsd"
    )
    assert box_of(body, "geese").left < box_of(body, "these").left


@pytest.mark.parametrize("width", [1280, 390])
def test_the_evidence_covers_no_word_that_it_explains_and_closes(open_page, cli, width):
    page = open_page(
        cli("tag", "-t", "The geese swam to the bank.\n" * 40, "-f", "html").out, width
    )
    panel = page.locator(".wsd-why:visible")
    for mark in page.locator("mark").all()[:80:4]:
        mark.click()
        word, box = mark.bounding_box(), panel.bounding_box()
        assert box["y"] >= word["y"] + word["height"] or box["y"] + box["height"] <= word["y"]
        assert 0 <= box["x"] <= width - box["width"] and 0 <= box["y"] <= 800 - box["height"]
    page.mouse.move(1, 1)
    assert panel.count() == 0
