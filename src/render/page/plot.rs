//! A plot of dots and strokes, as SVG that needs no script.
//!
//! Places are percentages, so the plot fills any width while its text keeps its size.

use crate::render::document::Tone;
use crate::render::markup::escape;

/// Of the values' range, on either side of them.
const MARGIN: f64 = 0.12;
/// Of their size, for values that are all but equal.
const LEAST_RANGE: f64 = 0.02;
/// A label starts this far from its dot, in pixels.
const LABEL_GAP_PX: i32 = 8;

pub(super) struct Plot {
    pub(super) title: String,
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) height_px: usize,
    pub(super) strokes: Vec<Stroke>,
    pub(super) dots: Vec<Dot>,
}

pub(super) struct Axis {
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) ticks: Vec<(f64, String)>,
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub(super) x: f64,
    pub(super) y: f64,
}

pub(super) struct Dot {
    pub(super) at: Point,
    pub(super) tone: Tone,
    /// So that colour is not the only cue.
    pub(super) is_hollow: bool,
    /// Shown under the plot while the dot is pointed at or has the focus.
    pub(super) about: String,
    /// Always shown beside it.
    pub(super) label: Option<String>,
}

pub(super) struct Stroke {
    pub(super) from: Point,
    pub(super) to: Point,
    pub(super) tone: Tone,
    /// Shown at its end.
    pub(super) label: Option<String>,
}

impl Axis {
    /// With some room around `values`, and a tick at the lowest, the highest and between them.
    pub(super) fn around(values: &[f64], in_words: impl Fn(f64) -> String) -> Axis {
        let lowest = values.iter().copied().fold(f64::INFINITY, f64::min);
        let highest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let middle = f64::midpoint(lowest, highest);
        let range = (highest - lowest)
            .max(middle.abs() * LEAST_RANGE)
            .max(f64::MIN_POSITIVE);
        let ticks = [middle - range / 2.0, middle, middle + range / 2.0];
        Axis {
            low: middle - range * (0.5 + MARGIN),
            high: middle + range * (0.5 + MARGIN),
            ticks: ticks.map(|tick| (tick, in_words(tick))).into(),
        }
    }

    fn percent(&self, value: f64) -> f64 {
        100.0 * (value - self.low) / (self.high - self.low)
    }
}

impl Plot {
    pub(super) fn render(&self) -> String {
        let mut shapes = self.grid();
        for stroke in &self.strokes {
            let [(x1, y1), (x2, y2)] = [stroke.from, stroke.to].map(|end| self.place(end));
            shapes += &self.label(stroke.label.as_deref(), stroke.to);
            let class = stroke.tone.class();
            shapes += &format!(
                r#"<line class="stroke {class}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>"#
            );
        }
        let mut dots = String::new();
        for dot in &self.dots {
            shapes += &self.label(dot.label.as_deref(), dot.at);
            dots += &self.dot(dot);
        }
        format!(
            "<figure class=plot><figcaption><b>{}</b></figcaption>\
             <div style=\"height:{}px\"><svg aria-hidden=true>{shapes}</svg>{dots}</div></figure>\n",
            escape(&self.title),
            self.height_px
        )
    }

    fn place(&self, point: Point) -> (String, String) {
        let (x, y) = (self.x.percent(point.x), 100.0 - self.y.percent(point.y));
        (format!("{x:.2}%"), format!("{y:.2}%"))
    }

    fn grid(&self) -> String {
        let mut svg = String::new();
        for (tick, text) in &self.x.ticks {
            let (x, _) = self.place(Point { x: *tick, y: 0.0 });
            svg += &format!(r#"<line x1="{x}" x2="{x}" y2="100%"/>"#);
            svg += &format!(
                r#"<text x="{x}" y="100%" dy="16" text-anchor="middle">{}</text>"#,
                escape(text)
            );
        }
        for (tick, text) in &self.y.ticks {
            let (_, y) = self.place(Point { x: 0.0, y: *tick });
            svg += &format!(r#"<line x2="100%" y1="{y}" y2="{y}"/>"#);
            svg += &format!(
                r#"<text x="-6" y="{y}" dy="4" text-anchor="end">{}</text>"#,
                escape(text)
            );
        }
        svg
    }

    /// On the side that has more room.
    fn label(&self, label: Option<&str>, at: Point) -> String {
        let Some(label) = label else {
            return String::new();
        };
        let (x, y) = self.place(at);
        let (gap, anchor) = if self.x.percent(at.x) < 50.0 {
            (LABEL_GAP_PX, "start")
        } else {
            (-LABEL_GAP_PX, "end")
        };
        let label = escape(label);
        format!(
            r#"<text class="label" x="{x}" y="{y}" dx="{gap}" dy="-6" text-anchor="{anchor}">{label}</text>"#
        )
    }

    /// It is HTML, whose text can wrap.
    fn dot(&self, dot: &Dot) -> String {
        let (x, y) = self.place(dot.at);
        let class = dot.tone.class();
        let hollow = if dot.is_hollow { " hollow" } else { "" };
        let about = escape(&dot.about);
        format!(
            "<i class=\"dot {class}{hollow}\" style=\"left:{x};top:{y}\" tabindex=0 role=img \
             aria-label=\"{about}\"></i><p class=about>{about}</p>"
        )
    }
}
