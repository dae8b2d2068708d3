//! Processes that are the job's by their cgroup. The cgroups are files of the lab's, and `docker` is
//! a script. tests/python/test_containers.py runs real ones.

use std::process::Child;

use crate::lab::*;

const ID: &str = "abababababababababababababababababababababababababababababababab";
const OPTIONS: &str = "-q --procfs proc";
/// Answers `inspect` for the container `box`, and otherwise runs until it is told to end.
const DOCKER: &str = r#"#!/bin/sh
case "$*" in
  *inspect*" box") cat answer ;;
  *inspect*) exit 1 ;;
  *) until [ -e leave ]; do sleep 0.01; done ;;
esac
"#;

/// A process that does not descend from the job.
struct Scene {
    lab: Lab,
    outsider: Child,
}

impl Scene {
    fn new(ours: &str, theirs: &str) -> Scene {
        let lab = Lab::with([working(1)]);
        let outsider = lab.program("sleep").arg("600").spawn().unwrap();
        let pid = outsider.id();
        lab.write("proc/self/cgroup", format!("0::{ours}\n"));
        lab.write(&format!("proc/{pid}/cgroup"), format!("0::{theirs}\n"));
        lab.write("answer", format!("{ID} {pid}\n"));
        lab.write("docker.txt", DOCKER);
        lab.sh("mkdir bin; cp docker.txt bin/docker; chmod +x bin/docker")
            .exits(0);
        let on_gpu = json!({"processes": [{"pid": pid, "memory_mib": 30_000, "utilization": 90}]});
        lab.write("on-gpu", format!("{on_gpu}\n"));
        Scene { lab, outsider }
    }

    fn in_docker() -> Scene {
        Scene::new("/", &format!("/system.slice/docker-{ID}.scope"))
    }

    fn record(&self, options: &str, script: &str) -> Ran {
        let mut command = self.lab.recorder(&format!("{OPTIONS} {options}"), script);
        let path = format!(
            "{}:{}",
            self.lab.path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        finish(command.env("PATH", path).spawn().unwrap()).exits(0)
    }

    /// Whose the outsider is in the end, once `script` has run and it has come onto the GPU.
    fn owner(&self, options: &str, script: &str) -> Value {
        self.record(
            options,
            &format!("{script}; cat on-gpu >> scenario; await owner; touch leave"),
        );
        self.last_owner()
    }

    fn last_owner(&self) -> Value {
        let mut lists = self.lab.series(0, "gpu_processes").into_iter();
        lists.rfind(|list| list[0].is_object()).unwrap()[0]["owner"].take()
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        let _ = self.outsider.kill();
        let _ = self.outsider.wait();
    }
}

/// In a pid namespace nobody is known to be a stranger.
fn stranger() -> &'static str {
    let namespace = std::fs::read_link("/proc/self/ns/pid").unwrap();
    if namespace.as_os_str() == "pid:[4026531836]" {
        "foreign"
    } else {
        "unknown"
    }
}

#[test]
fn a_container_that_the_command_enters_is_ours_though_it_was_there_before() {
    let scene = Scene::in_docker();
    scene.lab.sh("cat on-gpu >> scenario");
    scene.record(
        "",
        r#"docker exec -it box bench & await '"owner":"own"'; touch leave; wait"#,
    );
    assert_eq!(
        scene.lab.series(0, "gpu_processes")[0][0]["owner"],
        "foreign"
    );
    let summary = scene.lab.summary("run.jsonl");
    assert!(!summary["findings"].to_string().contains("was also used by"));
    assert!(
        summary["notes"]
            .to_string()
            .contains("abababababab, so all of that counts as the job's, whatever else")
    );
}

#[test]
fn a_container_that_the_command_starts_by_name_is_ours_once_it_runs() {
    let scene = Scene::in_docker();
    let script = format!(
        r#"rm answer; docker run --rm --name box image & cat on-gpu >> scenario
        await '"owner":"unknown"'; sleep 60 & first=$!; cp -r proc/{} proc/$first
        echo {ID} $first > answer; await '"owner":"own"'; kill $first; touch leave; wait"#,
        scene.outsider.id()
    );
    scene.record("", &script);
    assert!(scene.lab.events("claimed").is_empty());
    assert!(
        !not_checked(&scene.lab.summary("run.jsonl"), "foreign-process").contains("told from ours")
    );
}

