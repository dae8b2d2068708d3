"""What the report shows, in headless Chromium, against the recording's own values."""

import json
import re

import pytest
from pages import START, chart, go_to, heat, point_at, readout, sample, view, write

MARKUP = "</script><img src=x onerror=window.owned=1><script>window.owned=1</script>"


def test_every_chart_gives_the_recordings_values(lab, show):
    page = show("report samples/h200/mixed.jsonl")
    samples = [line for line in lab.lines("samples/h200/mixed.jsonl") if line["type"] == "sample"]
    regular = [line for line in samples if not line.get("brief")]
    for line in regular[5::23]:
        time = line["elapsed_s"] - samples[0]["elapsed_s"]
        go_to(page, f"from={time - 1}&to={time + 1}")
        point_at(page, "SM clock", time)
        for title, key, unit in [
            ("SM clock", "gpu_clock_sm_mhz", 1),
            ("Power (W)", "gpu_power_mw", 1000),
            ("Peak power", "gpu_power_peak_mw", 1000),
            ("SM activity", "gpu_sm_activity_pct", 1),
            ("Tensor activity", "gpu_tensor_activity_pct", 1),
            ("DRAM activity", "gpu_dram_activity_pct", 1),
        ]:
            shown = chart(page, title).locator("output b").text_content()
            assert float(shown) == pytest.approx(line[key] / unit, abs=0.06), (time, key)


def test_the_cursor_gives_one_sweep_and_nothing_where_nothing_was_read(lab, show):
    lines = []
    for second in range(60):
        for gpu in range(3):
            is_missing = (gpu == 1 and 20 < second < 40) or (gpu == 2 and second > 50)
            if not is_missing:
                lines.append(sample(second + gpu * 0.02, gpu, gpu_clock_sm_mhz=1000 + second))
    write(lab, "log", lines)
    page = show("report log")
    for tenths in range(100, 130):
        values = point_at(page, "SM clock", tenths / 10)[1:]
        assert len({text.split(": ")[1] for text in values}) == 1, values
    assert point_at(page, "SM clock", 30.3)[1:] == ["GPU 0: 1030", "GPU 1: none", "GPU 2: 1030"]
    assert point_at(page, "SM clock", 55)[1:] == ["GPU 0: 1055", "GPU 1: 1055", "GPU 2: none"]


def test_a_slowly_read_gpu_keeps_its_value(lab, show):
    fast = [sample(tenths / 10) for tenths in range(300)]
    slow = [sample(second, 1, gpu_clock_sm_mhz=1000 + second) for second in range(0, 31, 3)]
    write(lab, "log", sorted(fast + slow, key=lambda line: line["unix"]))
    assert point_at(show("report log"), "SM clock", 13)[1:] == ["GPU 0: 1965", "GPU 1: 1012"]


def test_a_long_run_is_a_band_with_its_mean_and_is_whole_around_a_finding(lab, show):
    def line(second):
        power = {"gpu_power_mw": 400_000 if second % 2 else 600_000}
        return sample(second, **power, **heat(30_000 <= second < 34_000))

    write(lab, "log", map(line, range(60_000)))
    page = show("report log", timezone_id="Asia/Kolkata")
    assert "is thinned" in page.inner_text("#timeline") and "--from" in page.inner_text("#timeline")
    go_to(page, "from=10000&to=10600")
    time, value = point_at(page, "Power", 10_300)
    assert re.fullmatch(r"2h51m\d\d(\.\d)?s", time)
    assert abs(float(re.fullmatch(r"GPU 0: mean (.*) \(400 to 600\)", value)[1]) - 500) < 7

    go_to(page, "from=29990&to=30010")
    assert point_at(page, "SM clock", 29_999)[1] == "GPU 0: 1965"
    assert point_at(page, "SM clock", 30_000) == ["8h20m", "GPU 0: 1000"]
    assert point_at(page, "Power", 30_001)[1] == "GPU 0: 400"

    assert "It starts at 2026-09-21 14:13:20 UTC" in page.inner_text("#start")
    page.select_option("#clock", "utc")
    assert point_at(page, "Power", 30_000)[0] == "2026-09-21 22:33:20.00 UTC"
    page.select_option("#clock", "local")
    assert point_at(page, "Power", 30_000)[0] == "2026-09-22 04:03:20.00 UTC+05:30"


def test_a_log_without_times_says_so_above_its_charts(lab, show):
    (lab.folder / "log").write_text("index, power.draw [W]\n" + "0, 100\n" * 9)
    page = show("report log")
    assert "has no times" in page.locator("#timeline > p").first.inner_text()
    assert page.locator("#clock").is_hidden()
    assert "Settings" not in page.locator("h2").all_inner_texts()


def test_64_gpus_keep_their_gap_and_their_peak(lab, show):
    seconds = [*range(1000), *range(1500, 2500)]
    rows = (
        f"{START + s}, {gpu}, {650 if (s, gpu) == (777, 63) else 100}\n" for s in seconds for gpu in range(64)
    )
    (lab.folder / "log").write_text("timestamp, index, power.draw [W]\n" + "".join(rows))
    page = show("report log")
    go_to(page, "from=700&to=1400")
    assert re.fullmatch(r"Highest GPU 63: mean .* \(100 to 650\)", point_at(page, "Power", 777)[2])
    assert point_at(page, "Power", 1250)[1:] == ["Lowest none", "Highest none"]


