//! The host: CPU, memory, pressure stalls, our cgroup and the job's processes.

mod cgroup;
mod containers;
mod cpu;
mod identity;
mod job;
mod membership;
mod memory;
mod metric_file;
mod owner;
mod pressure;
mod process;
mod tree;
mod units;

use std::path::PathBuf;

use self::cgroup::{Cgroup, Cgroups};
pub(crate) use self::containers::Containers;
use self::cpu::Cpu;
pub(crate) use self::identity::name;
pub(crate) use self::job::JobProcesses;
pub(crate) use self::membership::CgroupPath;
use self::membership::Membership;
use self::memory::Memory;
pub(crate) use self::owner::Owners;
use self::pressure::Pressure;
pub(crate) use self::process::is_running;
use self::tree::Tree;
use super::options::Options;
use super::sweep::Sweep;
use crate::format::{Group, Groups, HostInfo, Readings};

pub(crate) struct Host {
    groups: Groups,
    cpu: Cpu,
    memory: Memory,
    pressure: Pressure,
    sysfs: PathBuf,
    cgroups: Cgroups,
    pub(crate) containers: Containers,
    /// `None` if there is no job, or its group is switched off.
    tree: Option<Tree>,
}

impl Host {
    pub(crate) fn open(options: &Options, job: &JobProcesses) -> Host {
        let mut tree = None;
        if options.groups.has(Group::Command) {
            tree = Tree::of(job);
        }
        Host {
            groups: options.groups,
            cpu: Cpu::open(&options.procfs),
            memory: Memory::open(&options.procfs),
            pressure: Pressure::open(&options.procfs),
            sysfs: options.sysfs.clone(),
            cgroups: Cgroups::new(Cgroup::find(
                &Membership::of(&options.procfs, "self"),
                &options.sysfs,
            )),
            containers: Containers::new(options, job),
            tree,
        }
    }

    pub(crate) fn describe(&mut self, options: &Options) -> HostInfo {
        HostInfo {
            cgroup_cpu_limit_cores: self.cgroups.own.cpu_limit_cores,
            cgroup_memory_limit_bytes: self.cgroups.own.memory_limit_bytes,
            ..identity::describe(&options.procfs, &mut self.memory)
        }
    }

    /// Counters are the kernel's own, from any origin.
    pub(crate) fn read(&mut self, sweep: &mut Sweep) -> Readings {
        let mut readings = Readings::default();
        self.cpu.read(&mut readings);
        self.memory.read(&mut readings);
        self.containers.catch_up();
        for membership in self.containers.cgroups_to_read.drain(..) {
            self.cgroups.add(Cgroup::find(&membership, &self.sysfs));
        }
        sweep.charge(Group::Core);
        if self.groups.has(Group::Pressure) {
            self.pressure.read(sweep, &mut readings);
            self.cgroups.read(&mut readings);
            sweep.charge(Group::Pressure);
        }
        if let Some(tree) = &mut self.tree {
            tree.read(sweep, &mut readings);
            for client in tree.container_clients() {
                self.containers.meet_client(client);
            }
            sweep.charge(Group::Command);
        }
        readings
    }
}
