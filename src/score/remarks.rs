//! What the user is to be told about the numbers that were read.

use serde::{Deserialize, Serialize};

use crate::format::{Event, EventKind};

const MOST_REMARKS: usize = 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Remarks {
    sentences: Vec<String>,
    /// Why no count of the run may be divided by its time.
    against_rates: Option<String>,
}

impl Remarks {
    /// Each once.
    pub(crate) fn add(&mut self, sentence: String) {
        if self.sentences.len() < MOST_REMARKS && !self.sentences.contains(&sentence) {
            self.sentences.push(sentence);
        }
    }

    pub(crate) fn forbid_rates(&mut self, why: &str) {
        self.against_rates.get_or_insert_with(|| why.to_owned());
    }

    pub(crate) fn append(&mut self, other: Remarks) {
        for sentence in other.sentences {
            self.add(sentence);
        }
        self.against_rates = self.against_rates.take().or(other.against_rates);
    }

    /// For the recording.
    pub(crate) fn events(&self) -> Vec<Event> {
        let mut events = Vec::new();
        if let Some(why) = &self.against_rates {
            events.push(Event::marks_lost(why));
        }
        for sentence in &self.sentences {
            events.push(Event::new(EventKind::ResultRemark, None, sentence));
        }
        events
    }
}
