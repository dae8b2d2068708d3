"""Reading a report as its user does."""

import json

START = 1_790_000_000
VIEWS = "gpuRecordPlots().map((plot) => [plot.scales.x.min, plot.scales.x.max])"


def view(page):
    """The stretch of time that all charts show."""
    page.evaluate("new Promise(requestAnimationFrame)")
    views = page.evaluate(VIEWS)
    assert len(views) > 0 and all(other == views[0] for other in views)
    return views[0]


def chart(page, title):
    return page.locator("figure", has=page.locator("figcaption > b", has_text=title))


def readout(page, title):
    """The time, and then each line's value."""
    return chart(page, title).locator("output > *").all_text_contents()


def place_of(page, title, time):
    """In the window, once the chart is scrolled into it."""
    start, end = view(page)
    plot = chart(page, title).locator(".u-over")
    plot.evaluate("(plot) => plot.scrollIntoView({block: 'center'})")
    box = plot.bounding_box()
    return box["x"] + box["width"] * (time - start) / (end - start), box["y"] + 30


def point_at(page, title, time):
    page.mouse.move(*place_of(page, title, time))
    return readout(page, title)


def go_to(page, choices):
    page.evaluate(
        "(hash) => new Promise((done) => { onhashchange = done; location.hash = hash; }).then(() => {})",
        choices,
    )


def clipped(page):
    """What reaches beyond the window. A table scrolls by itself."""
    return page.evaluate("""[...document.querySelectorAll("main *:not(.table *, script)")]
        .filter((it) => it.getBoundingClientRect().right > innerWidth
            || it.getBoundingClientRect().left < 0
            || (it.matches("output, output > *, button") && it.scrollWidth > it.clientWidth + 1))
        .map((it) => it.outerHTML.slice(0, 80))""")


def sample(second, gpu=0, **keys):
    """Of a healthy GPU at work."""
    healthy = {
        "unix": START + second,
        "gpu_index": gpu,
        "gpu_utilization_pct": 98,
        "gpu_clock_sm_mhz": 1965,
        "gpu_power_mw": 500_000,
        "gpu_temperature_c": 65,
        "gpu_throttle_reasons": 0,
    }
    return healthy | keys


def heat(is_hot):
    return {"gpu_throttle_reasons": 64, "gpu_clock_sm_mhz": 1000, "gpu_temperature_c": 90} if is_hot else {}


def write(lab, name, lines):
    path = lab.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
