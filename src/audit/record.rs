//! Many results on the same inputs, compared with a first one without leaving the device.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::memory::{Outputs, forms};
use super::tools::{Extent, Tools};
use crate::error::Result;
use crate::findings::audit::{Case, Difference, Seen};
use crate::subject::{POISONS, Subject};
use crate::tensor::guard::Placing;
use crate::tensor::{Form, Tensor};

/// Runs that are queued before the host waits for their digests.
const BURST: u32 = 30;

/// How often to run: `least` times, and on towards `most` until `time_limit` has passed.
#[derive(Clone, Copy)]
pub struct Effort {
    pub least: u32,
    pub most: u32,
    pub time_limit: Duration,
}

impl Effort {
    pub fn exactly(runs: u32) -> Effort {
        Effort { least: runs, most: runs, time_limit: Duration::ZERO }
    }

    /// An equal share for each of several arrangements.
    pub fn shared_by(self, arrangements: u32) -> Effort {
        let [least, most] = [self.least, self.most].map(|runs| runs.div_ceil(arrangements));
        Effort { least, most, time_limit: self.time_limit / arrangements }
    }
}

pub struct Record<'a> {
    tools: &'a Tools,
    /// The lowest and highest value that each element of each output has had.
    pub ranges: Vec<[Tensor; 2]>,
    /// The digest of the first result, and those of all results that differ from it.
    first: u64,
    pub others: BTreeSet<u64>,
    matched_first: bool,
    pub runs: u32,
}

impl<'a> Record<'a> {
    pub fn new(tools: &'a Tools, first: &[Tensor]) -> Result<Record<'a>> {
        let range = |tensor| {
            Ok([tools.copy(tensor, Placing::ALIGNED)?, tools.copy(tensor, Placing::ALIGNED)?])
        };
        let ranges = first.iter().map(range).collect::<Result<_>>()?;
        Ok(Record {
            tools,
            ranges,
            first: tools.digest(first)?,
            others: BTreeSet::new(),
            matched_first: false,
            runs: 0,
        })
    }

    pub fn forms(&self) -> Vec<Form> {
        forms(&self.ranges.iter().map(|[low, _]| low.clone()).collect::<Vec<_>>())
    }

    /// Adds the results that `produce` leaves in `results`, when it is given each run's number.
    fn collect(
        &mut self,
        runs: u32,
        results: &[Tensor],
        produce: impl Fn(u32) -> Result<()>,
    ) -> Result<()> {
        let digests = self.tools.device.upload(&vec![0u64; runs as usize])?;
        for run in 0..runs {
            produce(self.runs + run)?;
            self.tools.fold(results, &self.ranges, &digests.slice(8 * run as usize, 8))?;
        }
        let digests = digests.read::<u64>()?;
        self.matched_first |= digests.contains(&self.first);
        self.others.extend(digests.into_iter().filter(|&it| it != self.first));
        self.runs += runs;
        Ok(())
    }

    pub fn add(&mut self, results: &[Tensor]) -> Result<()> {
        self.collect(1, results, |_| Ok(()))
    }

    /// Compares the results of a call that was made for another purpose, and counts as no run.
    pub fn compare(&mut self, results: &[Tensor]) -> Result<()> {
        self.add(results).map(|()| self.runs -= 1)
    }

    /// Runs a subject into outputs that start `shift` elements past an aligned address. They hold
    /// each poison in turn, so one that is left unwritten cannot pass for one that repeats.
    pub fn run(
        &mut self,
        subject: &dyn Subject,
        (inputs, shift): (&[Tensor], usize),
        effort: Effort,
    ) -> Result<()> {
        let outputs = Outputs::new(&self.tools.device, &self.forms(), shift)?;
        let (start, mut done) = (Instant::now(), 0);
        while done < effort.least || (done < effort.most && start.elapsed() < effort.time_limit) {
            let burst = (done + 2).min(BURST).min(effort.most - done);
            self.collect(burst, &outputs.tensors, |run| {
                outputs.poison(POISONS[(run as usize + 1) % 2])?;
                subject.run(inputs, &outputs.tensors)
            })?;
            done += burst;
        }
        outputs.require_intact_guards()
    }

    /// Whether the runs differ among themselves, and not only from the first result.
    pub fn is_unsteady(&self) -> bool {
        self.others.len() + usize::from(self.matched_first) > 1
    }

    /// The number of distinct results with the first, and no more than the number of runs.
    pub fn distinct_among(runs: u32, others: &BTreeSet<u64>) -> u32 {
        (1 + others.len() as u32).min(runs.max(2))
    }

    pub fn extents(&self) -> Result<Vec<Extent>> {
        self.ranges.iter().map(|[low, high]| self.tools.measure(low, high)).collect()
    }

    /// `tolerances` holds how far another order of additions may move each output, if that is
    /// known.
    pub fn seen(&self, case: &Case, tolerances: &[f64], how: &str) -> Result<Seen> {
        let extents = if self.others.is_empty() { Vec::new() } else { self.extents()? };
        let steps = extents.iter().map(|extent| extent.steps).max();
        let fits = |(extent, &tolerance): (&Extent, &f64)| extent.distance <= tolerance;
        let difference = |output: usize| Difference {
            ulp: steps.filter(|&steps| steps != u64::MAX),
            elements: extents.iter().map(|extent| extent.differing).sum(),
            output,
            index: extents[output].first,
            fits_rounding: (!tolerances.is_empty())
                .then(|| extents.iter().zip(tolerances).all(fits)),
            how: how.to_owned(),
        };
        Ok(Seen {
            case: case.clone(),
            runs: self.runs,
            distinct: Self::distinct_among(self.runs, &self.others),
            difference: extents.iter().position(|extent| extent.differing > 0).map(difference),
        })
    }
}
