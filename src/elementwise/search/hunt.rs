//! The rounds of one row's search: propose, scan, score with MPFR, and learn.

use std::collections::HashSet;

use rayon::prelude::*;

use super::leads::Lead;
use super::scanner::Scanner;
use super::scout::Scout;
use super::stretch::{Find, LARGEST_MISS, Stretch};
use crate::catalog::Function;
use crate::device::Device;
use crate::elementwise::score::{Score, Target, Terms};
use crate::error::Result;
use crate::findings::{Metric, Tally};
use crate::format::from_high_word;
use crate::inputs::Ranges;
use crate::subject::Subject;

pub struct Hunt<'a> {
    pub function: &'a Function,
    pub ranges: &'a Ranges,
    pub terms: Terms,
    pub tally: &'a mut Tally,
    /// The inputs whose faults have been counted, since a search can come back to one.
    pub faults: HashSet<[u64; 3]>,
    pub stretches: u64,
    pub refuted: u64,
}

impl Hunt<'_> {
    pub fn run(
        &mut self,
        device: &Device,
        subject: &dyn Subject,
        starts: &[[f64; 3]],
        seed: u64,
        progress: &dyn Fn(u64) -> f64,
    ) -> Result<()> {
        let (function, ranges) = (self.function, self.ranges);
        let scanner = Scanner::new(function, device, subject)?;
        let mut scout = Scout::new(function, ranges, starts, scanner.longest, seed);
        let screened = function.screen().is_some();
        let prepare = |scout: &mut Scout, done: f64| -> Vec<Stretch> {
            let sites: Vec<_> = (0..scanner.round).map(|_| scout.propose(done.min(1.0))).collect();
            let stretch = |site| {
                if screened {
                    Stretch::around(function, ranges, site, scanner.longest)
                } else {
                    Stretch::fitted(function, ranges, site)
                }
            };
            sites.par_iter().map(stretch).collect()
        };
        // The host scores one round and prepares another while the device scans a third.
        let (mut next, mut scanned) = (prepare(&mut scout, 0.0), (Vec::new(), Vec::new()));
        let mut launched = 0;
        while !next.is_empty() {
            scanner.start(&mut next)?;
            launched += next.iter().map(|stretch| u64::from(stretch.length)).sum::<u64>();
            scout.learn(&self.score(&scanned.0, &scanned.1));
            let done = progress(launched);
            let running = std::mem::replace(
                &mut next,
                if done < 1.0 { prepare(&mut scout, done) } else { Vec::new() },
            );
            scanned = (running, scanner.finds()?);
        }
        self.score(&scanned.0, &scanned.1);
        Ok(())
    }

    fn score(&mut self, stretches: &[Stretch], finds: &[Find]) -> Vec<Lead> {
        let (function, flushes) = (self.function, self.terms.flushes);
        let inputs: Vec<_> = stretches
            .iter()
            .zip(finds)
            .map(|(stretch, find)| stretch.input(function, find.step))
            .collect();
        let scored = inputs.par_iter().zip(finds).map(|(input, find)| {
            let target = Target::new(function, input)?;
            Some((target.score(function.output.decode(find.got), flushes)?, target))
        });
        let mut leads = Vec::new();
        for ((scored, stretch), find) in
            scored.collect::<Vec<_>>().into_iter().zip(stretches).zip(finds)
        {
            let Some((score, target)) = scored else {
                self.tally.inputs += 1;
                self.tally.undecided += 1;
                continue;
            };
            self.note(&target, &score);
            self.stretches += 1;
            let error = score
                .size
                .filter(|_| score.fault.is_none())
                .map(|size| size.errors[Metric::Ulp as usize]);
            let claimed = from_high_word(find.top);
            let comparable =
                stretch.length > 1 && score.got.is_finite() && claimed.is_finite() && claimed > 0.0;
            if comparable
                && error.is_some_and(|error| {
                    (error - claimed).abs() > 200.0 * LARGEST_MISS + 1e-5 * error
                })
            {
                // Its other inputs were not truly tried, so they are not counted.
                self.refuted += 1;
                continue;
            }
            // A nominee with no size may have hidden anything else in its stretch.
            let judged = if claimed.is_finite() { stretch.length.into() } else { 1 };
            self.tally.inputs += judged;
            self.tally.searched += judged;
            let input =
                [0, 1, 2].map(|argument| target.input.get(argument).copied().unwrap_or(0.0));
            leads.extend(error.map(|error| Lead {
                error,
                input,
                length: stretch.length,
                advance: 0,
            }));
        }
        leads
    }

    /// Keeps what is worst about a score. Only faults are counted: the nominees are no fair sample.
    pub fn note(&mut self, target: &Target, score: &Score) {
        let case = target.case(score);
        let is_new = (score.fault.is_some() || self.terms.is_breached(target, score))
            && self.faults.len() < 1 << 20
            && self.faults.insert(case.key());
        self.tally.note(target, score, &case, &self.terms, is_new);
    }
}
