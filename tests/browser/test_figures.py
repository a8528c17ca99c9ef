"""The site's figures: the live ones, and the stills on a small screen."""

import pytest
from playwright.sync_api import expect

from tools.contents import ROOT, chapters

LIVE = [
    path.relative_to(ROOT).with_suffix(".html").as_posix()
    for path in chapters()
    if "application/vnd.plotly" in path.read_text(encoding="utf-8")
]
SCENE = "book/paper/counterexample.html"
PLOT = "document.querySelector('.live-plot')"
DATA = f"JSON.stringify({PLOT}._fullData.map((t) => [t.x, t.y, t.z].map(String)))"
EYE = f"""Object.values({PLOT}._fullLayout.scene._scene.getCamera().eye)
    .map((x) => x.toFixed(2)).join()"""


def wait_until(page, state, relation, value):
    page.wait_for_function(f"(value) => {state} {relation} value", arg=value)


def centre(page):
    plot = page.locator(".live-plot").first
    plot.evaluate("(e) => e.scrollIntoView({ block: 'center', behavior: 'instant' })")
    box = plot.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def check_that_a_slider_changes_the_figure_and_reset_restores_it(page):
    before, controls = page.evaluate(DATA), page.locator(".live-controls").first
    label = controls.locator("label").first
    caption, slider = label.inner_text(), label.get_by_role("slider")
    slider.press("End" if slider.input_value() == "0" else "Home")
    wait_until(page, DATA, "!==", before)
    assert label.inner_text() != caption
    controls.get_by_role("button", name="Reset").press("Enter")
    wait_until(page, DATA, "===", before)
    assert label.inner_text() == caption


@pytest.mark.parametrize("by", ["mouse", "keyboard"])
def test_the_camera_stays_when_the_slider_moves(desktop, by):
    page = desktop(SCENE)
    home, data = page.evaluate(EYE), page.evaluate(DATA)
    turn = page.get_by_role("slider", name="turn")
    angle = turn.input_value()
    if by == "mouse":
        x, y = centre(page)
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + 120, y + 30, steps=4)
        page.wait_for_timeout(500)  # The camera glides after the pointer.
        page.mouse.up()
    else:
        turn.press("PageUp")
    expect(turn).not_to_have_value(angle)
    wait_until(page, EYE, "!==", home)
    turned = page.evaluate(EYE)
    page.get_by_role("slider", name="η").press("End")
    wait_until(page, DATA, "!==", data)
    assert page.evaluate(EYE) == turned
    page.get_by_role("button", name="Reset").click()
    wait_until(page, EYE, "===", home)


@pytest.mark.parametrize("name", LIVE)
def test_a_figure_follows_the_keyboard_and_lets_the_wheel_scroll_past(desktop, name):
    page = desktop(name)
    check_that_a_slider_changes_the_figure_and_reset_restores_it(page)
    page.mouse.move(*centre(page))
    top = page.evaluate("scrollY")
    page.mouse.wheel(0, 200)
    wait_until(page, "scrollY", ">", top + 100)


def test_on_a_phone_a_figure_works_and_lets_a_finger_scroll_past(phone):
    page = phone(SCENE)
    check_that_a_slider_changes_the_figure_and_reset_restores_it(page)
    (x, y), top = centre(page), page.evaluate("scrollY")
    send = page.context.new_cdp_session(page).send
    for kind, rise in [("Start", 0), ("Move", 50), ("Move", 100), ("Move", 150)]:
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": x, "y": y - rise}]}
        send("Input.dispatchTouchEvent", touch)
    wait_until(page, "scrollY", ">", top + 50)


def test_a_still_replaces_the_live_figure_in_print_only(desktop):
    page = desktop(SCENE)
    still, live = page.locator("figure.live img"), page.locator(".live-plot")
    assert live.is_visible() and not still.is_visible()
    page.emulate_media(media="print")
    assert still.is_visible() and not live.is_visible()


def test_a_figure_enlarges_on_a_phone(phone):
    page = phone("book/index.html")
    page.locator("article figure img").first.click()
    large = page.locator("dialog.enlarged img")
    assert (
        large.bounding_box()["width"] >= large.evaluate("(e) => e.naturalWidth") > 600
    )
    assert large.bounding_box()["x"] >= 0  # Its left edge can be reached.
    page.keyboard.press("Tab")
    expect(page.locator("dialog.enlarged div")).to_be_focused()
    page.keyboard.press("Escape")
    expect(large).to_have_count(0)


def test_the_headline_figure_is_on_the_first_screen(desktop):
    box = desktop("book/index.html").locator("article img").first.bounding_box()
    assert box["y"] + box["height"] < 800
