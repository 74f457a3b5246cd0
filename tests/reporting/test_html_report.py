import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright

from unhint.reporting.page.browser import line_changes

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def report():
    """Opens report.html, and at the end requires that it was silent and fetched nothing."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    address, noise = Path("report.html").resolve().as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFFLINE).new_page()
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", noise.append)
        page.on("dialog", noise.append)
        page.on("request", lambda sent: sent.url == address or noise.append(sent.url))

        def open_report():
            page.goto(address)
            return page

        yield open_report
    assert noise == []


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

    expect(page.locator("h1")).to_contain_text("rests on a hint")
    expect(page.locator(".specimen .depth4 mark")).to_have_text("The gain may fade.")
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


@given(*[st.lists(st.sampled_from("abc"), max_size=12)] * 2)
def test_the_changes_shown_turn_one_prompt_into_the_other(before, after):
    edited = list(before)
    for start, end, lines in reversed(line_changes(before, after)):
        edited[start:end] = lines

    assert edited == after
