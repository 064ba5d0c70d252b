//! Runs checks as the command line would.

use std::path::PathBuf;

use mathcheck::device::{Device, DeviceChoice};
use mathcheck::findings::Results;
use mathcheck::findings::array::Row;
use mathcheck::{Check, Findings};

/// Defines a module that runs `$test` on the CPU and, when asked, on a GPU.
macro_rules! on_each_device {
    ($($test:ident),*) => {$(
        mod $test {
            #[test]
            fn on_the_cpu() {
                super::$test("cpu");
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn on_a_gpu() {
                super::$test("cuda");
            }
        }
    )*};
}
pub(crate) use on_each_device;

/// `line` is split as a shell would split it.
pub fn try_run(line: &str) -> mathcheck::Result<Findings> {
    line.parse::<Check>()?.run(&())
}

#[track_caller]
pub fn run(line: &str) -> Findings {
    try_run(line).unwrap_or_else(|cause| panic!("{line}: {cause}"))
}

/// The rows of a check in which no subject failed.
#[track_caller]
pub fn rows(line: &str) -> Vec<Row> {
    match run(line) {
        Findings { results: Results::Array(array), failed, .. } if failed.is_empty() => array.rows,
        findings => panic!("{line}: {:?}", findings.failed),
    }
}

/// All that the report says of a check, in words.
pub fn words(findings: &Findings) -> String {
    let sentences = findings.view().unwrap().sentences(findings);
    sentences.into_iter().map(|sentence| sentence.text + "\n").collect()
}

pub fn open(device: &str) -> Device {
    Device::open(device.parse::<DeviceChoice>().unwrap()).unwrap()
}

/// Where `scripts/setup test` puts a CCCL that has every determinism level.
pub fn newer_cccl() -> PathBuf {
    let usual = || dirs::data_dir().unwrap().join("mathcheck/cuda-cccl");
    std::env::var_os("MATHCHECK_TEST_CCCL").map_or_else(usual, PathBuf::from)
}
