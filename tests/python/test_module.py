"""The Python module."""

import json

from conftest import ROOT

FAKES = f"PYTHONPATH=$PYTHONPATH:{ROOT}/tests/python/fakes"


def phases(summary):
    return {phase["name"]: phase for phase in summary["phases"]}


def test_it_records_the_calling_process_and_has_the_summary_after_an_exception(lab):
    summary = lab.python("""
import json, os, sys, gpu_record
try:
    with gpu_record.record("logs/{rank}.jsonl", interval=0.05, labels={"a": "b"}) as run:
        run.mark("measure", tokens=4000)
        gpu_record.mark(tokens=96, **{"result.loss": 0.25})
        raise KeyError
except KeyError:
    assert run.path.name == "0.jsonl" and "torch" not in sys.modules and "GPU_RECORD_MARKS" not in os.environ
    print(json.dumps(run.summary))
""")
    summary = json.loads(summary)
    assert summary["complete"] and summary["runs"][0]["labels"] == {"a": "b"}
    assert summary["host_metrics"]["command_processes"]["max"] == 1
    measure = phases(summary)["measure"]
    assert (measure["counts"], measure["results"]) == ({"tokens": 4096}, {"loss": 0.25})


def test_a_refusal_is_an_error_and_nothing_is_overwritten(lab):
    message = lab.python("""
import gpu_record
open("run.jsonl", "w").write("precious")
try:
    with gpu_record.record("run.jsonl"):
        print("ran")
except gpu_record.Error as error:
    print(error, open("run.jsonl").read())
""")
    assert "run.jsonl exists" in message and message.endswith("precious\n")


def test_marks_work_under_the_wrapper_with_torchs_peaks_and_do_nothing_outside(lab):
    source = """
import gpu_record, torch
gpu_record.mark("before-cuda")
gpu_record.mark("load")
torch.state.initialized, torch.state.peak = True, 100
gpu_record.mark("train")
torch.state.peak = 700
"""
    assert lab.python(source, FAKES) == ""
    lab.python(source, f"{FAKES} gpu-record -o run.jsonl --")
    results = {name: phase["results"] for name, phase in phases(lab.summary("run.jsonl")).items()}
    assert results["before-cuda"] == {}
    assert results["load"] == {"torch_peak_allocated_bytes": 100, "torch_peak_reserved_bytes": 200}
    assert results["train"]["torch_peak_allocated_bytes"] == 700


def test_a_phase_goes_back_to_the_one_before_and_any_name_is_a_phase(lab):
    source = """
import gpu_record, json
with gpu_record.record("run.jsonl", interval=0.05, force=True):
    with gpu_record.phase("warm up"):
        try:
            with gpu_record.phase("bs=32"):
                gpu_record.result(loss=float("nan"), p99_ms=12.5)
                raise KeyError
        except KeyError:
            gpu_record.mark(**{"input tokens": 5})
    gpu_record.mark(afterwards=1)
with gpu_record.phase("outside"):
    gpu_record.result(ignored=1)
print(json.dumps(gpu_record.summarize("run.jsonl")))
"""
    found = phases(json.loads(lab.python(source)))
    assert {name: (phase["counts"], phase["results"]) for name, phase in found.items()} == {
        "(unmarked)": ({"afterwards": 1}, {}),
        "warm_up": ({"input_tokens": 5}, {}),
        "bs_32": ({}, {"p99_ms": 12.5}),
    }


def test_a_check_that_does_not_pass_raises_and_leaves_the_summary(lab):
    printed = lab.python("""
import gpu_record
try:
    with gpu_record.record("run.jsonl", options=["--check", "--require", "p99_ms<10"]) as run:
        gpu_record.result(p99_ms=12.5)
except gpu_record.Error as error:
    print(error, run.summary["complete"])
try:
    gpu_record.summarize("-absent.jsonl")
except gpu_record.Error as error:
    print(error)
""")
    assert "p99_ms is 12.5" in printed and "True\n" in printed
    assert "-absent.jsonl" in printed and "No such file" in printed
