//! Which cgroups a process is in, and what their names say of it.

use std::path::{Component, Path};
use std::str::FromStr;

use crate::sources::kernel_file::text;

const ID_DIGITS: usize = 64;
/// Version 1 mounts each under its own name.
const CONTROLLERS: [&str; 2] = ["cpu", "memory"];

/// The text of /proc/PID/cgroup. Lines are `id:controllers:path`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::sources::host) struct Membership(pub(in crate::sources::host) String);

/// The value of `--own-cgroup`, from the hierarchy's root.
#[derive(Clone, Debug)]
pub(crate) struct CgroupPath(pub(super) String);

impl FromStr for CgroupPath {
    type Err = String;

    /// As /proc/PID/cgroup has it, or as a folder under /sys/fs/cgroup.
    fn from_str(text: &str) -> Result<CgroupPath, String> {
        let mut names = Vec::new();
        for component in Path::new(text).components() {
            match component {
                Component::Normal(name) => names.push(name.to_string_lossy()),
                Component::ParentDir => return Err("give a path without `..`".into()),
                _ => {}
            }
        }
        if Path::new(text).starts_with("/sys/fs/cgroup") {
            names.drain(..3);
            if names
                .first()
                .is_some_and(|first| is_mount_of_version_1(first))
            {
                names.remove(0);
            }
        }
        if names.is_empty() {
            return Err("every process is in that. Name a cgroup as /proc/PID/cgroup does".into());
        }
        Ok(CgroupPath(format!("/{}", names.join("/"))))
    }
}

fn is_mount_of_version_1(name: &str) -> bool {
    let others = [
        "unified", "systemd", "cpuacct", "cpuset", "pids", "devices", "freezer", "blkio",
    ];
    name.split(',')
        .all(|it| CONTROLLERS.contains(&it) || others.contains(&it))
}

impl Membership {
    /// `pid` may be `self`. Empty if it is gone.
    pub(in crate::sources::host) fn of(procfs: &Path, pid: impl ToString) -> Membership {
        Membership(text(procfs.join(pid.to_string()).join("cgroup")).unwrap_or_default())
    }

    /// That of a process in this group, in each hierarchy that has it. `None` while none has.
    pub(super) fn in_group(group: &CgroupPath, mount: &Path) -> Option<Membership> {
        let exists_under = |root: &Path| root.join(&group.0[1..]).is_dir();
        let mut lines = String::new();
        for controller in CONTROLLERS {
            if exists_under(&mount.join(controller)) {
                lines += &format!("1:{controller}:{}\n", group.0);
            }
        }
        if exists_under(mount) || exists_under(&mount.join("unified")) {
            lines += &format!("0::{}\n", group.0);
        }
        (!lines.is_empty()).then_some(Membership(lines))
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(|line| line.splitn(3, ':').nth(2))
    }

    pub(super) fn is_within(&self, group: &CgroupPath) -> bool {
        self.paths()
            .any(|path| Path::new(path).starts_with(&group.0))
    }

    /// Of the containers that it is in, the innermost last.
    pub(super) fn container_ids(&self) -> Vec<&str> {
        let of_path = |path| Vec::from_iter(str::split(path, '/').filter_map(container_id));
        self.paths()
            .map(of_path)
            .max_by_key(Vec::len)
            .unwrap_or_default()
    }

    /// The path up to the folder of its Slurm job.
    pub(super) fn slurm_job(&self) -> Option<String> {
        self.paths().find_map(|path| {
            let names = Vec::from_iter(path.split('/'));
            let job = names
                .windows(2)
                .position(|two| is_slurm_job(two[0], two[1]))?;
            path.contains("slurm").then(|| names[..job + 2].join("/"))
        })
    }
}

/// In `ID`, `docker-ID.scope` or `libpod-ID`. Podman's monitor is outside its container.
fn container_id(name: &str) -> Option<&str> {
    let id = name.trim_end_matches(".scope").rsplit('-').next()?;
    let is_id = id.len() == ID_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_id && !name.contains("conmon")).then_some(id)
}

/// From Slurm 26.05 a job's folder has an opaque name. `system` holds the daemon itself.
fn is_slurm_job(parent: &str, name: &str) -> bool {
    let is_version_1 = parent.starts_with("uid_") && name.starts_with("job_");
    is_version_1 || (parent.ends_with("slurmstepd.scope") && name != "system")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(path: &str) -> Membership {
        Membership(format!("3:cpu:/\n0::{path}\n"))
    }

    #[test]
    fn each_runtimes_path_gives_its_id() {
        let id = "ab".repeat(32);
        for path in [
            "/system.slice/docker-ID.scope",
            "/docker/ID",
            "/machine.slice/libpod-ID.scope/container",
            "/libpod_parent/libpod-ID",
            "/kubepods/burstable/pod12-34/ID",
            "/kubepods.slice/a.slice/cri-containerd-ID.scope",
        ] {
            assert_eq!(
                at(&path.replace("ID", &id)).container_ids(),
                [&id],
                "{path}"
            );
        }
        assert!(
            at(&format!("/machine.slice/libpod-conmon-{id}.scope"))
                .container_ids()
                .is_empty()
        );
        assert!(at("/user.slice/session-4.scope").container_ids().is_empty());
    }

    #[test]
    fn steps_of_one_slurm_job_share_its_folder() {
        for (job, step) in [
            ("/slurm_n1/uid_5/job_7", "/step_0"),
            (
                "/system.slice/slurmstepd.scope/job_7",
                "/step_1/user/task_0",
            ),
            (
                "/system.slice/n1_slurmstepd.scope/s5K1KKYAYG5D00",
                "/step_batch",
            ),
        ] {
            assert_eq!(at(&format!("{job}{step}")).slurm_job().unwrap(), job);
        }
        assert_eq!(
            at("/system.slice/slurmstepd.scope/system").slurm_job(),
            None
        );
        assert_eq!(at("/ci/uid_5/job_7").slurm_job(), None);
    }

    #[test]
    fn a_cgroup_is_named_in_any_way_but_never_the_root() {
        for text in [
            "/a/b",
            "a/b/",
            "/sys/fs/cgroup/a/b",
            "/sys/fs/cgroup/cpu,cpuacct/a/b",
        ] {
            let group: CgroupPath = text.parse().unwrap();
            assert!(
                at("/a/b/c").is_within(&group) && !at("/a/bc").is_within(&group),
                "{text}"
            );
        }
        for text in ["", "/", "/sys/fs/cgroup", "/sys/fs/cgroup/memory", "/a/.."] {
            assert!(text.parse::<CgroupPath>().is_err(), "{text}");
        }
    }
}
