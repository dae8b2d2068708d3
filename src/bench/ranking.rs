//! The best settings of a sweep.

use serde::Serialize;

use super::standing::Standing;
use crate::analysis::compare::{Better, Figures, Interval};

/// Each lists the best variant's name, then those that are within the noise of it. It is empty
/// unless every variant has the figure.
#[derive(Debug, Serialize)]
pub(crate) struct Best {
    pub(crate) score: Vec<String>,
    pub(crate) energy_j: Vec<String>,
    pub(crate) work_per_j: Vec<String>,
}

impl Best {
    /// `better` is the score's direction.
    pub(super) fn of(standings: &[Standing], better: Option<Better>) -> Best {
        let leaders = |better, figure| leaders(standings, better, figure).unwrap_or_default();
        Best {
            score: leaders(better, |figures| figures.score),
            energy_j: leaders(Some(Better::Lower), |figures| figures.energy_j),
            work_per_j: leaders(Some(Better::Higher), |figures| figures.work_per_j),
        }
    }
}

fn leaders(
    standings: &[Standing],
    better: Option<Better>,
    figure_of: fn(&Figures) -> Option<Interval>,
) -> Option<Vec<String>> {
    let mut ranked = Vec::new();
    for standing in standings {
        ranked.push((figure_of(&standing.figures)?, &standing.variant.name));
    }
    match better? {
        Better::Lower => ranked.sort_by(|one, other| one.0.mean.total_cmp(&other.0.mean)),
        Better::Higher => ranked.sort_by(|one, other| other.0.mean.total_cmp(&one.0.mean)),
    }
    let best = ranked.first()?.0;
    let mut names = Vec::new();
    for (figure, name) in ranked {
        let noise = best.noise.unwrap_or(0.0).hypot(figure.noise.unwrap_or(0.0));
        if (figure.mean - best.mean).abs() <= noise {
            names.push(name.clone());
        }
    }
    Some(names)
}
