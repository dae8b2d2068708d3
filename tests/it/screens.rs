//! What nvidia-smi and amd-smi print for people. The values are made up.

use crate::columns::{highest, read};
use crate::lab::*;
use crate::logs::{assert_reads_as, summarise};

/// Of a recent driver: one working GPU, and one in MIG mode whose sensors fail.
pub fn screen(second: u32) -> String {
    format!(
        "Tue Mar  3 13:05:{second:02} 2026
+-----------------------------------------------------------------------------+
| NVIDIA-SMI 570.1          Driver Version: 570.1      CUDA Version: 12.8     |
|-------------------------------+----------------------+----------------------+
| GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |
| Fan  Temp  Perf  Pwr:Usage/Cap|         Memory-Usage | GPU-Util  Compute M. |
|                               |                      |               MIG M. |
|===============================+======================+======================|
|   0  Simulated A40       On   | 00000000:31:00.0 Off |                    0 |
|100%   6{}C    P0   200W / 300W |   1835MiB / 46068MiB |     97%   E. Process |
|                               |                      |                  N/A |
+-------------------------------+----------------------+----------------------+
|   1  Simulated H100     WDDM  | 00000000:32:00.0 N/A |                   On |
|ERR!   40C    P0   ERR! / N/A  |        Not Supported |     N/A      Default |
|                               |                      |              Enabled |
+-------------------------------+----------------------+----------------------+

+-----------------------------------------------------------------------------+
| MIG devices:                                                                |
|==================+======================+===========+=======================|
|  1    2   0   0  |     11MiB / 40448MiB | 60      0 |  3   0    3    0    3 |
|                  |      0MiB / 24739MiB |           |                       |
+------------------+----------------------+-----------+-----------------------+

+-----------------------------------------------------------------------------+
| Processes:                                                                  |
|  GPU   GI   CI        PID   Type   Process name                  GPU Memory |
|=============================================================================|
|    0   N/A  N/A      4242      C   ...env/bin/python3 --lr 1        1826MiB |
|    1    2    0         77    C+G   C:\\Program Files\\a b.exe             N/A |
+-----------------------------------------------------------------------------+
",
        second % 10
    )
}

/// Of one GPU, whose thermal counter runs while it is hot.
pub fn query(second: u32, is_hot: bool) -> String {
    let (flag, clock, held_us) = if is_hot {
        ("Active", 900, second * 1_000_000)
    } else {
        ("Not Active", 1980, 0)
    };
    format!(
        "
==============NVSMI LOG==============

Timestamp                                 : Tue Mar  3 13:05:{second:02} 2026
Driver Version                            : 570.1

Attached GPUs                             : 1
GPU 00000000:3B:00.0
    Product Name                          : Simulated H100
    Inforom BBX Object Flush
        Latest Timestamp                  : 2020/01/01 00:00:00.000
    GPU Recovery Action                   : None
    PCI
        GPU Link Info
            Link Width
                Max                       : 16x
                Current                   : 16x
    Performance State                     : P0
    Clocks Event Reasons
        Idle                              : Not Active
        SW Power Cap                      : Not Active
        HW Slowdown                       : Not Active
            HW Thermal Slowdown           : Not Active
            HW Power Brake Slowdown       : Not Active
        SW Thermal Slowdown               : {flag}
    Clocks Event Reasons Counters
        SW Thermal Slowdown               : {held_us} us
    FB Memory Usage
        Total                             : 81559 MiB
        Used                              : 2048 MiB
    BAR1 Memory Usage
        Used                              : 9999 MiB
    Utilization
        GPU                               : 99 %
        Memory                            : 11 %
    ECC Errors
        Volatile
            SRAM Correctable              : 0
            DRAM Correctable              : {second}
        Aggregate
            DRAM Correctable              : {second}00
    Temperature
        GPU Current Temp                  : 85 C
        GPU T.Limit Temp                  : 2 C
    GPU Power Readings
        Average Power Draw                : 600.00 W
        Instantaneous Power Draw          : 555.00 W
        Current Power Limit               : 700.00 W
    Module Power Readings
        Average Power Draw                : 999.00 W
    Clocks
        SM                                : {clock} MHz
    Applications Clocks
        Graphics                          : Requested functionality has been deprecated
    Max Clocks
        SM                                : 1980 MHz
    Processes
        Process ID                        : 4242
            Type                          : C
            Name                          : /usr/bin/python3
            Used GPU Memory               : 2000 MiB
"
    )
}

