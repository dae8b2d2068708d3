//! `--user`. Only root can change users, so for anybody else the refusal is what is tested.

use std::os::unix::fs::MetadataExt;

use nix::unistd::{User, geteuid};

use crate::lab::*;

#[test]
fn the_command_runs_as_the_user_and_its_marks_and_files_are_theirs() {
    let lab = Lab::with([working(1)]);
    let options = "-q --user nobody -o logs/new/run.jsonl --rotate 4K --marks marks --check --junit out/gpu.xml \
        --power-limit 400 --mark-on ^go measure";
    if !geteuid().is_root() {
        lab.record(options, "true").exits(125).says("only root can");
        return;
    }
    lab.sh("chmod 755 .");
    let script = r#"id -u; id -G; echo $HOME $USER; echo go > /dev/stdout; sleep 0.2
        echo tokens=5 >> "$GPU_RECORD_MARKS"; until [ -e logs/new/run.jsonl.000002.gz ]; do sleep 0.01; done; sleep 0.2"#;
    let ran = lab.record(options, script).exits(0);
    let nobody = User::from_name("nobody").unwrap().unwrap();
    let home = nobody.dir.display();
    assert_eq!(
        ran.out,
        format!("{}\n{}\n{home} nobody\ngo\n", nobody.uid, nobody.gid)
    );

    let summary = lab.summary("logs --phase measure");
    assert_eq!(summary["phases"][0]["counts"], json!({"tokens": 5}));
    assert_eq!(
        summary["gpus"][0]["metrics"]["gpu_power_limit_mw"]["max"],
        400_000.0
    );
    let mut made = Vec::from(["logs", "logs/new", "out", "out/gpu.xml", "marks"].map(String::from));
    made.extend(
        lab.list("logs/new")
            .iter()
            .map(|name| format!("logs/new/{name}")),
    );
    for name in made {
        assert_eq!(
            lab.path(&name).metadata().unwrap().uid(),
            nobody.uid.as_raw(),
            "{name}"
        );
    }
    assert_eq!(lab.path("").metadata().unwrap().uid(), 0);

    lab.record("-q --user nobody", r#"echo private >> "$GPU_RECORD_MARKS""#)
        .exits(0);
    assert_eq!(lab.last("mark")["phase"], "private");
}

#[test]
fn our_own_user_changes_nothing_and_an_unknown_one_is_refused() {
    let lab = Lab::bare();
    lab.record("--user no-such-user", "touch ran")
        .exits(125)
        .says("there is no such user");
    assert!(!lab.path("ran").exists());
    if User::from_uid(geteuid()).unwrap().is_some() {
        let ran = lab
            .record(&format!("-q --user {}", geteuid()), "echo [$HOME]")
            .exits(0);
        assert_eq!(ran.out, "[]\n");
    }
}
