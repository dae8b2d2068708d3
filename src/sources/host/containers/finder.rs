//! A thread that asks Docker or Podman for a container's id. Either can be slow, or hang.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::Signal;

use super::client::{Client, PROGRAMS, Target};
use crate::sources::host::membership::Membership;
use crate::sources::host::process::{Stat, is_running};
use crate::sources::kernel_file::text;

/// Asking costs some 30 ms of CPU, so it is done less and less often while an image is pulled.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
const FORMAT: &str = "{{.Id}} {{.State.Pid}}";

pub(super) struct Finder {
    wanted: Sender<Wanted>,
    pub(super) found: Receiver<Found>,
}

#[derive(Clone)]
pub(super) enum Wanted {
    /// For as long as its process runs.
    ByClient {
        client: Client,
        pid: u32,
        /// In clock ticks since the boot.
        started: u64,
    },
    /// With `--own-container`: for the whole run, and again when it has been made anew.
    ByName(String),
}

pub(super) struct Found {
    pub(super) wanted: Wanted,
    pub(super) id: String,
    /// `None` if no cgroup of ours has that id: the daemon is another machine's, or uses none.
    pub(super) membership: Option<Membership>,
}

struct Search {
    wanted: Wanted,
    /// The container's first process, while that is known to run.
    found_pid: Option<u32>,
    pause: Duration,
    due: Instant,
}

impl Finder {
    /// `None` if no thread can be started.
    pub(super) fn start(procfs: PathBuf) -> Option<Finder> {
        let (wanted, requests) = unbounded();
        let (answers, found) = unbounded();
        let thread = std::thread::Builder::new().name("containers".into());
        thread
            .spawn(move || serve(&requests, &answers, &procfs))
            .ok()?;
        Some(Finder { wanted, found })
    }

    pub(super) fn look_for(&self, wanted: Wanted) {
        let _ = self.wanted.send(wanted);
    }
}

fn serve(requests: &Receiver<Wanted>, answers: &Sender<Found>, procfs: &Path) {
    let mut searches: Vec<Search> = Vec::new();
    loop {
        let next_due = searches.iter().map(|search| search.due).min();
        let request = match next_due {
            Some(due) => requests.recv_deadline(due),
            None => requests.recv().map_err(RecvTimeoutError::from),
        };
        match request {
            Ok(wanted) => searches.push(Search {
                wanted,
                found_pid: None,
                pause: FIRST_PAUSE,
                due: Instant::now(),
            }),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        searches.retain_mut(|search| search.due > Instant::now() || search.go_on(answers, procfs));
    }
}

impl Search {
    /// False once it is over.
    fn go_on(&mut self, answers: &Sender<Found>, procfs: &Path) -> bool {
        if !self.found_pid.is_some_and(is_running)
            && let Some((id, pid)) = self.wanted.inspect()
        {
            let membership = Membership::of(procfs, pid);
            let is_here = membership.container_ids().contains(&id.as_str());
            if !(is_here && self.wanted.cannot_have_made(pid)) {
                self.found_pid = Some(pid);
                let _ = answers.send(Found {
                    wanted: self.wanted.clone(),
                    id,
                    membership: is_here.then_some(membership),
                });
            }
        }
        self.due = Instant::now() + self.pause;
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        match self.wanted {
            Wanted::ByClient { pid, .. } => self.found_pid.is_none() && is_running(pid),
            Wanted::ByName(_) => true,
        }
    }
}

impl Wanted {
    /// A container that is older than `run` is somebody's who had the name first.
    fn cannot_have_made(&self, first_pid: u32) -> bool {
        let Wanted::ByClient {
            client, started, ..
        } = self
        else {
            return false;
        };
        client.is_maker && Stat::of(first_pid).is_none_or(|first| first.started < *started)
    }

    /// The id and the first process of the container, if it runs.
    fn inspect(&self) -> Option<(String, u32)> {
        let (client, pid) = match self {
            Wanted::ByName(name) => return PROGRAMS.iter().find_map(|it| inspect(it, &[], name)),
            Wanted::ByClient { client, pid, .. } => (client, pid),
        };
        let name = match &client.target {
            Target::Name(name) => name.clone(),
            Target::IdFile(path) => text(PathBuf::from(format!("/proc/{pid}/cwd")).join(path))?,
        };
        inspect(client.program, &client.global_options, &name)
    }
}

fn inspect(program: &str, global_options: &[String], name: &str) -> Option<(String, u32)> {
    let mut command = Command::new(program);
    command.args(global_options);
    command.args(["container", "inspect", "--format", FORMAT, "--", name]);
    command.stdin(Stdio::null()).stderr(Stdio::null());
    // SAFETY: prctl is async-signal-safe. One that hangs then ends with us.
    unsafe { command.pre_exec(|| Ok(set_pdeathsig(Signal::SIGKILL)?)) };
    let answer = String::from_utf8(command.output().ok()?.stdout).ok()?;
    let (id, pid) = answer.trim().split_once(' ')?;
    let pid = pid.parse().ok().filter(|&pid| pid > 0)?;
    Some((id.to_owned(), pid))
}