fn screens() -> String {
    (0..10).map(screen).collect()
}

fn queries(is_hot: bool) -> String {
    (0..10).map(|second| query(second, is_hot)).collect()
}

fn samples(text: &str) -> Vec<Value> {
    let lab = Lab::bare();
    lab.write("log", text);
    lab.run("export log --format jsonl -o run.jsonl").exits(0);
    lab.lines("sample")
}

#[test]
fn nvidia_smis_screen_is_read_with_its_times_and_processes() {
    let summary = read(&screens(), "");
    assert_has(
        &summary,
        json!({"duration_s": 9, "energy_j": 1800, "skipped_lines": 0}),
    );
    assert!(
        summary["unknown_reasons"]
            .to_string()
            .contains("log nvidia-smi -q"),
        "{summary:#}"
    );

    let samples = samples(&screen(3));
    assert_has(
        &samples[0],
        json!({"unix": 1_772_543_103.0, "gpu_temperature_c": 63, "gpu_fan_pct": 100, "gpu_utilization_pct": 97,
            "gpu_power_limit_mw": 300_000, "gpu_memory_used_bytes": 1835 << 20}),
    );
    assert_has(
        &samples[0]["gpu_processes"][0],
        json!({"pid": 4242, "name": "python3", "owner": "unknown", "memory_bytes": 1826 << 20}),
    );
    assert_has(
        &samples[1],
        json!({"gpu_index": 1, "gpu_temperature_c": 40, "gpu_power_mw": null, "gpu_utilization_pct": null}),
    );
    assert_has(
        &samples[1]["gpu_processes"][0],
        json!({"pid": 77, "name": "a b.exe", "memory_bytes": null}),
    );
    assert_has(
        &samples[1]["gpu_mig"][0],
        json!({"memory_used_bytes": 11 << 20}),
    );
}

#[test]
fn an_old_drivers_screen_is_read_too() {
    let old = "| NVIDIA-SMI 340.1      Driver Version: 340.1          |
|   0  Simulated K40       Off  | 0000:03:00.0     Off |                    0 |
| N/A   32C   P12    59W / 235W |     55MiB / 11519MiB |      3%      Default |
+-------------------------------+----------------------+----------------------+
| Compute processes:                                               GPU Memory |
|=============================================================================|
|    0      1234  ./train                                               50MiB |
+-----------------------------------------------------------------------------+";
    let sample = &samples(old)[0];
    assert_has(
        sample,
        json!({"unix": null, "gpu_pstate": 12, "gpu_power_mw": 59_000}),
    );
    assert_has(
        &sample["gpu_processes"][0],
        json!({"pid": 1234, "name": "train"}),
    );
}

#[test]
fn nvidia_smis_query_is_read_with_its_reasons_and_counters() {
    let summary = read(&queries(false), "");
    assert_has(
        &summary,
        json!({"verdict": "clean", "duration_s": 9, "energy_j": 5400}),
    );
    assert_eq!(
        highest(&summary, "gpu_memory_used_bytes"),
        Some(2048.0 * 1048576.0)
    );
    assert_eq!(
        summary["gpus"][0]["metrics"]["gpu_ecc_corrected_errors"]["total"],
        9.0
    );

    let hot = read(&queries(true), "");
    assert_eq!(findings(&hot)[0], "thermal:invalid@0");
    assert_eq!(hot["gpus"][0]["throttled_s"]["thermal"], 9.0);

    let second_gpu = |text: String| {
        let lines = text[text.find("GPU 0000").unwrap()..]
            .replace("3B:", "3C:")
            .replace("600.00", "100.00");
        text + &lines
    };
    let two: String = (0..10)
        .map(|second| second_gpu(query(second, false)))
        .collect();
    assert_has(
        &read(&two, "")["gpus"][1],
        json!({"gpu_index": 1, "energy_j": 900}),
    );

    let old = queries(false)
        .replace("Clocks Event Reasons\n", "Clocks Throttle Reasons\n")
        .replace("GPU Power Readings", "Power Readings")
        .replace("Average Power Draw", "Power Draw");
    assert_reads_as(&queries(false), old, "");
}

