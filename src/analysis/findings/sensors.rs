//! Evidence that a GPU's readings contradict each other, and which were believed.

use crate::text::{clause, duration, joules};

/// A gauge that the others rule out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Misreading {
    Zeros,
    Power,
    Utilization,
    Clock,
    Activity,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Contradiction {
    Gauge(Misreading),
    StillCounter,
    WrongCounter {
        counted_j: f64,
        /// `None` without power readings.
        integrated_j: Option<f64>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Sensors {
    /// At least one, each with the seconds for which it held.
    pub(crate) contradictions: Vec<(Contradiction, f64)>,
    /// Power readings can stand in for its energy counter.
    pub(crate) has_power: bool,
}

impl Sensors {
    pub(super) fn message(&self, gpu: &str) -> String {
        let mut message = format!("{gpu} gave readings that cannot be right.");
        for &(contradiction, seconds) in &self.contradictions {
            let time = clause(" for ", Some(seconds).filter(|&it| it > 0.0).map(duration));
            message += " ";
            message += &self.sentence(contradiction, &time);
        }
        message
    }

    fn sentence(&self, contradiction: Contradiction, time: &str) -> String {
        match contradiction {
            Contradiction::Gauge(Misreading::Zeros) => {
                format!("Its power or temperature read 0{time}; the zeros are left out.")
            }
            Contradiction::Gauge(Misreading::Power) => {
                format!("Its power read far over its limit{time}; that is left out.")
            }
            Contradiction::Gauge(Misreading::Utilization) => format!(
                "Its utilization read idle{time} at a power that takes work; the power is believed."
            ),
            Contradiction::Gauge(Misreading::Clock) => {
                format!("Its clock read 0 at full utilization{time}; that is left out.")
            }
            Contradiction::Gauge(Misreading::Activity) => {
                format!("Its SM activity read 0 at full utilization{time}; that is left out.")
            }
            Contradiction::StillCounter if self.has_power => {
                format!("Its energy counter stood still{time}; sampled power is used instead.")
            }
            Contradiction::StillCounter => {
                format!("Its energy counter stood still{time}, so that time has no energy figure.")
            }
            Contradiction::WrongCounter {
                counted_j,
                integrated_j: Some(integrated_j),
            } => format!(
                "Its energy counter gave {}{time} in which sampled power gives {}; the power is \
                 believed.",
                joules(counted_j),
                joules(integrated_j)
            ),
            Contradiction::WrongCounter { counted_j, .. } => format!(
                "Its energy counter gave {}{time}, which is not believed, so that time has no \
                 energy figure.",
                joules(counted_j)
            ),
        }
    }
}
