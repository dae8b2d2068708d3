//! The environment variables that a `run` line holds.

use std::collections::BTreeMap;

/// The innermost launcher comes first: torchrun and mpirun are often started under Slurm.
pub(crate) const RANK: &[&str] = &[
    "RANK",
    "OMPI_COMM_WORLD_RANK",
    "PMIX_RANK",
    "PMI_RANK",
    "SLURM_PROCID",
];
pub(crate) const JOB: &[&str] = &[
    "SLURM_JOB_ID",
    "TORCHELASTIC_RUN_ID",
    "PMIX_NAMESPACE",
    "GITHUB_RUN_ID",
    "CI_JOB_ID",
    "BUILDKITE_JOB_ID",
];
/// Each rises when its scheduler runs a job again under the same id. The outermost comes first.
pub(crate) const RESTARTS: [&str; 2] = ["GITHUB_RUN_ATTEMPT", "SLURM_RESTART_COUNT"];
const OTHERS: &[&str] = &[
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "NVIDIA_VISIBLE_DEVICES",
    "SLURM_STEP_ID",
    "SLURM_ARRAY_TASK_ID",
    "SLURM_LOCALID",
    "SLURM_NTASKS",
    "SLURM_NNODES",
    "OMPI_COMM_WORLD_SIZE",
    "OMPI_COMM_WORLD_LOCAL_RANK",
    "LOCAL_RANK",
    "WORLD_SIZE",
    "GITHUB_REPOSITORY",
    "GITHUB_JOB",
    "CI_PIPELINE_ID",
    "BUILD_NUMBER",
];

const COMMIT: &[&str] = &[
    "GITHUB_SHA",
    "CI_COMMIT_SHA",
    "BUILDKITE_COMMIT",
    "GIT_COMMIT",
];

/// A label wins, since a job can check out another commit than the one that started it.
pub(crate) fn commit<'a>(
    labels: &'a BTreeMap<String, String>,
    env: &'a BTreeMap<String, String>,
) -> Option<&'a String> {
    let of_ci = COMMIT.iter().filter_map(|&name| env.get(name));
    labels
        .get("commit")
        .into_iter()
        .chain(of_ci)
        .find(|commit| !commit.is_empty())
}

/// A recording holds no others.
pub(crate) fn all() -> Vec<&'static str> {
    [RANK, JOB, &RESTARTS, COMMIT, OTHERS].concat()
}
