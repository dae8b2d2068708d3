//! Sorts runs by the machine that they had: its hosts, its hardware and its clock.

use std::collections::BTreeMap;

use super::history::Entry;
use super::segment::LEAST_RUNS;

/// Clocks that are further apart, as a logarithm, with none between, are two states of a machine.
const CLOCK_GAP: f64 = 0.03;

/// One value of a series.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    /// In its history.
    pub(super) place: usize,
    pub(super) entry: &'a Entry<'a>,
    pub(super) value: f64,
}

/// A number for each run. Those with the same one had the same hosts. Hosts with too few runs to
/// show their own speed, such as a cloud's, share one.
pub(super) fn runner_numbers(runs: &[Run]) -> Vec<usize> {
    let mut counts: BTreeMap<&[String], usize> = BTreeMap::new();
    for run in runs {
        *counts.entry(&run.entry.hosts).or_default() += 1;
    }
    let own_hosts = runs.iter().map(|run| {
        let hosts = &run.entry.hosts[..];
        (counts[hosts] >= LEAST_RUNS).then_some(hosts)
    });
    numbered(own_hosts)
}

/// Likewise for runs of one runner that had the same hardware, and clocks close together.
pub(super) fn machine_numbers(runs: &[Run], runners: &[usize]) -> Vec<usize> {
    let clock_of = |at: usize| Some(runs[at].entry.job.pace?.clock_mhz?.ln());
    let mut by_clock = Vec::from_iter(0..runs.len());
    by_clock.sort_by(|&a, &b| {
        let [one, other] = [a, b].map(|at| clock_of(at).unwrap_or(0.0));
        runners[a].cmp(&runners[b]).then(one.total_cmp(&other))
    });
    let are_close = |&lower: &usize, &higher: &usize| {
        let gap = clock_of(higher).unwrap_or(0.0) - clock_of(lower).unwrap_or(0.0);
        runners[lower] == runners[higher] && gap <= CLOCK_GAP
    };
    let mut states = vec![0; runs.len()];
    for (state, places) in by_clock.chunk_by(are_close).enumerate() {
        for &at in places {
            states[at] = state;
        }
    }
    numbered(
        runs.iter()
            .zip(states)
            .map(|(run, state)| (state, &run.entry.hardware)),
    )
}

/// Equal keys get the same number, from 0 up.
pub(super) fn numbered<K: Ord>(keys: impl Iterator<Item = K>) -> Vec<usize> {
    let mut numbers = BTreeMap::new();
    let mut list = Vec::new();
    for key in keys {
        let next = numbers.len();
        list.push(*numbers.entry(key).or_insert(next));
    }
    list
}

/// For each of the numbers, the places that have it.
pub(super) fn members(numbers: &[usize]) -> Vec<Vec<usize>> {
    let count = numbers.iter().max().map_or(0, |highest| highest + 1);
    let mut members = vec![Vec::new(); count];
    for (place, &number) in numbers.iter().enumerate() {
        members[number].push(place);
    }
    members
}
