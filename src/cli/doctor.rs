//! `mathcheck doctor`: what was found, what is missing, and how to get it.

use std::path::PathBuf;

use super::output::print;
use crate::array::variants::libraries;
use crate::device::host_compiler::HostCompiler;
use crate::device::nvrtc::Nvrtc;
use crate::device::{Device, DeviceChoice, cache, toolkit};
use crate::error::{Result, cannot_run};
use crate::report::text::paragraph;

pub fn run() -> Result<u8> {
    let gpu = Device::open(DeviceChoice::Cuda(0)).map(|device| {
        let info = device.info();
        format!("{} ({}), {}", info.name, info.architecture, info.driver)
    });
    let host =
        HostCompiler::get().map(|found| format!("{}, {}", found.version(), found.path.display()));
    let nvrtc = Nvrtc::get().map(|found| format!("{}, {}", found.version(), found.path.display()));
    let conclusion = match (&gpu, &host) {
        (Ok(_), _) => "Checks will run on the GPU.",
        (_, Ok(_)) => "Checks will run on the CPU; a limit, gate or audit needs --device cpu.",
        _ => "Neither device is usable; only --recorded results can be scored.",
    };
    let usable = gpu.is_ok() || host.is_ok();
    let file = |pattern: &str| toolkit::find(pattern).next();
    let library = |pattern: &str| toolkit::find_library(pattern).into_iter().next();
    let mut parts = vec![
        ("GPU", "--device cuda", gpu),
        ("NVRTC", "every GPU kernel", nvrtc),
        (
            "CUDA headers",
            "f16, bf16 and fp8",
            or_run(file("include/cuda_fp16.h"), "pip install nvidia-cuda-runtime nvidia-cuda-crt"),
        ),
        ("C++ compiler", "--device cpu", host),
        ("OpenCL", "--opencl", or_run(library("libOpenCL.so.1"), "apt install ocl-icd-libopencl1")),
        ("Python", "--py", or_run(which::which("python3").ok(), "apt install python3")),
        ("Code cache", "fast starts", cache::folder().map(|folder| folder.display().to_string())),
    ];
    let libraries = libraries::survey(&[]).into_iter();
    parts.splice(4..4, libraries.map(|(name, found)| (name, "array variants", found)));
    let line = |(name, purpose, outcome): &(&str, &str, Result<String>)| match outcome {
        Ok(found) => paragraph(&format!("found    {name:14}"), found),
        Err(cause) => paragraph(&format!("missing  {name:14}"), &format!("for {purpose}: {cause}")),
    };
    print(&format!("{}\n{conclusion}\n", parts.iter().map(line).collect::<String>()))?;
    Ok(if usable { 0 } else { 3 })
}

fn or_run(found: Option<PathBuf>, remedy: &str) -> Result<String> {
    found
        .map(|path| path.components().collect::<PathBuf>().display().to_string())
        .ok_or_else(|| cannot_run!("run `{remedy}`"))
}
