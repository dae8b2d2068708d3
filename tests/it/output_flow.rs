//! With `--parse` or `--mark-on`, the command's output flows as it would without us.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use nix::sys::signal::Signal;

use crate::lab::*;
use crate::wrapping::on_terminal;

const READ: &str = "-q --mark-on ^go measure";
const SHELL: &str = "gpu-record -q -o run.jsonl --sysfs sys --mark-on ^go measure --";

/// The lab's processes that are gpu-record and hold a descriptor that leads to `place`.
fn holders_of(lab: &Lab, place: &str) -> Vec<u32> {
    let folder = lab.path("").canonicalize().unwrap();
    let mut pids = Vec::new();
    for process in fs::read_dir("/proc").unwrap().flatten() {
        let path = process.path();
        let is_ours = fs::read_link(path.join("cwd")).is_ok_and(|cwd| cwd == folder)
            && fs::read_to_string(path.join("comm")).is_ok_and(|name| name == "gpu-record\n");
        let mut descriptors = fs::read_dir(path.join("fd"))
            .into_iter()
            .flatten()
            .flatten();
        if is_ours
            && descriptors.any(|entry| {
                fs::read_link(entry.path()).is_ok_and(|to| to.to_string_lossy().contains(place))
            })
        {
            pids.push(process.file_name().to_str().unwrap().parse().unwrap());
        }
    }
    pids
}

#[test]
fn every_byte_reaches_its_own_stream_and_none_is_stored() {
    let lab = Lab::bare();
    let mut bytes =
        Vec::from_iter((0..3_000_000u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 13) as u8));
    bytes.extend(vec![b'x'; 500_000]);
    bytes.extend(b"\x1b[31mhush-hush\r\n\x1b[1mgo\x1b[0m");
    lab.write("bytes", &bytes);
    lab.sh(&format!(
        "{SHELL} sh -c 'cat bytes; cat bytes >&2; exit 7' > out 2> err"
    ))
    .exits(7);
    assert!(fs::read(lab.path("out")).unwrap() == bytes);
    assert!(fs::read(lab.path("err")).unwrap().starts_with(&bytes));
    assert!(!lab.read("run.jsonl").contains("hush"));
}

#[test]
fn streams_that_lead_to_one_place_stay_in_order() {
    let lab = Lab::bare();
    let script = "echo go; for n in $(seq 500); do echo $n; echo e$n >&2; done";
    lab.write("script", script);
    let ours = lab.sh(&format!("{SHELL} sh script 2>&1")).exits(0);
    assert_eq!(ours.out, lab.sh("sh script 2>&1").out);
}

#[test]
fn half_a_line_is_passed_on_at_once_and_so_is_the_end_of_a_stream() {
    let lab = Lab::bare();
    let mut wrapper = lab.start(READ, "printf 'half'; exec >&-; hold_on");
    let mut out = String::new();
    wrapper
        .stdout
        .take()
        .unwrap()
        .read_to_string(&mut out)
        .unwrap();
    assert_eq!(out, "half");
    lab.release();
    finish(wrapper).exits(0);
}

#[test]
fn a_terminal_stays_a_terminal_of_its_size() {
    let lab = Lab::bare();
    let script = "test -t 1 && test -t 2 && echo go; stty rows 33 cols 111; \
        until [ \"$(stty size <&2)\" = '33 111' ]; do sleep 0.01; done; echo done";
    let (wrapper, mut terminal) = on_terminal(&lab.recorder(READ, script), &[]);
    finish(wrapper).exits(0);
    let mut shown = Vec::new();
    let _ends_in_an_error = terminal.read_to_end(&mut shown);
    assert_eq!(String::from_utf8_lossy(&shown), "go\r\ndone\r\n");
    assert_eq!(lab.last("mark")["phase"], "measure");
}

#[test]
fn a_closed_pipe_reaches_the_command() {
    let lab = Lab::bare();
    let ran = lab
        .sh(&format!("{SHELL} yes go-on-and-on-for-ever | head -n 1"))
        .exits(0);
    assert_eq!(ran.out, "go-on-and-on-for-ever\n");
    assert_eq!(lab.last("summary")["signal"], libc::SIGPIPE);
}

