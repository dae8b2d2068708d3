//! The kinds of `event` line, and what each means to an analysis.

/// How an analysis treats a kind of event, beside what a rule makes of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bearing {
    /// It counts among the errors of a run that has no `summary` line to list them.
    CostsData,
    /// The last of these is named when a recording ends early, as a likely cause.
    Trouble,
    /// No rule quotes it, so the first one is a note.
    Noted,
}

macro_rules! events {
    ($($variant:ident $name:literal [$($bearing:ident),*] $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum EventKind { $(#[doc = $help] $variant),* }

        impl EventKind {
            pub(crate) const ALL: &[EventKind] = &[$(EventKind::$variant),*];

            /// The value of the line's `event` key.
            pub(crate) fn name(self) -> &'static str {
                match self { $(EventKind::$variant => $name),* }
            }

            /// `None` for a kind that is newer than this release.
            pub(crate) fn from_name(name: &str) -> Option<EventKind> {
                match name { $($name => Some(EventKind::$variant),)* _ => None }
            }

            pub(crate) fn has(self, bearing: Bearing) -> bool {
                let bearings: &[Bearing] = match self {
                    $(EventKind::$variant => &[$(Bearing::$bearing),*]),*
                };
                bearings.contains(&bearing)
            }

            #[cfg(test)]
            pub(crate) fn help(self) -> &'static str {
                match self { $(EventKind::$variant => $help),* }
            }
        }
    };
}

events! {
    Xid "xid" [Trouble] "The NVIDIA driver reported an error. `code` is its Xid number.";
    GpuUnavailable "gpu_unavailable" [CostsData] "A GPU, or all of them, cannot be read. `message` says why. `code` is 4 if we may not use it.";
    GpuLost "gpu_lost" [CostsData, Trouble] "A GPU fell off the bus, or the driver called it unavailable.";
    GpuNeedsRecovery "gpu_needs_recovery" [] "A GPU asks for a reset (`code` 1), a reboot (2), or to be drained first (3, 4).";
    GpuStalled "gpu_stalled" [CostsData, Trouble, Noted] "A driver call did not return. Readings are null until it does.";
    GpuSlow "gpu_slow" [Noted] "Reading every GPU takes `code` ms, which is longer than the interval.";
    GpuRecovered "gpu_recovered" [] "A lost or stalled GPU answers again, or a driver has started late.";
    ReadFailed "read_failed" [CostsData, Noted] "The first failed or impossible reading of `key`. Later ones are only counted.";
    CounterReset "counter_reset" [CostsData, Noted] "The counter `key` fell or leapt. That interval adds nothing to it.";
    OomKill "oom_kill" [Trouble] "The kernel killed a process of our cgroup for lack of memory.";
    SamplesDropped "samples_dropped" [CostsData, Trouble, Noted] "`code` ticks could not be written.";
    FileRestored "file_restored" [Noted] "The recording was deleted while open, and has been put back.";
    ClockStep "clock_step" [Noted] "The wall clock stepped, or the machine slept. `elapsed_s` is not affected.";
    Rotated "rotated" [] "The run goes on in the next part.";
    FileMoved "file_moved" [Noted] "The live file was moved. That part stays where it was put, and the next has the old name.";
    RotationFailed "rotation_failed" [Noted] "A part could not be closed, so it grows until it can.";
    BadMark "bad_mark" [Noted] "The first malformed mark. Later ones are only counted.";
    MarksLost "marks_lost" [CostsData, Noted] "Marks may be missing, so the run's counts get no rates. With `key`, only that count of the current phase is short.";
    ResultRemark "result_remark" [] "Something to know about the numbers that `--mark-on`, `--parse` or `--results` read, or did not find.";
    RecorderDied "recorder_died" [CostsData] "The recorder process died of signal `code`, and another took over.";
    WrapperDied "wrapper_died" [] "The wrapper was killed. The recording ends; the command may run on.";
    Aborted "aborted" [] "`--abort-on` stopped the command. `message` has the finding.";
    Claimed "claimed" [Noted] "A container's processes count as the job's from here on.";
    ClaimFailed "claim_failed" [Noted] "A container or cgroup that should count as the job's was not found on this machine.";
    IdleReached "idle_reached" [] "`--wait-idle` found the GPUs free and cool.";
    IdleTimeout "idle_timeout" [] "`--wait-idle` gave up.";
    SettingChanging "setting_changing" [] "A setting is about to change. `message` has the old value and the undo command.";
    SettingChanged "setting_changed" [Noted] "The setting `key` now reads back as `code`.";
    SettingRestored "setting_restored" [] "The setting was put back.";
    RestoreFailed "restore_failed" [Noted] "The setting could not be put back. `message` has the undo command.";
}

/// The `key` of the events about `--lock-clocks`.
pub(crate) const LOCKED_CLOCK_KEY: &str = "gpu_clock_locked_mhz";
/// The `key` of a `gpu_unavailable` event for a `--gpu` that matches nothing, found out mid-run.
pub(crate) const SELECTOR_KEY: &str = "gpu";
/// The `code` of a `gpu_unavailable` event for a GPU that is somebody else's: NVML's "no permission".
pub(crate) const DENIED_CODE: i64 = 4;
