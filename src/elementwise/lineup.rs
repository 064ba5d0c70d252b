//! Decides which rows a check has, and builds them.

use std::sync::Arc;

use rayon::prelude::*;

use super::Job;
use super::bench::{Candidate, Producer};
use super::score::Terms;
use super::screen::MOST_ROWS;
use crate::catalog::{Place, Variant};
use crate::device::{Device, Mode};
use crate::error::{Result, cannot_run, usage};
use crate::findings::{Absent, Bound, Label};
use crate::format::Column;
use crate::request::Vendor;
use crate::subject::{Subject, built_in};

/// The built-in rows of a check on one kind of device.
pub struct Lineup<'a> {
    job: &'a Job,
    on_gpu: bool,
    pub built_in: Vec<(&'a Variant, Mode)>,
    pub unavailable: Vec<Absent>,
}

impl<'a> Lineup<'a> {
    /// `--variant` may also name one of the `recorded` columns.
    pub fn new(job: &'a Job, on_gpu: bool, recorded: &[&str]) -> Result<Lineup<'a>> {
        let (function, picks) = (job.function(), &job.picks);
        let fits =
            |variant: &&Variant| variant.place != if on_gpu { Place::Cpu } else { Place::Gpu };
        let mut names = recorded.to_vec();
        for variant in
            function.variants.iter().filter(|variant| fits(variant) || !on_gpu || picks.are_named())
        {
            if !names.contains(&variant.name.as_str()) {
                names.push(&variant.name);
            }
        }
        let mut lineup = Lineup { job, on_gpu, built_in: Vec::new(), unavailable: Vec::new() };
        for (position, mode) in
            picks.rows(&names)?.into_iter().filter(|&(position, _)| position >= recorded.len())
        {
            let variant = names[position].to_owned();
            let reason = if on_gpu {
                "it stands in on the CPU alone: use --device cpu"
            } else {
                "it needs an NVIDIA GPU"
            };
            match function.variants.iter().filter(fits).find(|known| known.name == variant) {
                Some(variant) => lineup.built_in.push((variant, mode)),
                None if picks.are_named() => {
                    return Err(cannot_run!("{variant} cannot run here: {reason}"));
                }
                None if mode == Mode::Default => {
                    lineup.unavailable.push(Absent { variant, reason: reason.into() })
                }
                None => {}
            }
        }
        Ok(lineup)
    }

    /// CUDA's bounds stand beside its own functions unasked; others are held to one on request.
    pub fn bound(&self, variant: Option<&Variant>, mode: Mode) -> Option<Bound> {
        let unasked = (self.on_gpu && variant.is_some()).then_some(Vendor::Cuda);
        let vendor = self.job.documented.or(unasked)?;
        // OpenCL's relaxed table is for code that is written for it, as well as built for it.
        let is_relaxed = vendor == Vendor::Opencl
            && self.job.picks.modes.contains(&Mode::FastMath)
            && variant.is_none();
        let mode = if is_relaxed { Mode::FastMath } else { mode };
        let usual = || self.job.function().bound(vendor, None, Mode::Default);
        self.job
            .function()
            .bound(vendor, variant, mode)
            .or_else(|| variant.is_none().then(usual)?)
    }

    pub fn build(
        &self,
        device: &Device,
        recorded: Vec<(String, Column)>,
    ) -> Result<Vec<Candidate>> {
        let enter = |subject: Arc<dyn Subject>, variant| {
            let label = subject.label().clone();
            Candidate {
                terms: Terms { bound: self.bound(variant, label.mode), flushes: false },
                label,
                producer: Producer::Subject(subject),
                failure: None,
            }
        };
        let compile = |&(variant, mode): &(&'a Variant, Mode)| {
            let expression = built_in::compile(device, self.job.function(), variant, mode)?;
            Ok(enter(Arc::new(expression), Some(variant)))
        };
        let mut rows = self.built_in.par_iter().map(compile).collect::<Result<Vec<_>>>()?;
        let users = self.job.user_code.build(&self.job.function().computation(), device)?;
        rows.extend(users.into_iter().map(|subject| enter(subject.into(), None)));
        for (name, column) in self.job.picks.columns(recorded, |(name, _)| name) {
            rows.push(Candidate {
                label: Label::recorded(&name),
                producer: Producer::Recorded(column.into()),
                terms: Terms { bound: self.bound(None, Mode::Default), flushes: false },
                failure: None,
            });
        }
        if rows.len() > MOST_ROWS {
            return Err(usage!(
                "a check may have at most {MOST_ROWS} rows, and this has {}; pick some with --variant",
                rows.len()
            ));
        }
        Ok(rows)
    }
}
