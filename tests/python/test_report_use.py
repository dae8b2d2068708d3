"""Using the report with a mouse, a keyboard and a finger, in headless Chromium."""

import json

import pytest
from pages import chart, clipped, go_to, heat, place_of, point_at, readout, sample, view, write

PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True}


def test_charts_share_one_zoom_which_the_address_keeps_and_back_undoes(show):
    page = show("report samples/overheating.jsonl")
    whole = view(page)
    page.mouse.move(*place_of(page, "SM clock", 20))
    page.mouse.down()
    page.mouse.move(*place_of(page, "SM clock", 40), steps=3)
    page.mouse.up()
    assert view(page) == pytest.approx([20, 40], abs=0.5)
    page.get_by_role("button", name="GPU 1").click()
    page.reload()
    assert view(page) == pytest.approx([20, 40], abs=0.5)
    assert readout(page, "SM clock")[1:] == ["GPU 0", "GPU 2", "GPU 3"]

    page.go_back()
    page.wait_for_selector("output >> text=GPU 1")
    page.go_back()
    page.wait_for_selector("#reset[aria-disabled=true]")
    assert view(page) == whole
    go_to(page, "from=x&to=1e999&gpus=99,%3Cb%3E,3&finding=7&side=B&clock=9")
    assert view(page) == whole and readout(page, "SM clock")[1:] == ["GPU 3"]


def test_the_keyboard_reaches_a_finding_and_the_values_and_is_never_trapped(lab, show):
    page = show("report samples/overheating.jsonl")
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert 15 < view(page)[0] < 29
    page.keyboard.press("Home")
    first = float(readout(page, "SM clock")[0].split("s")[0])
    for key in ["ArrowRight"] * 13 + ["ArrowLeft"]:
        page.keyboard.press(key)
    lines = [line for line in lab.lines("samples/overheating.jsonl") if line["type"] == "sample"]
    tick = [line for line in lines if abs(line["elapsed_s"] - first - 12) < 0.1]
    expected = [f"GPU {line['gpu_index']}: {line['gpu_clock_sm_mhz']}" for line in tick]
    assert readout(page, "SM clock")[1:] == expected

    before = view(page)
    page.keyboard.press("+")
    assert view(page)[1] - view(page)[0] == pytest.approx((before[1] - before[0]) / 2, abs=0.01)
    for _ in range(page.locator("figure").count()):
        page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.className") == "table"


def test_a_finger_reads_values_and_zooms_on_a_phone_in_the_dark(show):
    page = show("compare samples/before.jsonl samples/after.jsonl", color_scheme="dark", **PHONE)
    page.touchscreen.tap(*place_of(page, "Power (W)", 20))
    assert readout(page, "Power (W)")[2] == "B GPU 0: 450, limit 450"
    assert clipped(page) == []
    page.get_by_role("button", name="Zoom in").tap()
    assert view(page) == pytest.approx([9, 31], abs=1.5)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 22, 27)"


def test_a_finding_singles_out_its_gpu_among_64_and_each_has_its_own_figures(lab, show):
    def line(second, gpu):
        return sample(second, gpu, **heat(gpu >= 50 and second >= gpu))

    write(lab, "log", (line(second, gpu) for second in range(120) for gpu in range(64)))
    page = show("report log", **PHONE)
    page.get_by_text("Also found on GPU 58").tap()
    page.get_by_text("GPU 61 was slowed by heat for 59s from 01:00").tap()
    assert "finding, from 1m to 1m59s. GPU 61 is singled out" in page.inner_text("#key")
    assert point_at(page, "SM clock", 90)[1] == "GPU 61: 1000"
    assert chart(page, "Utilization").is_visible() and clipped(page) == []


def test_a_bench_draws_each_run_and_a_sweep_its_score_against_its_energy(lab, browser):
    lab.simulate([{"gpus": 1, "utilization": 97, "power_w": 610}])
    work = "'sleep 0.1; gpu-record mark result.items_per_s=$(wc -l < count); echo >> count'"
    options = "-i 20ms --runs 2 --warmup 0 --threshold host-contention.least_s=1e9 --format json"
    bench = f"seq 10 > count; gpu-record bench -o out --power-limit 300,400 {options} {work}"
    variants = json.loads(lab.sh(bench))["variants"]
    page = browser.new_page(**PHONE)
    page.goto((lab.folder / "out/report.html").as_uri())
    runs, sweep = (plot.locator(".dot").all() for plot in page.locator(".plot").all())

    from_the_left = sorted(runs, key=lambda dot: dot.bounding_box()["x"])
    scores = [dot.get_attribute("aria-label").split(": ")[1] for dot in from_the_left]
    assert scores == ["10", "11", "12", "13"]
    sweep[0].focus()
    about = page.locator(".about:visible").inner_text()
    assert about.startswith(f"300W: {variants[0]['score']:g} for ")
    assert clipped(page) == []


def test_a_trend_colours_runs_marks_steps_and_names_commit_and_host(lab, show):
    lab.sh('sed \'5s/"verdict":"clean"/"verdict":"unknown"/\' samples/history.jsonl > history')
    page = show("trend history --score tokens_per_s", **PHONE)
    assert page.locator("h1").inner_text() == "Trend: regression"
    assert page.locator("svg .label").all_text_contents() == ["machine", "code"]
    dots = page.locator(".dot").all()
    colours = [dot.evaluate("(dot) => getComputedStyle(dot).borderColor") for dot in dots]
    assert len(dots) == 34 and colours.count(colours[0]) == 33 and colours[4] != colours[0]
    step = page.locator(".stroke.bad").bounding_box()["x"]
    assert dots[29].bounding_box()["x"] < step < dots[30].bounding_box()["x"] + 5
    assert clipped(page) == []

    page.set_viewport_size({"width": 1200, "height": 900})
    dots[30].hover()
    job = lab.lines("history")[30]
    assert (
        f"at commit {job['commit']} on {job['hosts'][0]}, clean"
        in page.locator(".about:visible").inner_text()
    )
