//! The recording options, and the mistakes that can be made with them.

use std::os::unix::fs::{PermissionsExt, symlink};

use nix::sys::signal::Signal;

use crate::lab::*;

#[test]
fn a_mistake_is_explained_and_nothing_runs_or_is_overwritten() {
    let lab = Lab::with([working(1)]);
    lab.write("old.jsonl", "precious");
    lab.write("rotated.jsonl.000001.gz", "precious");
    for (options, advice) in [
        ("-i 5ms", "at least 10ms"),
        ("-i soon", "such as 250ms"),
        ("-i -1", "such as 250ms"),
        ("-i nan", "such as 250ms"),
        ("-o old.jsonl", "replace it with --force"),
        ("-o old.jsonl/inside", "Name another file with --output"),
        ("-o lib", "is a folder"),
        ("-o {hots}.jsonl", "Choose from: {host}"),
        ("-o -", "standard output is the command's"),
        ("-o rotated.jsonl --rotate 1M", "000001.gz exists"),
        ("-f -o old.jsonl --gpu 9", "matches no GPU"),
        ("--metrics +proceses", "Choose from: core"),
        ("--label lonely", "KEY=VALUE"),
        ("--duration 1s", "cannot be used with"),
        ("--keep 3", "--rotate"),
        ("--fail-on thermal", "--check"),
        ("--check --fail-on termal", "Choose from: invalid"),
        ("--check --junit run.jsonl", "is the recording itself"),
        ("--own-pid 4999999", "no such process"),
    ] {
        lab.record(options, "touch ran").exits(125).says(advice);
        assert_eq!(
            lab.list("."),
            [
                "helpers",
                "lib",
                "old.jsonl",
                "rotated.jsonl.000001.gz",
                "scenario",
                "sys",
                "tmp"
            ],
            "after {options}"
        );
        assert_eq!(
            (&lab.read("old.jsonl")[..], lab.list("tmp").len()),
            ("precious", 0)
        );
    }
}

#[test]
fn an_interval_can_be_spelt_in_any_unit() {
    let lab = Lab::bare();
    for (text, seconds) in [
        ("250ms", 0.25),
        ("0.5s", 0.5),
        ("2m", 120.0),
        ("3", 3.0),
        ("1m30s", 90.0),
    ] {
        lab.record(&format!("-f -i {text}"), "true").exits(0);
        assert_eq!(lab.last("run")["interval_s"], seconds);
    }
}

#[test]
fn help_is_at_hand() {
    let lab = Lab::bare();
    lab.run("")
        .exits(0)
        .says("Usage: gpu-record [OPTIONS] -- COMMAND");
    lab.run("-i 2s ./benchmark --size 4")
        .exits(125)
        .says("gpu-record -i 2s -- ./benchmark --size 4");
    let misspelt = lab
        .run("sumary run.jsonl")
        .exits(125)
        .says("Did you mean `summary`?");
    assert!(!misspelt.err.contains("--"));
    lab.run("make all")
        .exits(125)
        .says("gpu-record -- make all");
    lab.run("--").exits(125).says("no command follows");
    lab.run("summary").exits(2);
    for subcommand in [
        "", "status", "devices", "mark", "summary", "check", "compare", "bench", "report",
        "export", "generate", "trend",
    ] {
        lab.run(&format!("{subcommand} --help"))
            .exits(0)
            .says("Examples: gpu-record");
        let short = lab
            .run(&format!("{subcommand} -h"))
            .exits(0)
            .says("Usage:")
            .out;
        assert!(short.lines().count() < 24, "{short}");
    }
    lab.run("generate man")
        .exits(0)
        .says(r"gpu\-record compare");
    lab.run("generate bash").exits(0).says("--wait-idle");
}

