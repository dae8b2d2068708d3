//! JSON Lines: our recordings, and scripts' logs that have only the core keys.
//!
//! Samples as we write them are nearly all of any recording, and `fast` reads those. Every other
//! line goes through serde, in `general`.

pub(super) mod batch;
mod cursor;
mod fast;
mod general;
pub(super) mod layout;
pub(super) mod parser;
mod preamble;
mod sample_keys;
#[cfg(test)]
mod tests;
mod threads;
pub(super) mod tolerance;
mod validity;
