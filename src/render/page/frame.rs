//! What every page has around its content.

use crate::render::markup::escape;

/// `content` is HTML.
pub(super) fn page(title: &str, content: &str) -> String {
    format!(
        include_str!("page.html"),
        title = escape(title),
        content = content,
        version = env!("CARGO_PKG_VERSION"),
        style = concat!(
            include_str!("uplot/uPlot.min.css"),
            include_str!("page.css")
        ),
    )
}