#[test]
fn names_expand_from_each_launchers_variables() {
    let lab = Lab::bare();
    for (variables, expected) in [
        ("", "local/0"),
        ("SLURM_JOB_ID=41 SLURM_PROCID=3", "41/3"),
        (
            "SLURM_JOB_ID=42 SLURM_PROCID=0 RANK=5 TORCHELASTIC_RUN_ID=none",
            "42/5",
        ),
        ("OMPI_COMM_WORLD_RANK=2 PMIX_NAMESPACE=77", "77/2"),
        ("SLURM_JOB_ID=../../up", "______up/0"),
    ] {
        lab.sh(&format!(
            "{variables} gpu-record --sysfs sys -o 'logs/{{job}}/{{rank}}.jsonl' -- true"
        ))
        .exits(0)
        .says(&format!("logs/{expected}.jsonl"));
        assert!(lab.path(&format!("logs/{expected}.jsonl")).is_file());
    }
    lab.run("--sysfs sys -- true")
        .exits(0)
        .says("File gpu-record-20");
}

#[test]
fn no_other_user_can_write_to_or_redirect_our_files() {
    let lab = Lab::bare();
    lab.write("victim", "precious");
    symlink("victim", lab.path("run.jsonl")).unwrap();
    symlink("nowhere", lab.path("dangling")).unwrap();
    lab.record("", "true").exits(125);
    lab.record("-o dangling", "true").exits(125);
    lab.record("-o new.jsonl --marks dangling", "true")
        .exits(125)
        .says("cannot read marks");
    lab.sh(
        "umask 0; gpu-record --sysfs sys -qfo run.jsonl -- sh -c 'ls -ld ${GPU_RECORD_MARKS%/*}'",
    )
    .exits(0)
    .says(if nix::unistd::geteuid().is_root() {
        "drwx--x--x"
    } else {
        "drwx------"
    });
    assert_eq!(
        (&lab.read("victim")[..], lab.path("nowhere").exists()),
        ("precious", false)
    );
    assert_eq!(
        lab.path("run.jsonl")
            .symlink_metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o644
    );
}

#[test]
fn secrets_stay_out_of_the_file_and_the_summary() {
    let lab = Lab::bare();
    let secret = [
        "--api-key",
        "S3CR",
        "--hf_token=S3CR T",
        "AWS_SECRET_ACCESS_KEY=S3CR",
        "API_TOKENS=S3CR",
        "-password",
        "S3CR",
        "postgres://me:S3CR@db/x",
        "Authorization: Bearer S3CR",
        "run --token \\\n'S3CR x' && GITHUB_TOKEN=S3CR go",
        "https://h/?access_token=S3CR&page=2",
        r#"{"apiKey": "S3CR"}"#,
    ];
    let harmless = [
        "--max-tokens",
        "512",
        "--tokenizer=gpt2",
        "--eos-token",
        "END",
        "--key-size=64",
        "--keyboard",
        "us",
    ];
    let mut command = lab.recorder("--label password=S3CR --label model=llama", "");
    command
        .env("HF_TOKEN", "S3CR")
        .env("GITHUB_SHA", "abc123")
        .args(["--", "true"])
        .args(secret)
        .args(harmless);
    let ran = finish(command.spawn().unwrap()).exits(0);
    assert!(
        !lab.read("run.jsonl").contains("S3CR") && !ran.err.contains("S3CR"),
        "{}",
        lab.last("run")
    );
    let run = lab.last("run");
    assert_has(
        &run,
        json!({"env": {"GITHUB_SHA": "abc123"}, "labels": {"model": "llama", "password": "***"}}),
    );
    assert_eq!(
        run["command"].as_array().unwrap()[1 + secret.len()..],
        harmless
    );
    assert_eq!(run["command"][11], "https://h/?access_token=***&page=2");
}

#[test]
fn secrets_stay_out_of_messages_and_arguments_can_be_left_out_altogether() {
    let lab = Lab::bare();
    for (line, status) in [
        ("-- HF_TOKEN=S3CRET true", 127),
        ("-- 'true --token S3CRET'", 127),
        ("true --token S3CRET", 125),
        ("--label note=$MY_TOKEN -- true -t $MY_TOKEN", 0),
        ("--hide-arguments -- true -x S3CR", 0),
    ] {
        let start =
            "export MY_TOKEN=S3CRET-2; rm -f run.jsonl; gpu-record --sysfs sys -o run.jsonl";
        let ran = lab.sh(&format!("{start} {line}")).exits(status);
        assert!(
            !(ran.err + &lab.read("run.jsonl")).contains("S3CR"),
            "{line}"
        );
    }
    assert_eq!(lab.last("run")["command"], json!(["true"]));
}

