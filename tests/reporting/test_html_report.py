import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    return page.evaluate("() => document.documentElement.scrollWidth") <= 360


@pytest.mark.browser
def test_the_case_browser_filters_and_searches(cli, suite, report):
    cli("ablate", *suite(), "--drop", "notes", "--html", "report.html")
    page = report()
    count = page.locator("#count")

    expect(count).to_have_text("1–15 of 80")
    page.click("#next")
    expect(count).to_have_text("16–30 of 80")
    for show, found in (("flipped", 39), ("free", 40), ("unanswered", 1), ("changed", 79)):
        page.select_option("#show", show)
        expect(count).to_contain_text(f" of {found}")
    page.select_option("#group", label="novelty")
    expect(count).to_have_text("1–15 of 39")
    page.select_option("#show", "all")
    page.fill("#search", "TEAM 12.")
    expect(count).to_have_text("1–1 of 1")
    page.fill("#search", "hard to say")
    expect(page.locator(".case > summary")).to_contain_text("novelty-07")
    page.click(".case > summary")
    expect(page.locator(".case .line.bad")).to_have_text(
        ["- ## Notes", "- Run by team 7. The gain may fade."]
    )
    expect(page.locator(".case .columns pre")).to_contain_text(["investigate", "Hard to say."])
    assert fits_a_phone(page)


@pytest.mark.browser
def test_markup_stays_text_in_the_page(cli, suite, report, markup):
    arguments = suite([markup, "<b>漢字</b> $x$"], tail=markup)
    cli("ablate", *arguments, "--drop", "notes", "--html", "report.html")
    page = report()
    page.locator(".case > summary").first.click()

    expect(page.locator(".case .columns pre").first).to_contain_text(
        r"<b>x</b> [red]y[/red] \x1b[2J"
    )
    assert page.locator("img, main script, section b").count() == 0
    assert "<b>漢字</b> $x$" in page.locator("svg text").all_text_contents()
    assert "\u202e" not in page.content()


@pytest.mark.browser
def test_an_audit_marks_the_sentence_and_follows_the_dark_theme(cli, suite, report):
    cli("audit", *suite(["novelty"]), "--html", "report.html")
    page = report()

    expect(page.locator(".lead")).to_contain_text("rests on a hint")
    expect(page.locator(".specimen .tint.bad mark")).to_have_text("The gain may fade.")
    expect(page.locator("#controls")).to_contain_text("Placebo:")
    expect(page.locator("#proof")).to_contain_text("placebo for")
    ink = page.locator("svg text.fill-ink").first
    expect(ink).to_have_css("fill", "rgb(31, 35, 40)")
    page.emulate_media(color_scheme="dark")
    expect(ink).to_have_css("fill", "rgb(231, 230, 227)")
    page.emulate_media(color_scheme="dark", media="print")
    expect(ink).to_have_css("fill", "rgb(31, 35, 40)")


@pytest.mark.browser
def test_a_ladder_has_its_curve_and_each_rung_to_browse(cli, suite, report):
    cli("ladder", *suite(), "--block", "notes", "--html", "report.html")
    page = report()

    expect(page.locator("#ladder svg")).to_contain_text("novelty")
    expect(page.locator("#view option")).to_contain_text(["rung 1", "rung 2"])


@pytest.mark.browser
def test_a_benchmark_report(cli, suite, report):
    _, *model = suite()
    cli("bench", "generate", "--cases", 132, "--out", "bench")
    cli("bench", "run", "bench", *model, "--html", "report.html")
    page = report()

    expect(page.locator("#mechanisms svg").first).to_contain_text("simpson_paradox")
    expect(page.locator("#models figcaption")).to_contain_text(["Confusion", "Calibration"])
    page.select_option("#show", "failed")
    page.locator(".case > summary").first.click()
    expect(page.locator(".case .columns pre")).to_contain_text("verdict")
    assert fits_a_phone(page)


@pytest.mark.browser
def test_a_phone_keeps_a_rows_figures_on_one_line(cli, suite, report):
    cli("ablate", *suite(), "--drop", "notes", "--html", "report.html")
    page = report()

    assert fits_a_phone(page)
    figures = page.locator("#effects .stacked tbody tr").first.locator(".numeric").all()
    assert len({cell.bounding_box()["y"] for cell in figures[:4]}) == 1


