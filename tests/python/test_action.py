"""The GitHub Action: linted, and its steps run as a runner would run them."""

import re

import pytest
import yaml
from conftest import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def test_actionlint_accepts_its_steps_and_the_documented_use(lab):
    # actionlint reads workflows only, so the steps are given to it as a reusable one.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    documented = re.search(r"```yaml\n(- uses.*?)```", (ROOT / "docs/ci.md").read_text(), re.S)[1]
    steps = ACTION["runs"]["steps"] + [step | {"uses": "./"} for step in yaml.safe_load(documented)]
    workflow = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"j": {"runs-on": "ubuntu-latest", "steps": steps}},
    }
    lab.sh(f"git init -q; mkdir -p .github/workflows; cp {ROOT}/action.yml .")
    (lab.folder / ".github/workflows/use.yml").write_text(yaml.safe_dump(workflow))
    nightly = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/guides/nightly.md").read_text(), re.S)[1]
    (lab.folder / ".github/workflows/nightly.yml").write_text(nightly.replace("OWNER/gpu-record@main", "./"))
    lab.sh("actionlint")
    assert not any("${{" in step.get("run", "") for step in ACTION["runs"]["steps"])


def outputs(lab):
    return dict(line.split("=", 1) for line in (lab.folder / "outputs").read_text().splitlines())


def run_step(lab, name, inputs, status=0, leg=("", "")):
    (lab.folder / "outputs").touch()
    values = {f"inputs.{name}": spec.get("default") for name, spec in ACTION["inputs"].items()}
    values |= {f"inputs.{name}": value for name, value in inputs.items()}
    values["steps.prepare.outputs.folder"] = outputs(lab).get("folder")
    values["strategy.job-index"], values["strategy.job-total"] = leg
    step = next(step for step in ACTION["runs"]["steps"] if step.get("id") == name)
    variables = {name: values[expression[4:-3]] for name, expression in step.get("env", {}).items()}
    files = {
        "GITHUB_OUTPUT": "outputs",
        "GITHUB_STEP_SUMMARY": "page",
        "GITHUB_PATH": "path",
        "RUNNER_TEMP": ".",
    }
    variables |= {name: str(lab.folder / file) for name, file in files.items()}
    return lab.sh(step["run"], status, GITHUB_ACTION_PATH=str(ROOT), GITHUB_JOB="bench", **variables)


@pytest.mark.parametrize("command_status", [0, 7])
def test_it_publishes_whether_or_not_the_command_fails(lab, command_status):
    lab.simulate([{"utilization": 99, "reasons": 0x40}])
    inputs = {
        "run": f'echo "it\'s mine"\nsleep 0.3\nexit {command_status}',
        "interval": "20ms",
        "options": "--label a=$(touch${IFS}owned)\n--label b=*",
        "phase": "measure" if command_status else "",
        "check-options": "--require gpu_power_mw.max<1",
    }
    run_step(lab, "prepare", inputs)
    assert run_step(lab, "record", inputs, command_status) == "it's mine\n"
    assert run_step(lab, "publish", inputs).startswith(
        "::error title=gpu-record thermal::GPU 0 was slowed by heat"
    )
    assert "gpu_power_mw.max is 70000" in run_step(lab, "check", inputs | {"phase": ""}, 1)
    assert (lab.folder / "page").read_text().startswith("## ❌ Verdict: invalid")
    assert (lab.folder / "outputs").read_text().endswith("verdict=invalid\n")
    assert sorted(path.name for path in lab.folder.glob("gpu-record.*/*")) == [
        "report.html",
        "run.jsonl",
        "summary.json",
    ]
    assert not (lab.folder / "owned").exists()


def test_each_leg_and_each_use_has_a_name_for_its_artifact(lab):
    names = []
    for inputs, leg in [({}, ("0", "1")), ({}, ("0", "2")), ({}, ("1", "2")), ({"name": "mine"}, ("1", "2"))]:
        run_step(lab, "prepare", inputs, leg=leg)
        names.append(outputs(lab)["artifact"])
        assert re.fullmatch(names[-1] + r"-\w{6}", outputs(lab)["unique-artifact"])
    assert names == ["gpu-record", "gpu-record-bench-0", "gpu-record-bench-1", "mine"]


def test_it_retries_and_compares_the_last_attempt_with_a_baseline(lab):
    lab.simulate([{"utilization": 99, "power_w": 500, "reasons": 0x40}])
    cool = """echo '{"reasons": 0}' >> driver/scenario"""
    inputs = {
        "run": f"gpu-record mark measure result.p99_ms=20; sleep 0.4; {cool}",
        "interval": "20ms",
        "phase": "measure",
        "retry": "2",
        "baseline": "main",
        "compare-options": "--score p99_ms --fail-on regression",
    }
    for step in ("prepare", "record", "publish", "compare"):
        run_step(lab, step, inputs)
    assert (lab.folder / outputs(lab)["folder"] / "run.attempt-1.jsonl").exists()
    assert outputs(lab)["verdict"] != "invalid"
    assert "no baseline yet" in (lab.folder / "page").read_text()

    lab.sh(
        "gpu-record -i 20ms -o main/1.jsonl -- sh -c 'gpu-record mark measure result.p99_ms=10; sleep 0.4'"
    )
    run_step(lab, "compare", inputs, 1)
    assert "Conclusion: workload" in (lab.folder / "page").read_text()
