//! Tools whose logs are known, and are not read.

struct Foreign {
    /// A line that has all of these shows it.
    marks: &'static [&'static str],
    what: &'static str,
    instead: &'static str,
}

const FOREIGN: &[Foreign] = &[
    Foreign {
        marks: &["#", " gpu ", " pid ", " sm "],
        what: "a log of nvidia-smi pmon, which lists processes and not GPUs",
        instead: "Log with nvidia-smi dmon, or record",
    },
    Foreign {
        marks: &["<nvidia_smi_log>"],
        what: "nvidia-smi's XML, which is not read",
        instead: "Log nvidia-smi -q without -x, or record",
    },
    Foreign {
        marks: &["RAM ", "(lfb "],
        what: "a log of tegrastats, which is not read",
        instead: "Record",
    },
    Foreign {
        marks: &["\"card0\""],
        what: "rocm-smi's JSON, which is not read",
        instead: "Log with amd-smi metric --csv, or record",
    },
    Foreign {
        marks: &["=====", "ROCm System Management Interface"],
        what: "rocm-smi's screen, which is not read",
        instead: "Log with amd-smi metric --csv, or record",
    },
];

pub(super) fn why_unread(head: &[String]) -> Option<String> {
    let shows = |tool: &Foreign, line: &str| tool.marks.iter().all(|mark| line.contains(mark));
    let is_it = |tool: &&Foreign| head.iter().any(|line| shows(tool, line));
    let Foreign { what, instead, .. } = FOREIGN.iter().find(is_it)?;
    Some(format!("it is {what}. {instead} with gpu-record"))
}