#[test]
fn pasting_and_other_output_in_the_loop_change_nothing() {
    for log in [screens(), queries(false)] {
        for variant in [
            log.replace('\n', "\r\n"),
            log.replace('\n', "\n\n"),
            format!("$ nvidia-smi -l 1\n```\n{log}```"),
            format!("{log}epoch 1, loss 0.5\n").replace("\nTue", "\nepoch 1, loss 0.5\nTue"),
            String::from_iter(log.lines().map(|line| format!("\t{}\n", line.trim()))),
            String::from_iter(log.lines().map(|line| format!("node1: {line}\n"))),
        ] {
            assert_reads_as(&log, variant, "");
        }
        let of_hosts = |line| format!("a: {line}\nb: {line}\n");
        summarise(String::from_iter(log.lines().map(of_hosts)), "")
            .exits(2)
            .says("prefixes `a:` and `b:`");
    }
}

#[test]
fn a_lost_gpu_is_found_and_a_cut_invents_no_value() {
    let lost = "Unable to determine the device handle for GPU 0000:31:00.0: GPU is lost.\n";
    for log in [screens(), queries(false)] {
        assert_eq!(read(&(log.clone() + lost), "")["verdict"], "invalid");
    }
    let reset = queries(false) + &query(10, false).replace(": None", ": Reset");
    assert_eq!(findings(&read(&reset, ""))[0], "gpu-error:invalid@0");

    for (log, last, watts) in [
        (screen(0), "200W", 200.0),
        (query(0, false), "600.00", 600.0),
    ] {
        let at = log.find(last).unwrap();
        for length in at..at + 9 {
            let lowest = &read(&format!("{log}{}", &log[..length]), "")["gpus"][0]["metrics"]["gpu_power_mw"]
                ["min"];
            assert_eq!(*lowest, watts * 1e3);
        }
    }
}

#[test]
fn of_a_screen_and_a_table_in_one_file_the_one_with_more_readings_is_read() {
    let table = "index, power.draw [W]\n0, 50 W\n0, 50 W\n0, 50 W\n";
    assert_eq!(
        highest(&read(&(screen(0) + table), ""), "gpu_power_mw"),
        Some(50_000.0)
    );
    assert_eq!(read(&(screens() + table), "")["energy_j"], 1800.0);
}

#[test]
fn amd_smi_monitor_is_read_as_a_screen_and_as_csv() {
    let rows = |row: &dyn Fn(u32) -> String| String::from_iter((0..6).map(|it| row(it) + "\n"));
    let screen = " TIMESTAMP  GPU  XCP  POWER   GPU_T   GFX_CLK   GFX%   MEM%      VRAM_USAGE\n"
        .to_owned()
        + &rows(&|it| {
            format!(
                "179000000{it}    7    0  990 W   55 °C  1505 MHz   99 %   40 %    2.9/ 15.9 GB\n\
                 179000000{it}    7    1    N/A     N/A  1505 MHz   10 %    N/A    2.9/192.0 GB"
            )
        });
    let csv = "timestamp,gpu,power_usage,hotspot_temperature,gfx_clk,gfx,mem\n".to_owned()
        + &rows(&|it| format!("179000000{it},7,990,55,1505,99,40"));
    for log in [screen, csv] {
        let summary = read(&log, "");
        assert_has(
            &summary["gpus"][0],
            json!({"gpu_index": 7, "samples": 6, "energy_j": 4950}),
        );
        assert_eq!(highest(&summary, "gpu_memory_utilization_pct"), Some(40.0));
        assert_eq!(highest(&summary, "gpu_temperature_c"), Some(55.0));
    }
}

#[test]
fn advice_fits_the_tool() {
    for (header, row, advice) in [
        ("#Entity GPUTL", "GPU 0 99", "field 112 to dcgmi dmon"),
        ("# gpu sm", "0 99", "dmon cannot show them all"),
        ("gpu,gfx_activity", "0,99", "amd-smi's violations"),
        ("GPU  GFX%", "0  99 %", "amd-smi's violations"),
        ("gpu,util_pct", "0,99", "as `throttle_reasons`"),
    ] {
        let ran = summarise(format!("{header}\n{}", format!("{row}\n").repeat(9)), "").says(advice);
        assert!(!ran.out.contains("--query-gpu"), "{header}");
    }
}
