//! The stretches around findings, in which no sample is thinned away.

use crate::align::{GpuId, Stretch};
use crate::analysis::findings::Finding;
use crate::analysis::result::Analysis;

/// Samples on either side of a finding's start, and of its end.
const REACH: f64 = 150.0;
/// Samples of all lines together.
pub(super) const BUDGET: usize = 16_384;
/// With more GPUs, a finding's peers stay thinned.
const MOST_PEERS: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct Focus {
    spots: Vec<Spot>,
}

#[derive(Clone, Copy)]
struct Spot {
    /// `None` for every line.
    gpu: Option<GpuId>,
    stretch: Stretch,
}

impl Focus {
    /// The worst findings come first, for as long as the budget lasts.
    pub(crate) fn on_findings(analysis: &Analysis) -> Focus {
        let mut focus = Focus::default();
        let reach_s = REACH * usual_interval_s(analysis);
        let mut samples = 0;
        for finding in analysis.findings.iter().filter(|it| !it.is_echo) {
            let gpu = finding.gpu.filter(|_| analysis.gpus.len() > MOST_PEERS);
            let lines = gpu.map_or(analysis.gpus.len() + analysis.runs.len(), |_| 1);
            let cost = lines * 2 * REACH as usize;
            for time in ends(finding) {
                let stretch = Stretch::new(time - reach_s, time + reach_s);
                if samples + cost <= BUDGET {
                    samples += cost;
                    focus.spots.push(Spot { gpu, stretch });
                }
            }
        }
        focus
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.spots.is_empty()
    }

    /// `gpu` is `None` for a host.
    pub(super) fn covers(&self, gpu: Option<GpuId>, time: f64) -> bool {
        let is_of_it = |spot: &&Spot| spot.gpu.is_none() || spot.gpu == gpu;
        let mut spots = self.spots.iter().filter(is_of_it);
        spots.any(|spot| spot.stretch.contains(time))
    }
}

fn ends(finding: &Finding) -> impl Iterator<Item = f64> {
    let end = finding.to_s.filter(|_| finding.to_s != finding.from_s);
    finding.from_s.into_iter().chain(end)
}

/// Another tool's log states none.
fn usual_interval_s(analysis: &Analysis) -> f64 {
    let of_gpus = analysis.gpus.iter().filter(|gpu| gpu.samples > 0);
    let mut measured = of_gpus.filter_map(|gpu| Some(gpu.covered_s? / gpu.samples as f64));
    analysis.interval_s.or(measured.next()).unwrap_or(1.0)
}
