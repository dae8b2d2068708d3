//! What people read and type: quantities, names, quoting and printable text. No I/O.

mod gpu_list;
mod gpu_status;
mod group_list;
mod mark_line;
mod printable;
mod shell;
mod units;
mod words;

pub(crate) use gpu_list::require_matches;
pub(crate) use gpu_status::or_unknown;
pub(crate) use printable::{printable, shorten, without_ci_commands};
pub(crate) use shell::{shell_line, shell_word};
pub(crate) use units::{
    bytes, day, duration, exact_quantity, fine, fine_in_steps, joules, measured_time, offset,
    percent, percent_at_most, quantity, significant, watt_hours, watts,
};
pub(crate) use words::{
    clause, count, join_known, listed, nearest_names, on_or_off, sentence, short_commit,
    unknown_name,
};
