//! What cannot be read is refused, with its cause and the right kind of error.

use std::io::{self, Cursor, Read};

use gpu_record::{ErrorKind, Reader};

use crate::lab::*;
use crate::logs::{clean, summarise};
use crate::story::*;

#[test]
fn what_is_no_log_or_is_past_a_limit_is_refused_by_name() {
    let header = Story::healthy(1, 1).text();
    let many_gpus: String = (0..5000).map(|gpu| format!("{gpu}, 1\n")).collect();
    for (bytes, reason) in [
        (Vec::new(), "the file is empty"),
        (
            b"Dear diary,\nnothing today.\n".to_vec(),
            "it is no recording",
        ),
        ((0..=255).cycle().take(5000).collect(), "it is no recording"),
        (
            b"{\"level\": \"info\"}\n".to_vec(),
            "it is JSON, but no recording",
        ),
        (gzip(vec![b'\n'; 3_000_000]), "it is no recording"),
        (
            gzip((header.clone() + &"x".repeat(5 << 20)).as_bytes()),
            "a line is over 4 MiB long",
        ),
        (
            (header + "{\"type\":\"mark\",\"x\":" + &"[".repeat(10_000) + "\n").into_bytes(),
            "a line nests over 64 deep",
        ),
        (
            "power.draw,".repeat(20_000).into_bytes(),
            "it is no log: its first line is over 64 KiB long",
        ),
        (
            format!("power.draw{}x\n", ",".repeat(20_000)).into_bytes(),
            "a line has over 16384 columns",
        ),
        (
            format!("gpu_index, power.draw [W]\n{many_gpus}").into_bytes(),
            "the job has over 4096 GPUs",
        ),
    ] {
        summarise(bytes, "")
            .exits(2)
            .says(&format!("log: {reason}"));
    }
}

/// A disk that fails with this kind of error.
struct FailingDisk(io::ErrorKind);

impl Read for FailingDisk {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(self.0, "the disk fails"))
    }
}

#[track_caller]
fn first_error(bytes: impl Read + Send + 'static) -> gpu_record::Error {
    match Reader::new("log", bytes) {
        Ok(mut reader) => reader.find_map(Result::err).expect("it was read whole"),
        Err(error) => error,
    }
}

#[test]
fn a_failing_disk_is_an_io_error_wherever_it_strikes() {
    // Long enough to be parsed on several threads.
    let recording = Story::healthy(4, 600).text().into_bytes();
    let packed = [
        gzip(&recording),
        zstd::encode_all(&recording[..], 1).unwrap(),
    ];
    let table = clean().repeat(200).into_bytes();
    for bytes in packed.iter().chain([&recording, &table]) {
        for length in [0, 2, 100, bytes.len() - 100] {
            // The kind with which flate2 reports damage.
            let failure = FailingDisk(io::ErrorKind::InvalidInput);
            let error = first_error(Cursor::new(bytes[..length].to_vec()).chain(failure));
            assert_eq!(error.to_string(), "log: cannot be read: the disk fails");
            assert_eq!(error.kind(), ErrorKind::Io);
        }
    }
}

#[test]
fn damaged_or_foreign_content_is_invalid_data() {
    let recording = Story::healthy(4, 100).text();
    let mut wrong_checksum = gzip(recording.as_bytes());
    let checksum_at = wrong_checksum.len() - 8;
    wrong_checksum[checksum_at] ^= 1;
    let mut bad_second_frame = zstd::encode_all(recording.as_bytes(), 1).unwrap();
    bad_second_frame.extend(b"no frame of zstd");
    for bytes in [
        wrong_checksum,
        bad_second_frame,
        Vec::new(),
        "Dear diary\n".into(),
        recording.replace("\"format\":1", "\"format\":2").into(),
        (recording + &"x".repeat(5 << 20)).into(),
        "timestamp,power.draw\n03/04/2026 10:00:00,1\n".into(),
        "index,power.draw\n0,much\n0,more\n".into(),
    ] {
        let error = first_error(Cursor::new(bytes));
        assert_eq!(error.kind(), ErrorKind::InvalidData, "{error}");
    }
}
