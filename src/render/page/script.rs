//! The script that draws the report's charts. `.ci/page/check` lints it and checks its types.

/// The files share one scope, which the block keeps apart from the page's. Each names what it
/// takes from those before it in a `global` comment, and what it offers in an `exported` one.
pub(super) const SCRIPT: &str = concat!(
    "\"use strict\";\n{\n",
    include_str!("script/dom.js"),
    include_str!("script/clock.js"),
    include_str!("script/lines.js"),
    include_str!("script/points.js"),
    include_str!("script/throttling.js"),
    include_str!("script/address.js"),
    include_str!("script/view.js"),
    include_str!("script/backdrop.js"),
    include_str!("script/curves.js"),
    include_str!("script/readout.js"),
    include_str!("script/pointer.js"),
    include_str!("script/keyboard.js"),
    include_str!("script/chart.js"),
    include_str!("script/timeline.js"),
    include_str!("script/findings.js"),
    include_str!("script/toggles.js"),
    include_str!("script/tools.js"),
    include_str!("script/legend.js"),
    include_str!("script/main.js"),
    "}\n",
);
