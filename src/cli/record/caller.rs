//! What the command line does while a plan runs: it speaks, and writes the files beside the recording.

use super::options::Args;
use super::side_file::{Delivery, SideFile, refuse_the_recording};
use crate::cli::console::remark;
use crate::record::file::Output;
use crate::supervise::Caller;

pub(super) struct Console<'a> {
    args: &'a Args,
    junit: Option<SideFile>,
    ready_file: Option<SideFile>,
    /// Of the ready file, if the launch went ahead without it.
    late_delivery: Option<Delivery>,
}

impl Console<'_> {
    pub(super) fn new(args: &Args) -> Console<'_> {
        Console {
            args,
            junit: None,
            ready_file: None,
            late_delivery: None,
        }
    }

    /// Writes `junit` if that was asked for, and names each file that could not be written.
    pub(super) fn finish(self, junit: Option<&str>) {
        if let Some(file) = self.junit {
            remark_on(write_junit(file, junit));
        }
        if let Some(delivery) = self.late_delivery {
            remark_on(delivery.finish());
        }
    }

    /// The command can count on a plain file being there. A pipe's reader may come at any time
    /// of the run, and may be the command itself.
    fn write_ready_file(&mut self, file: SideFile, name: &str) -> Result<(), String> {
        let mut delivery = file.deliver(&format!("{name}\n"))?;
        if !delivery.is_to_named_pipe()
            && let Some(written) = delivery.wait()
        {
            return written;
        }
        self.late_delivery = Some(delivery);
        Ok(())
    }
}

impl Caller for Console<'_> {
    fn approve(&mut self, recording: &Output) -> Result<(), String> {
        if let Some(path) = &self.args.gate.junit {
            self.junit = Some(SideFile::inspect(path, recording)?);
        }
        for path in self.args.marks.iter().chain(&self.args.results) {
            refuse_the_recording(path, recording)?;
        }
        if let Some(path) = &self.args.ready_file {
            self.ready_file = Some(SideFile::inspect(path, recording)?);
        }
        Ok(())
    }

    fn say(&mut self, line: &str) {
        remark(line);
    }

    fn ready(&mut self, name: &str) {
        // If we are killed, or nothing is checked, CI must not publish an earlier run's pass.
        if let Some(file) = &self.junit {
            file.remove_earlier();
        }
        if let Some(file) = self.ready_file.take() {
            remark_on(self.write_ready_file(file, name));
        }
    }
}

fn write_junit(file: SideFile, xml: Option<&str>) -> Result<(), String> {
    let Some(xml) = xml else {
        let name = file.path().display();
        return Err(format!("{name} is not written, as nothing was checked"));
    };
    file.deliver(xml)?.finish()
}

fn remark_on(written: Result<(), String>) {
    if let Err(reason) = written {
        remark(&reason);
    }
}
