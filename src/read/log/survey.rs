//! Trials on a log's head, which show what no single row can: the order of day and month, and how
//! the GPUs take turns.

use std::collections::BTreeMap;

use super::clock::Clock;
use super::format::LogFormat;
use super::observation::{Observation, Row};
use super::sweeps::{Model, SurveyedRow};
use super::timeline::Timeline;
use crate::format::Metric;
use crate::read::hints::{DateOrder, Hints};

/// The order that was given, or else the one that some date in the head shows.
pub(super) fn date_order(
    head: &[String],
    format: &dyn LogFormat,
    hints: &Hints,
) -> Option<DateOrder> {
    let mut clock = Clock::new(hints.timezone.clone(), hints.date_order);
    let mut format = format.for_trial();
    for line in head {
        // Only what the clock learns matters. A refusal is met again when the log is read.
        let _ = format.observe(line, true, &mut clock);
    }
    clock.date_order()
}

/// How many samples the head gives.
pub(super) fn samples(head: &[String], format: &dyn LogFormat) -> usize {
    let mut clock = any_clock(head, format);
    let mut format = format.for_trial();
    let mut samples = 0;
    for line in head {
        if let Ok(Observation::Row(row)) = format.observe(line, true, &mut clock) {
            samples += row.gpus.len();
        }
    }
    samples + format.finish_row().map_or(0, |row| row.gpus.len())
}

/// Whether a single date stands above several sweeps. It is then a title, and not their time.
pub(super) fn is_date_a_title(head: &[String], format: &dyn LogFormat) -> bool {
    const MOST_UNNAMED_GPUS: usize = 16;
    let mut clock = any_clock(head, format);
    let mut format = format.for_trial();
    let mut dates = 0;
    let mut rows_by_gpu = BTreeMap::new();
    for line in head {
        match format.observe(line, true, &mut clock) {
            Ok(Observation::DateLine(_)) => dates += 1,
            Ok(Observation::Row(mut row)) => {
                let gpu = row.gpus.swap_remove(0);
                *rows_by_gpu
                    .entry((gpu.sample.gpu_index, gpu.identity))
                    .or_insert(0) += 1;
            }
            _ => {}
        }
    }
    let is_repeated = |(gpu, &rows): (&_, &usize)| {
        rows > if *gpu == (None, None) {
            MOST_UNNAMED_GPUS
        } else {
            1
        }
    };
    dates == 1 && rows_by_gpu.iter().any(is_repeated)
}

/// Their places in the head.
pub(super) fn lines_with_readings(head: &[String], format: &dyn LogFormat) -> Vec<usize> {
    let mut clock = any_clock(head, format);
    let mut format = format.for_trial();
    let mut places = Vec::new();
    for (place, line) in head.iter().enumerate() {
        if format
            .observe(line, true, &mut clock)
            .is_ok_and(|it| it.has_readings())
        {
            places.push(place);
        }
    }
    places
}

/// For trials in which it does not matter what an ambiguous date means.
fn any_clock(head: &[String], format: &dyn LogFormat) -> Clock {
    let order = date_order(head, format, &Hints::default());
    Clock::new(None, order.or(Some(DateOrder::DayFirst)))
}

/// The rows of the head.
pub(super) fn rows(head: &[String], format: &dyn LogFormat, mut clock: Clock) -> Vec<SurveyedRow> {
    let mut format = format.for_trial();
    let mut timeline = Timeline::new(None);
    let mut first_origin = None;
    let mut follows_break = false;
    let mut rows = Vec::new();
    for line in head {
        match format.observe(line, true, &mut clock) {
            Ok(Observation::SweepStart) => follows_break = true,
            Ok(Observation::DateLine(stamp)) => {
                timeline.set_date_line(stamp);
                follows_break = true;
            }
            Ok(Observation::Row(row)) => {
                // Another host's rows are no further GPUs: the assembler will refuse them.
                if row.origin != *first_origin.get_or_insert_with(|| row.origin.clone()) {
                    continue;
                }
                rows.push(SurveyedRow {
                    time: timeline.place_row(row.stamp).own_seconds(),
                    follows_break,
                    model: model_of(&row),
                });
                follows_break = false;
            }
            _ => {}
        }
    }
    rows
}

fn model_of(row: &Row) -> Model {
    let gpu = &row.gpus[0];
    Model {
        name: gpu.device.gpu_name.clone(),
        memory_bytes: gpu.sample.get(Metric::MemoryTotal),
    }
}
