//! Logs with a row per reading: nvidia-smi, dmon, dcgmi, amd-smi and home-made CSV and JSON Lines.
//!
//! A `header` shows which of the `dialects` a table is in. From that, the `overrides` and a
//! `specimen` of its rows comes the `choice` of what each column means, once, as a `layout`.

pub(super) mod advice;
mod block;
mod cells;
mod choice;
mod column;
mod dialect;
mod dialects;
mod doubts;
pub(super) mod fields;
mod guess;
mod habits;
mod header;
mod headerless;
mod indices;
mod layout;
mod meaning;
mod name;
pub(in crate::read) mod objects;
mod overrides;
pub(super) mod recognise;
mod rows;
mod specimen;
mod spread;
mod vocabulary;
