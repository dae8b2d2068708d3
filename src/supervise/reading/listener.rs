//! The listener process: from frames of output to lines in the marks file.

use super::frames::Receiver;
use super::marks_so_far::MarksSoFar;
use super::now;
use crate::score::{Listener, Listening, Remarks};

pub(super) fn serve(listening: &Listening, mut frames: Receiver, mut marks: MarksSoFar) -> Remarks {
    let mut listener = Listener::new(listening, now());
    let mut troubles = Remarks::default();
    // Only a parser's window depends on the other marks.
    let needs_other_marks = listening.benchmarks.is_some();
    while let Some(frame) = frames.next() {
        if frame.follows_gap {
            listener.miss(frame.stream.into());
        }
        if needs_other_marks {
            marks.see_new(|mark| listener.see_in_file(mark, frame.unix));
        }
        let lines = listener.hear(frame.stream.into(), frame.piece, frame.unix);
        marks.add(&lines, &mut troubles);
    }
    if needs_other_marks {
        marks.see_new(|mark| listener.see_in_file(mark, now()));
    }
    marks.add(&listener.finish(now()), &mut troubles);
    if needs_other_marks {
        marks.see_new(|mark| listener.see_in_file(mark, now()));
    }
    let mut remarks = listener.into_remarks();
    remarks.append(troubles);
    remarks
}