def repeat(host, start, warm_up_s, measure_s, is_hot=False):
    yield {"type": "run", "format": 1, "unix": START + start, "run_id": f"{host}{start}", "host": host}
    for second in range(warm_up_s + measure_s + 1):
        phase = "warm" if second < warm_up_s else "measure"
        if second in (0, warm_up_s):
            yield {"type": "mark", "unix": START + start + second, "phase": phase}
        keys = {"type": "sample", "phase": phase, "gpu_temperature_c": 50 + second - warm_up_s}
        yield sample(start + second, **keys | heat(is_hot))
    yield {"type": "summary", "unix": START + start + second, "exit_code": 0}


def test_a_comparison_lines_up_the_compared_phase_and_says_whose_each_thing_is(lab, show):
    write(lab, "a/1.jsonl", repeat("x", 0, 5, 20, is_hot=True))
    write(lab, "a/2.jsonl", repeat("x", 100, 5, 20))
    write(lab, "a/3.jsonl", repeat("x", 200, 5, 20))
    write(lab, "b.jsonl", repeat("x", 300, 12, 30, is_hot=True))
    page = show("compare a b.jsonl --score duration_s --phase measure")
    assert "Of A, repeat 2 of 3 is drawn: a/2.jsonl" in page.inner_text("#timeline")
    assert "lower half show when B GPU 0 was throttled by:" in page.inner_text("#key")
    assert point_at(page, "Temperature", 10) == [
        "10.00s · A: measure · B: measure",
        "A GPU 0: 60",
        "B GPU 0: 90",
    ]
    assert point_at(page, "Temperature", 25)[1:] == ["A GPU 0: none", "B GPU 0: 90"]
    page.get_by_role("button", name="A alone").click()
    assert point_at(page, "Temperature", 10) == ["10.00s · A: measure", "A GPU 0: 60"]
    assert "throttled" not in page.inner_text("#key")
    page.get_by_role("button", name="Show in the charts").first.click()
    assert "B GPU 0 is singled out" in page.inner_text("#key")


def test_a_report_of_many_hosts_is_titled_with_none_of_them(lab, show):
    for host in "xyz":
        write(lab, f"logs/{host}.jsonl", repeat(host, 0, 5, 20, is_hot=host == "z"))
    page = show("report logs")
    assert page.title() == "3 runs on 3 hosts in logs: invalid"
    assert readout(page, "SM clock")[1:] == ["GPU 0 on x", "GPU 0 on y", "GPU 0 on z"]


def test_each_process_has_its_times_and_the_run_its_commit(lab, show):
    def line(second):
        strangers = [(7, "miner", 10, 20), (8, "jupyter", 15, 29)]
        listed = [
            {"pid": pid, "name": name, "owner": "foreign"}
            for pid, name, a, b in strangers
            if a <= second <= b
        ]
        return sample(second, gpu_processes=[{"pid": 1, "name": "train", "owner": "own"}, *listed])

    run = {"type": "run", "format": 1, "env": {"GITHUB_SHA": "abc123"}}
    write(lab, "log", [run, *map(line, range(40))])
    page = show("report log")
    assert page.locator("h2:text-is('Processes') + .table tbody tr").all_inner_texts() == [
        "7\tminer\tsomebody else's\t0\t00:10\t00:20",
        "8\tjupyter\tsomebody else's\t0\t00:15\t00:29",
        "1\ttrain\tthe job's\t0\t00:00\t00:39",
    ]
    assert "commit abc123" in page.title()


def test_markup_from_a_recording_is_inert(lab, show):
    text = (lab.folder / "samples/clean.jsonl").read_text()
    for word in ["Simulated H100", "simulated", "measure", "./benchmark", "benchmark", "tokens"]:
        text = text.replace(json.dumps(word), json.dumps(MARKUP))
    (lab.folder / "run.jsonl").write_text(text)
    page = show("report run.jsonl")
    assert MARKUP in point_at(page, "SM clock", 20)[0]
    assert page.evaluate("[window.owned, document.images.length]") == [None, 0]
    assert MARKUP in page.locator("h2").first.inner_text() and view(page)[1] > 40


def test_a_recording_without_samples_still_makes_a_page(lab, show):
    lab.sh("head -n 1 samples/clean.jsonl > run.jsonl")
    assert show("report run.jsonl").locator("h1").inner_text() == "Verdict: suspect"


def test_among_many_the_readout_names_a_spike_and_a_gpu_that_stopped(lab, show):
    lines = []
    for second in range(6000):
        for gpu in range(12):
            watts = 900 if (second, gpu) == (3000, 5) else 650 if gpu == 9 else 500
            if gpu != 2 or second < 5000:
                lines.append(sample(second, gpu, gpu_power_mw=watts * 1000))
    write(lab, "log", lines)
    page = show("report log")
    go_to(page, "from=2990&to=3010")
    assert re.fullmatch(r"Highest GPU 5: mean \S+ \(500 to 900\)", point_at(page, "Power (W)", 3000)[-1])
    page.get_by_text("GPU 2 has no readings").click()
    assert "GPU 2 is singled out" in page.locator("#key").text_content()
    assert point_at(page, "Power (W)", 5500)[0].endswith("none from GPU 2")


def test_a_page_of_a_part_says_which(show):
    page = show("report samples/overheating.jsonl --to 25s")
    assert page.title().startswith("samples/overheating.jsonl, only the time up to 00:25: clean")


def test_the_last_phase_of_ranks_lasts_as_long_as_any(lab, show):
    for host, seconds in [("a", 30), ("b", 60)]:
        run = {"type": "run", "format": 1, "unix": START, "run_id": host, "host": host}
        mark = {"type": "mark", "unix": START, "phase": "measure"}
        write(
            lab, f"job/{host}", [run, mark, *(sample(second, phase="measure") for second in range(seconds))]
        )
    page = show("report job")
    assert point_at(page, "SM clock", 50)[0].endswith("measure")
    assert "where the first run changes them" in page.locator("#timeline").text_content()
