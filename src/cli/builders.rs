//! Fills the cache ahead of a run. NVRTC takes locks that keep threads from building side by
//! side, so many checks are built by a process each.

use std::cmp::Reverse;
use std::path::Path;
use std::process::{Command, Stdio};

use rayon::prelude::*;

use crate::device::nvrtc::Nvrtc;
use crate::device::{Device, Source};
use crate::elementwise::{self, Job};
use crate::error::{Result, usage};
use crate::findings::Findings;
use crate::request::{Check, Picks};
use crate::run::together::is_self_contained;
use crate::run::{self, resolve};

/// Takes an architecture, and a check as JSON.
pub const SUBCOMMAND: &str = "__build";

/// Any error is left for the check itself to raise.
pub fn prepare(checks: &[&Check], program: &Path) {
    let jobs = checks.iter().filter(|check| is_self_contained(check));
    let jobs: Vec<_> = jobs
        .filter_map(|&check| Some((check, Findings::start(check, &Picks::of(check), &()).ok()?.0)))
        .collect();
    let (on_gpu, on_cpu): (Vec<_>, Vec<_>) = jobs.iter().partition(|(_, device)| device.is_gpu());
    let is_cold = |(check, device): &&(&Check, Device)| {
        let cached =
            |source: &Source| Ok(Nvrtc::get()?.cached(source, &device.info().architecture)?.ptx);
        build_ahead(check, true, &cached).is_err()
    };
    let mut cold: Vec<_> = on_gpu.into_par_iter().filter(is_cold).collect();
    let here = if cold.len() == 1 { cold.pop() } else { None };
    on_cpu.into_par_iter().chain(here).for_each(|(check, device)| {
        drop(build_ahead(check, device.is_gpu(), &|source| device.precompile(source)));
    });
    // The longest builds start first, so that no core is left alone with one at the end.
    cold.sort_by_cached_key(|(check, _)| {
        let size =
            |job: Box<Job>| job.function().variants.len() * job.function().truth.nodes().len();
        Reverse(job_of(check).map_or(0, size))
    });
    let threads = rayon::current_num_threads().div_ceil(cold.len().max(1));
    cold.into_iter().par_bridge().for_each(|(check, device)| {
        let check = serde_json::to_string(check).unwrap_or_default();
        let mut builder = Command::new(program);
        builder.args([SUBCOMMAND, &device.info().architecture, &check]);
        builder.env("RAYON_NUM_THREADS", threads.to_string());
        drop(builder.stdin(Stdio::null()).stderr(Stdio::null()).status());
    });
}

pub fn serve(architecture: &str, check: &str) -> Result<u8> {
    let check = serde_json::from_str(check).map_err(|cause| usage!("{cause}"))?;
    build_ahead(&check, true, &|source| Ok(Nvrtc::get()?.compile(source, architecture)?.ptx))?;
    Ok(0)
}

fn job_of(check: &Check) -> Result<Box<Job>> {
    match resolve(check)? {
        run::Job::Elementwise(job) => Ok(job),
        _ => Err(usage!("only an elementwise check is built ahead")),
    }
}

fn build_ahead(
    check: &Check,
    on_gpu: bool,
    build: &(dyn Fn(&Source) -> Result<String> + Sync),
) -> Result<()> {
    elementwise::build_ahead(&*job_of(check)?, on_gpu, build)
}
