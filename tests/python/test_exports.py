"""Other programs read what we write, and we read what they have rewritten."""

import json
import re
import xml.etree.ElementTree as xml

import duckdb
import pages
import pandas
import pytest
from conftest import ROOT

RECORDING = ROOT / "tests/fixtures/format-1/everything.jsonl"


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_pandas_and_duckdb_read_every_value_back(lab, ending):
    lab.sh(f"gpu-record export {RECORDING} -o out.{ending}")
    path, lines = lab.folder / f"out.{ending}", lab.lines(RECORDING)
    samples = [line for line in lines if line["type"] == "sample"]
    for table in [getattr(pandas, f"read_{ending}")(path), duckdb.sql(f"FROM '{path}'").df()]:
        assert set(table.run_id) == {lines[0]["run_id"]} and set(table.host) == {"simulated"}
        for sample, row in zip(samples, table.to_dict("records"), strict=True):
            numbers = {
                key: value for key, value in sample.items() if key in row and isinstance(value, int | float)
            }
            assert {key: row[key] for key in numbers} == pytest.approx(numbers, rel=1e-15)
            assert all(
                pandas.isna(value) for key, value in row.items() if key in sample and sample[key] is None
            )


def test_parquet_is_typed_compressed_and_spans_row_groups(lab):
    rows = "".join(f"{1_790_000_000 + second}, 0, 100, 0x8000000000000004\n" for second in range(70_000))
    (lab.folder / "log").write_text("timestamp, index, power.draw [W], clocks_event_reasons.active\n" + rows)
    lab.sh("gpu-record export log -o out.parquet")
    path = lab.folder / "out.parquet"
    figures = "count(*), sum(gpu_power_mw), max(gpu_throttle_reasons), typeof(max(gpu_power_mw))"
    query = f"SELECT {figures} FROM '{path}'"
    assert duckdb.sql(query).fetchall() == [(70_000, 7_000_000_000, 4 - 2**63, "BIGINT")]
    assert duckdb.sql(f"SELECT DISTINCT compression FROM parquet_metadata('{path}')").fetchall() == [
        ("ZSTD",)
    ]


def test_a_recording_survives_jq_and_pandas(lab):
    lab.sh(f"cp {RECORDING} original; jq . original > pretty")
    lab.sh("jq -cS . original > sorted; jq -s . original > array")
    table = pandas.read_json(RECORDING, lines=True, precise_float=True)
    table.to_json(lab.folder / "lines", orient="records", lines=True)
    table.to_json(lab.folder / "records", orient="records")
    expected = lab.sh("gpu-record summary - < original")
    for name in ["pretty", "sorted", "array", "lines", "records"]:
        assert lab.sh(f"gpu-record summary - < {name}") == expected, name


def test_junit_is_well_formed(lab):
    cases = xml.fromstring(
        lab.sh(f"gpu-record check {RECORDING} --require 'gpu_power_mw.max<1' --junit -", status=1)
    )
    assert {"thermal", "gpu_power_mw.max<1"} <= {
        case.get("name") for case in cases.findall(".//testcase[failure]")
    }


def documented(language, word):
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / "docs/exports.md").read_text(), re.M | re.S)
    return next(block for block in blocks if word in block)


def test_spark_reads_a_fleets_labels_driver_and_mask(lab):
    lab.sh("gpu-record export samples/clean.jsonl samples/overheating.jsonl --merge -o fleet.parquet")
    hot = [line for line in lab.lines("samples/overheating.jsonl") if line.get("gpu_throttle_reasons") == 32]
    local = "SPARK_LOCAL_IP=127.0.0.1 PYSPARK_SUBMIT_ARGS='--conf spark.ui.enabled=false pyspark-shell'"
    table = lab.python(documented("py", "pyspark"), local).replace(" ", "")
    assert f"|simulated|3|580.95.05|simulated|{len(hot)}|" in table


def test_parquet_has_the_commit_and_all_64_bits_of_a_mask(lab):
    run = {"type": "run", "format": 1, "labels": {"commit": "abc", "model": "m"}}
    pages.write(lab, "log", [run, pages.sample(0, gpu_throttle_reasons=2**63 + 4)])
    lab.sh("gpu-record export log -o out.parquet")
    columns = "commit, labels->>'model', typeof(gpu_throttle_reasons), gpu_throttle_reasons"
    rows = duckdb.sql(f"SELECT {columns} FROM '{lab.folder}/out.parquet'").fetchall()
    assert rows == [("abc", "m", "BIGINT", 4 - 2**63)]


def test_the_recipes_for_trackers_give_the_summarys_number(lab):
    lab.sh(documented("sh", "bencher.json"))
    rate = lab.summary("samples/clean.jsonl")["phases"][-1]["counts_per_s"]["tokens"]
    bencher, action = (json.loads(lab.sh(f"cat {name}.json")) for name in ["bencher", "bigger-is-better"])
    assert bencher["benchmark/measure"]["tokens_per_s"] == {"value": rate}
    assert action == [{"name": "measure tokens_per_s", "unit": "tokens_per_s", "value": rate}]
