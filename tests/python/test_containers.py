"""Real Podman containers, on a root folder of BusyBox. Skipped where this machine cannot run one."""

import json
import subprocess
import tempfile

import pytest

SETTINGS = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
netns = "none"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
"""


@pytest.fixture
def short_folder():
    """Podman's own clean-up refuses a `runroot` of over 50 characters."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        yield folder


@pytest.fixture
def box(lab, short_folder):
    """A container with a tenth of a core, whose first process is on the simulated GPU."""
    storage = f'[storage]\ndriver = "vfs"\ngraphroot = "{lab.folder}/store"\nrunroot = "{short_folder}"\n'
    for variable, text in [("CONTAINERS_CONF", SETTINGS), ("CONTAINERS_STORAGE_CONF", storage)]:
        (lab.folder / variable).write_text(text)
        lab.env[variable] = str(lab.folder / variable)
    lab.sh("mkdir -p root/bin; cp /bin/busybox root/bin; ln -s busybox root/bin/sh")
    start = f"podman run -d --name box --cpus 0.1 --rootfs {lab.folder}/root /bin/busybox sleep 120"
    started = subprocess.run(start.split(), env=lab.env, capture_output=True, text=True)
    if started.returncode != 0:
        pytest.skip(f"Podman cannot run a container here: {started.stderr}")
    pid = int(lab.sh("podman inspect --format '{{.State.Pid}}' box"))
    with (lab.folder / "driver/scenario").open("a") as scenario:
        print(
            json.dumps({"processes": [{"pid": pid, "memory_mib": 30_000, "utilization": 90}]}), file=scenario
        )
    yield
    lab.sh("podman rm --force --time 0 box")


def last_owner(lab):
    lists = [line["gpu_processes"] for line in lab.lines("run.jsonl") if line.get("gpu_processes")]
    return lists[-1][0]["owner"]


def test_a_container_is_ours_if_it_is_entered_or_named(lab, box):
    record = "gpu-record -qfo run.jsonl -i 100ms"
    lab.sh(f"{record} -- sleep 0.3")
    assert last_owner(lab) == "foreign"

    # In a file, or it would find its own words in the `run` line.
    (lab.folder / "until-owned").write_text('until grep -q "owner.:.own" run.jsonl; do sleep 0.1; done')
    until_owned = "timeout 60 sh until-owned"
    lab.sh(f"{record} --own-container box -- {until_owned}")
    assert last_owner(lab) == "own"

    spin = "until [ -e /seen ]; do :; done"
    (lab.folder / "job").write_text(
        f"podman exec box sh -c '{spin}' & {until_owned}; sleep 1; touch root/seen; wait"
    )
    lab.sh(f"{record} -- sh job")
    assert last_owner(lab) == "own"
    assert lab.summary("run.jsonl")["host_metrics"]["cgroup_cpu_throttle_ms"]["total"] > 100


def test_an_abort_lets_podman_remove_its_container(lab, box):
    run = f"podman run --rm --name doomed --rootfs {lab.folder}/root /bin/busybox sleep 120"
    wait = "until podman exec doomed /bin/busybox true; do sleep 0.1; done"
    (lab.folder / "job").write_text(f"{run} & {wait}; echo '{{\"xid\": 79}}' >> driver/scenario; wait")
    record = "gpu-record -qo run.jsonl -i 100ms --abort-on gpu-error --threshold abort.grace_s=0.5"
    lab.sh(f"{record} -- sh job", status=75)
    assert "doomed" not in lab.sh("podman ps --all")