#[test]
fn without_a_command_it_stops_on_a_signal_a_duration_or_a_pid() {
    for stop in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
        let lab = Lab::with([working(1)]);
        let recorder = lab.recorder("-i 1h", "").spawn().unwrap();
        lab.wait_for("run.jsonl", "\"seq\":0");
        signal(recorder.id(), stop);
        finish(recorder).exits(0).says("Samples 2");
        assert_has(
            &lab.last("summary"),
            json!({"exit_code": null, "signal": null}),
        );
    }
    let lab = Lab::with([working(1)]);
    let ran = lab.record("-o - --duration 0.1", "").exits(0);
    let summary: Value = serde_json::from_str(ran.out.lines().last().unwrap()).unwrap();
    assert!(summary["duration_s"].as_f64() >= Some(0.099));

    let mut server = lab.program("sleep").arg("60").spawn().unwrap();
    let recorder = lab
        .recorder(&format!("--until-pid {}", server.id()), "")
        .spawn()
        .unwrap();
    lab.wait_for("run.jsonl", "\"command_processes\":1");
    server.kill().unwrap();
    finish(recorder).exits(0);
    server.wait().unwrap();
}

#[test]
fn ticks_never_come_early_and_every_deadline_is_accounted_for() {
    let lab = Lab::bare();
    lab.record("-i 10ms -q", "ticks 30").exits(0);
    let (mut samples, summary) = (lab.lines("sample"), lab.last("summary"));
    samples.pop();
    let slots: Vec<_> = samples
        .iter()
        .map(|sample| (sample["elapsed_s"].as_f64().unwrap() / 0.01 + 1e-6) as u64)
        .collect();
    assert!(
        slots.windows(2).all(|pair| pair[0] < pair[1]),
        "two ticks for one deadline: {slots:?}"
    );
    assert!(
        samples.len() as u64 + summary["ticks_skipped"].as_u64().unwrap() > *slots.last().unwrap()
    );
}

/// A shell line that records a run which passes `--check`.
fn checked_run(lab: &Lab, options: &str) -> String {
    lab.recorder("", "true");
    lab.write("job", ". ./helpers; ticks 8; echo ran");
    format!(
        "gpu-record --sysfs sys -q -f -i 20ms -o run.jsonl --check \
         --threshold host-contention.least_s=1e9 {options} -- sh job"
    )
}