#[test]
fn a_container_that_had_the_name_before_is_not_ours() {
    let scene = Scene::in_docker();
    let script = "sleep 0.05; docker run --name box image & sleep 0.5";
    assert_eq!(scene.owner("", script), "unknown");
}

#[test]
fn a_container_that_merely_appeared_is_unknown_and_no_intruder() {
    for script in [
        "true",
        "docker run image train --name box & sleep 0.3",
        "docker exec other true & sleep 0.3",
    ] {
        let scene = Scene::in_docker();
        assert_eq!(scene.owner("", script), "unknown", "{script}");
        let summary = scene.lab.summary("run.jsonl");
        assert!(!summary["findings"].to_string().contains("was also used by"));
    }
    assert_eq!(Scene::new("/", "/user.slice").owner("", "true"), stranger());
}

#[test]
fn a_daemon_on_another_machine_proves_nothing() {
    let scene = Scene::new("/", "/user.slice");
    assert_eq!(
        scene.owner("", "docker exec box true & await claim_failed"),
        stranger()
    );
    scene
        .lab
        .run("summary run.jsonl")
        .says("If its daemon is on another machine, record there");
}

#[test]
fn a_named_container_or_cgroup_is_ours_and_one_that_never_shows_is_said() {
    let scene = Scene::in_docker();
    scene.lab.sh("cat on-gpu >> scenario");
    scene.record("--own-container box", r#"await '"owner":"own"'"#);
    assert!(scene.lab.events("claim_failed").is_empty());

    assert_eq!(
        Scene::new("/", "/jobs/a/deeper").owner("--own-cgroup /jobs/a", "true"),
        "own"
    );
    let scene = Scene::new("/", "/jobs/ab");
    assert_eq!(
        scene.owner("--own-cgroup /jobs/a --own-container bax", "true"),
        stranger()
    );
    scene
        .lab
        .run("summary run.jsonl")
        .says("found for --own-container bax or --own-cgroup /jobs/a");
    scene
        .lab
        .run("--own-cgroup / -- true")
        .exits(125)
        .says("every process is in that");
}

#[test]
fn another_step_of_our_slurm_job_is_ours_and_another_job_is_not() {
    let step =
        |job, step| format!("/system.slice/slurmstepd.scope/job_{job}/step_{step}/user/task_0");
    assert_eq!(
        Scene::new(&step(7, 0), &step(7, 1)).owner("", "true"),
        "own"
    );
    assert_eq!(
        Scene::new(&step(7, 0), &step(77, 0)).owner("", "true"),
        stranger()
    );
}

#[test]
fn a_claimed_cgroups_throttling_memory_and_kills_count_from_its_claim_to_its_end() {
    let scene = Scene::new("/", "/box");
    let script = r#"put() { echo "$2" > new; mv new $1; }
        mkdir -p box sys/fs/cgroup; put box/cpu.max '50000 100000'; put box/memory.current 4096
        put box/memory.events 'oom_kill 5'; put box/cpu.stat 'throttled_usec 9000000'
        mv box sys/fs/cgroup; await cgroup_oom_kills
        put sys/fs/cgroup/box/cpu.stat 'throttled_usec 9250000'; put sys/fs/cgroup/box/memory.events 'oom_kill 6'
        await '"event":"oom_kill"'; ticks 2; mv sys/fs/cgroup/box gone; ticks 3"#;
    scene.record("--own-cgroup /sys/fs/cgroup/box", script);
    let summary = scene.lab.summary("run.jsonl");
    let host = &summary["host_metrics"];
    assert_eq!(host["cgroup_cpu_throttle_ms"]["total"], 250.0);
    assert_eq!(host["cgroup_oom_kills"]["total"], 1.0);
    assert_eq!(host["cgroup_memory_used_bytes"]["max"], 4096.0);
    assert!(
        findings(&summary)
            .iter()
            .any(|finding| finding.starts_with("oom"))
    );
    assert!(
        !scene
            .lab
            .events("read_failed")
            .iter()
            .any(|event| event["key"].as_str().unwrap().starts_with("cgroup"))
    );
}

#[test]
fn where_enroot_or_apptainer_is_installed_marks_lie_where_they_can_be_reached() {
    for program in ["enroot", "apptainer"] {
        let scene = Scene::in_docker();
        scene.lab.write(&format!("bin/{program}"), "");
        assert!(
            scene
                .record("", "echo $GPU_RECORD_MARKS")
                .out
                .starts_with("/dev/shm/")
        );
    }
}