#[test]
fn a_stream_that_was_closed_stays_closed() {
    let lab = Lab::bare();
    let script = "echo lost 2> /dev/null || echo go >&2";
    let ran = lab.sh(&format!("{SHELL} sh -c '{script}' >&-")).exits(0);
    assert_eq!(ran.err, "go\n");
}

#[test]
fn a_slow_reader_gets_everything_before_we_exit() {
    let lab = Lab::bare();
    let reader = "until [ -e written ]; do sleep 0.01; done; sleep 1.2; test ! -e exited && wc -c";
    let writer = format!("{SHELL} sh -c 'head -c 100000 /dev/zero; touch written'; touch exited");
    let ran = lab.sh(&format!("({writer}) | ({reader})")).exits(0);
    assert_eq!(ran.out.trim(), "100000");
}

#[test]
fn a_signal_ends_the_wait_for_a_reader_that_never_reads() {
    let lab = Lab::bare();
    let mut wrapper = lab.start(READ, "head -c 100000 /dev/zero; hold_on");
    let unread = wrapper.stdout.take();
    signal(wrapper.id(), Signal::SIGTERM);
    assert_eq!(finish(wrapper).signal, Some(libc::SIGTERM));
    drop(unread);
}

#[test]
fn a_daemon_that_keeps_the_stream_keeps_its_output_but_not_us() {
    let lab = Lab::bare();
    let daemon = "(until [ -e go ]; do sleep 0.01; done; echo later) & echo go";
    lab.sh(&format!("{SHELL} sh -c '{daemon}' > out 2>&1"))
        .exits(0);
    assert_eq!(lab.read("out"), "go\n");
    assert!(lab.events("marks_lost").is_empty());
    lab.release();
    lab.wait_for("out", "go\nlater\n");
    wait_until("the relay's end", || lab.running_copies() == 0);
}

#[test]
fn a_full_disk_does_not_end_the_command_and_is_said() {
    let lab = Lab::bare();
    lab.sh(&format!(
        "{SHELL} sh -c 'echo go; sleep 0.05; echo more' > /dev/full"
    ))
    .exits(0)
    .says("could not be written, and the command was not told: No space left");
}

#[test]
fn the_output_goes_on_whichever_of_our_processes_fails() {
    let script =
        "echo go; gpu-record mark tokens=5; hold_on; head -c 5000000 /dev/zero; touch done";
    for (victim, how) in [
        ("wrapper", Signal::SIGKILL),
        ("relay", Signal::SIGKILL),
        ("listener", Signal::SIGKILL),
        ("listener", Signal::SIGSTOP),
    ] {
        let lab = Lab::bare();
        let mut command = lab.recorder(READ, script);
        command.stdout(fs::File::create(lab.path("out")).unwrap());
        let wrapper = command.stderr(Stdio::piped()).spawn().unwrap();
        lab.wait_for("pid", "\n");
        lab.wait_for("run.jsonl", "\"measure\"");
        let mut others = holders_of(&lab, "socket:");
        others.retain(|&pid| pid != wrapper.id() && pid != lab.recorder_pid(&wrapper));
        let relays = holders_of(&lab, "/out");
        let with_pipes = holders_of(&lab, "pipe:");
        let pid = match victim {
            "wrapper" => wrapper.id(),
            "relay" => *others.iter().find(|pid| relays.contains(pid)).unwrap(),
            _ => *others.iter().find(|pid| !with_pipes.contains(pid)).unwrap(),
        };
        signal(pid, how);
        lab.release();
        let ran = finish(wrapper);
        if how == Signal::SIGSTOP {
            signal(pid, Signal::SIGKILL);
        }
        wait_until(victim, || lab.read("out").len() == 5_000_003);
        if victim != "wrapper" {
            ran.exits(0).says("counts get no rates");
            assert_eq!(lab.events("marks_lost").len(), 1, "{victim}");
        }
    }
}

#[test]
fn python_is_told_not_to_buffer_only_if_the_output_is_read() {
    let script = "echo go${PYTHONUNBUFFERED}";
    assert_eq!(Lab::bare().record(READ, script).out, "go1\n");
    assert_eq!(Lab::bare().record("-q", script).out, "go\n");
}
