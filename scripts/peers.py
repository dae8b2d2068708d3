"""What people use instead of gpu-record, for scripts/benchmark: `peers.py NAME ARGUMENT...`.

Each imports only what it needs, since its start counts towards its cost.
"""

import json
import sys
import time

COLUMNS = [
    "gpu_temperature_c",
    "gpu_power_mw",
    "gpu_clock_sm_mhz",
    "gpu_utilization_pct",
    "gpu_memory_used_bytes",
    "gpu_throttle_reasons",
]


def pynvml_loop(ticks: str, path: str) -> None:
    """The usual script: nine readings."""
    import psutil
    import pynvml as nvml

    nvml.nvmlInit()
    gpus = [nvml.nvmlDeviceGetHandleByIndex(index) for index in range(nvml.nvmlDeviceGetCount())]
    with open(path, "w") as log:
        for tick in range(int(ticks)):
            time.sleep(1 if tick else 0)
            host = {
                "unix": time.time(),
                "host_available_bytes": psutil.virtual_memory().available,
                "host_cpu_utilization_pct": psutil.cpu_percent(),
            }
            for gpu in gpus:
                row = {
                    "gpu_temperature_c": nvml.nvmlDeviceGetTemperature(gpu, nvml.NVML_TEMPERATURE_GPU),
                    "gpu_power_mw": nvml.nvmlDeviceGetPowerUsage(gpu),
                    "gpu_clock_sm_mhz": nvml.nvmlDeviceGetClockInfo(gpu, nvml.NVML_CLOCK_SM),
                    "gpu_clock_memory_mhz": nvml.nvmlDeviceGetClockInfo(gpu, nvml.NVML_CLOCK_MEM),
                    "gpu_throttle_reasons": nvml.nvmlDeviceGetCurrentClocksEventReasons(gpu),
                    "gpu_utilization_pct": nvml.nvmlDeviceGetUtilizationRates(gpu).gpu,
                    "gpu_memory_used_bytes": nvml.nvmlDeviceGetMemoryInfo(gpu).used,
                }
                log.write(json.dumps(host | row) + "\n")
            log.flush()


def nvitop_collector(ticks: str, path: str) -> None:
    import nvitop

    collector = nvitop.ResourceMetricCollector(nvitop.Device.all(), interval=1.0)
    with open(path, "w") as log, collector(tag="run"):
        time.sleep(int(ticks) - 1)
        log.write(json.dumps(collector.collect()) + "\n")


def duckdb_summary(path: str, groups: str = "gpu_index") -> None:
    """Seven columns, which it is told the types of."""
    import duckdb

    types = ", ".join(f"{column}: 'BIGINT'" for column in ["gpu_index", *COLUMNS])
    figures = ", ".join(f"min({column}), avg({column}), max({column})" for column in COLUMNS)
    source = f"read_json(?, format = 'newline_delimited', columns = {{{types}}})"
    print(duckdb.execute(f"SELECT {groups}, {figures} FROM {source} GROUP BY ALL", [path]).fetchall())


def duckdb_by_file(pattern: str) -> None:
    duckdb_summary(pattern, "filename, gpu_index")


def pandas_summary(path: str) -> None:
    import pandas

    chunks = pandas.read_json(path, lines=True, chunksize=50_000)
    table = pandas.concat(chunk[["gpu_index", *COLUMNS]] for chunk in chunks)
    print(table.groupby("gpu_index").agg(["min", "mean", "max"]))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