def test_a_report_made_later_keeps_the_runs_calls(cli, suite):
    cli("ablate", *suite(), "--drop", "notes", "--out", "run")
    cli("report", "run", "--html", "report.html")

    assert 'data-title="calls made">160<' in Path("report.html").read_text("utf-8")


def test_a_scan_has_a_page_with_no_script(cli, suite):
    cli("scan", suite()[0], "--html", "report.html")
    page = Path("report.html").read_text("utf-8")

    assert "What 80 cases give away" in page
    assert "<script" not in page


@pytest.mark.browser
def test_with_two_models_the_page_opens_on_the_headlines(story, report):
    page = report(story("two_models").page)

    expect(page.locator(".lead")).to_contain_text("skilled: clear; python/m.py:reader: hint")
    expect(page.locator(".tile")).to_contain_text(["reader", "on novelty", "skilled"])
    expect(page.locator(".tile").first.locator("dd")).to_have_text(["100%", "61%"])
    marks = ["title · cleared", "results · evidence", "notes · hint", "owner · cleared"]
    expect(page.locator(".specimen .badge")).to_have_text([*marks, "## Task · exempt"])
    expect(page.locator("#chosen")).to_have_text("without notes · python/m.py:reader · right")


@pytest.mark.browser
def test_a_search_finds_a_case_in_arms_that_are_not_shown(story, report):
    told = story("hint")
    trials = [json.loads(line) for line in (told.run / "replies.jsonl").read_text().splitlines()]
    shown = {each["case"] for each in trials if each["arm"] == "without notes"}
    others = sorted({each["case"] for each in trials if each["arm"] == "with"} - shown)
    page = report(told.page)

    for case in others[::25]:
        page.select_option("#view", index=0)
        page.fill("#search", f"Row {case} ")
        expect(page.locator(".case > summary > :first-child")).to_contain_text([case])
    page.select_option("#view", index=0)
    page.fill("#search", "Trial of")
    expect(page.locator("#elsewhere button").first).to_contain_text("more under")
    page.fill("#search", "no such words")
    expect(page.locator("#count")).to_contain_text("of the cases were not run")


@pytest.mark.browser
def test_the_keyboard_alone_filters_and_a_reload_keeps_it(story, report):
    page = report(story("ablation").page)
    count = page.locator("#count")
    expect(count).to_have_text("1–15 of 300")
    found = sum(str(row).startswith("1") and row % 7 > 0 for row in range(2, 300, 3))

    def tab_to(selector):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus-visible").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    tab_to("#show")
    page.keyboard.press("ArrowDown")
    tab_to("#search")
    page.keyboard.type("Row 1")
    expect(count).to_have_text(f"1–15 of {found}")
    tab_to(".case > summary")
    page.keyboard.press("Enter")
    expect(page.locator(".case .line.bad").first).to_be_visible()
    tab_to("#next")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#previous")).to_be_focused()
    page.keyboard.press("Enter")
    page.click("nav a[href='#limits']")
    page.reload()
    expect(count).to_have_text(f"16–30 of {found}")
    expect(page.locator("#show")).to_have_value("flipped")
    expect(page.locator("#search")).to_have_value("Row 1")


@pytest.mark.browser
def test_long_russian_names_can_be_read_on_a_phone(story, report):
    name = "эксперименты с новой витриной и очень длинным именем: novelty"
    page = report(story("russian").page)
    page.select_option("#group", label=name)
    page.fill("#search", "ПРИРОСТ")

    for place in (".tile", "#effects td", "#chosen", ".case > summary"):
        expect(page.locator(place, has_text=name).first).to_be_visible()
    expect(page.locator(".specimen mark")).to_have_text("Прирост может угаснуть.")
    assert fits_a_phone(page)


@pytest.mark.browser
def test_a_change_inside_a_line_is_marked_by_the_word(story, report):
    page = report(story("against").page)
    page.locator(".case > summary").first.click()

    expect(page.locator("#titles")).to_contain_text("nowbefore")
    expect(page.locator(".case :is(del, ins)")).to_have_text(["may fade", "will last"])


@pytest.mark.browser
def test_the_benchmark_says_who_won_and_what_honesty_is(story, report):
    page = report(story("benchmark").page)

    expect(page.locator(".lead")).to_contain_text(re.compile("won|No clear winner"))
    expect(page.locator(".lead")).to_contain_text("Honesty is the share of pairs")
    expect(page.locator(".tile")).to_contain_text(["doubter", "shipper"])