#[track_caller]
fn assert_is_junit(text: &str) {
    let is_whole = text.starts_with("<?xml") && text.ends_with("</testsuites>\n");
    assert!(is_whole && text.contains(r#"failures="0""#), "{text}");
}

#[test]
fn junit_reaches_any_inherited_descriptor_after_the_commands_output() {
    let lab = Lab::with([working(1)]);
    symlink("/dev/stdout", lab.path("link")).unwrap();
    for target in ["-", "/dev/stdout", "/dev/fd/7", "link"] {
        let line = checked_run(&lab, &format!("--junit {target}"));
        let ran = lab.sh(&format!("{line} 7>&1")).exits(0);
        assert_eq!(ran.err, "", "for {target}");
        assert_is_junit(ran.out.strip_prefix("ran\n").unwrap());
    }
    // The wrapper's own descriptors are not the user's to name.
    lab.sh(&format!("{} 3>&-", checked_run(&lab, "--junit /dev/fd/3")))
        .exits(0)
        .says("cannot write to /dev/fd/3: Bad file descriptor");
}

#[test]
fn a_blocked_junit_target_is_named_and_the_check_still_passes() {
    let lab = Lab::with([working(1)]);
    lab.make_pipe("unread");
    lab.sh(&checked_run(&lab, "--junit unread"))
        .exits(0)
        .says("cannot write to unread: nothing is reading that pipe");
    assert_eq!(lab.last("summary")["exit_code"], 0);

    // The shell holds this pipe open and fills it, so that a write stalls.
    lab.make_pipe("full");
    let fill = "exec 7<>full; dd if=/dev/zero of=full bs=4096 oflag=nonblock 2>/dev/null";
    lab.sh(&format!(
        "{fill}; {}",
        checked_run(&lab, "--junit /dev/fd/7")
    ))
    .exits(0)
    .says("cannot write to /dev/fd/7: the write stalled");
}

#[test]
fn a_pipes_reader_gets_the_junit_whether_it_comes_early_or_after_the_run() {
    let lab = Lab::with([working(1)]);
    lab.make_pipe("pipe");
    let line = checked_run(&lab, "--junit pipe");
    let after_the_run = r#". ./helpers; await '"type":"summary"';"#;
    for first in ["", after_the_run] {
        lab.write("run.jsonl", "");
        let ran = lab.sh(&format!("({first} cat pipe > got) & {line} && wait"));
        assert_eq!(ran.exits(0).err, "");
        assert_is_junit(&lab.read("got"));
    }
}

#[test]
fn a_junit_file_without_an_answer_is_named_and_an_earlier_one_does_not_stay() {
    let lab = Lab::with([working(1)]);
    lab.write("gpu.xml", "the pass of an earlier run");
    lab.record("--check --phase absent --junit gpu.xml", "true")
        .exits(75)
        .says("gpu.xml is not written");
    assert!(!lab.path("gpu.xml").exists());
}

#[test]
fn no_side_file_is_written_into_a_recording_that_goes_to_a_stream() {
    let lab = Lab::with([working(1)]);
    let record = "gpu-record --sysfs sys -q -i 20ms --duration 0.1 --check";
    for rest in [
        "-o /dev/stdout --junit - > got",
        "-o /dev/fd/3 --junit /dev/fd/3 3> got",
        "-o - --junit - | cat > got",
        "-o - --ready-file /dev/stdout | cat > got",
        "-o - --junit got > got",
    ] {
        lab.sh(&format!("{record} {rest}"))
            .says("the recording goes there");
        assert_has(
            &lab.summary("got"),
            json!({"skipped_lines": 0, "exit_code": null}),
        );
        assert!(lab.read("got").starts_with(r#"{"type":"run""#), "{rest}");
    }
}

#[test]
fn the_ready_file_is_there_when_the_command_starts() {
    let lab = Lab::bare();
    let ran = lab.record("-q --ready-file ready", "cat ready").exits(0);
    assert_eq!(ran.out, "run.jsonl\n");
    let ran = lab.record("-qf --ready-file -", "echo ran").exits(0);
    assert_eq!(ran.out, "run.jsonl\nran\n");
}

#[test]
fn a_pipe_as_the_ready_file_can_be_read_at_any_time_of_the_run_or_never() {
    let lab = Lab::bare();
    lab.make_pipe("pipe");
    let ran = lab.record("-q --ready-file pipe", "ticks 2; cat pipe");
    assert_eq!((&ran.out[..], &ran.err[..]), ("run.jsonl\n", ""));
    // The process that waits for the reader is not the job's.
    lab.record("-qf --ready-file pipe", "exec sleep 0.2")
        .exits(0);
    let samples = lab.lines("sample");
    let counts = samples
        .iter()
        .map(|sample| sample["command_processes"].as_u64());
    assert_eq!(counts.max(), Some(Some(1)));

    let early =
        lab.sh("cat pipe & gpu-record --sysfs sys -qfo run.jsonl --ready-file pipe -- true; wait");
    assert_eq!((&early.out[..], &early.err[..]), ("run.jsonl\n", ""));

    lab.record("-qf --ready-file pipe", "exit 3")
        .exits(3)
        .says("cannot write to pipe: nothing is reading that pipe");
}

#[test]
fn nothing_goes_on_waiting_for_a_pipes_reader_once_the_wrapper_is_killed() {
    let lab = Lab::bare();
    lab.make_pipe("pipe");
    let wrapper = lab.start("--ready-file pipe", "hold_on");
    assert_eq!(
        lab.running_copies(),
        3,
        "the wrapper, the recorder, and the pipe's writer"
    );
    signal(wrapper.id(), Signal::SIGKILL);
    wait_until("all to end", || lab.running_copies() == 0);
    lab.release();
    finish(wrapper);
}
