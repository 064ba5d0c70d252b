//! Exact answers to array operations.
//!
//! Sums of floats and of their products are exact on the device. Everything else is estimated
//! there with a bound, and MPFR computes the outputs that the bound leaves in doubt.

mod estimate;
mod kind;
mod oracle;
mod screen;
mod sums;

pub use estimate::{Ball, Estimate};
pub use kind::Kind;
pub(crate) use sums::Destination;
pub use sums::Sums;

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use self::oracle::Oracle;
use self::screen::{Reading, Screen};
use super::catalog::{Geometry, Operation};
use super::inputs::{Contents, Data, Inspector, Problem, Terms};
use super::variants::{Lines, Walk, over_threads};
use crate::device::{Buffer, Device, Kernel, Scratch, Source};
use crate::error::{Result, cannot_run};
use crate::format::Format;
use crate::tensor::{Element, Tensor};

/// The size of `Target` in `kernels/array/truth/settle.cuh`.
const TARGET_BYTES: usize = 88;
const DEFAULT_BUDGET: u64 = 1 << 21;
/// MPFR takes at most this many terms for each output in its budget.
const TERMS_PER_OUTPUT: u64 = 8;
/// The screen is checked on up to this many outputs, and this many terms in all.
const SAMPLES: u64 = 8;
const SAMPLED_TERMS: u64 = 1 << 14;
/// On uniform data and files, a bounded screen is checked on one output even if it is this long.
const LONGEST_SAMPLE: u64 = 1 << 18;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Settle {
    estimates: u64,
    targets: u64,
    count: u64,
    doubts: u64,
    room: u64,
    exact: u64,
}

/// The compiled truth of one operation in one format.
pub struct Truth {
    device: Device,
    screen: Screen,
    settle: Kernel,
    settle_flushed: Kernel,
    /// How many outputs are held at a time.
    pub window: u64,
    /// How many outputs of a window MPFR may decide.
    pub budget: u64,
}

/// The truth for one set of inputs, a window of outputs at a time.
pub struct Reference<'a> {
    truth: &'a Truth,
    problem: &'a Problem,
    inspector: &'a Inspector,
    reading: Reading,
    /// The same with subnormal inputs and terms flushed, if there may be any.
    flushed: Option<Reading>,
    estimates: Buffer,
    targets: Buffer,
    held: Option<Range<u64>>,
    /// The end of the last window that was computed for the first time.
    reached: u64,
    pub scored_by_mpfr: u64,
}

impl Truth {
    pub fn sources(operation: &Operation, format: Format) -> Vec<Source> {
        [Screen::sources(operation, format), vec![Self::settling(format)]].concat()
    }

    fn settling(format: Format) -> Source {
        Source::default().define("FORMAT", format).include("array/truth/settle.cuh")
    }

    pub fn new(device: &Device, operation: &Operation, format: Format) -> Result<Truth> {
        let (screen, program) = rayon::join(
            || Screen::new(device, operation, format),
            || device.compile_once(&Self::settling(format)),
        );
        let program = program?;
        Ok(Truth {
            device: device.clone(),
            screen: screen?,
            settle: program.kernel("settle")?,
            settle_flushed: program.kernel("settle_flushed")?,
            window: Self::default_window(device),
            budget: DEFAULT_BUDGET,
        })
    }

    fn default_window(device: &Device) -> u64 {
        if device.is_gpu() { 1 << 24 } else { 1 << 22 }
    }

    /// The device memory that a problem's reference takes.
    pub fn bytes_for(device: &Device, problem: &Problem) -> u64 {
        let held = problem.outputs().min(Self::default_window(device));
        let lines = problem.elements() / problem.length()
            * u64::from(problem.geometry() == Geometry::WithinLines);
        held * TARGET_BYTES as u64 + (held + 2 * lines) * size_of::<Estimate>() as u64
    }

    /// `contents` are those of each distinct input.
    pub fn reference<'a>(
        &'a self,
        problem: &'a Problem,
        (inputs, output): (&[Tensor], &Tensor),
        contents: &[Contents],
        inspector: &'a Inspector,
    ) -> Result<Reference<'a>> {
        let lines =
            Lines::of(problem.geometry(), problem.axis.map(|axis| axis as i32), inputs, output)?;
        let step = Walk::of(&inputs[usize::from(problem.geometry() == Geometry::Update)], None)?;
        let reading = |flush| Reading {
            lines: Lines { flush, ..lines },
            step,
            power: problem.power.unwrap_or(2.0),
            accumulators: Scratch::default(),
            common: Scratch::default(),
        };
        let held = problem.outputs().min(self.window) as usize;
        // The squares within a norm underflow long before they are subnormal, which is no flush.
        let has_products = matches!(problem.operation.terms, Terms::Products | Terms::Squares);
        let has_small_terms = has_products || problem.geometry() == Geometry::Distances;
        let may_flush = |(input, contents): (&Tensor, &Contents)| {
            let count = if has_small_terms { contents.small } else { contents.subnormals };
            input.element != Element::Index && count > 0
        };
        let may_flush = inputs.iter().zip(contents).any(may_flush);
        Ok(Reference {
            truth: self,
            problem,
            inspector,
            reading: reading(0),
            flushed: may_flush.then(|| reading(1 + u64::from(has_products))),
            estimates: self.device.allocate(held * size_of::<Estimate>())?,
            targets: self.device.allocate(held * TARGET_BYTES)?,
            held: None,
            reached: 0,
            scored_by_mpfr: 0,
        })
    }
}

impl Reference<'_> {
    /// Calls `visit` with each window of outputs and its targets. A sole window is computed once.
    pub fn for_windows(
        &mut self,
        mut visit: impl FnMut(Range<u64>, &Buffer) -> Result<()>,
    ) -> Result<()> {
        let (outputs, size) = (self.problem.outputs(), self.truth.window);
        for first in (0..outputs).step_by(size as usize) {
            let window = first..outputs.min(first + size);
            if self.held.take() != Some(window.clone()) {
                self.compute(window.clone())?;
            }
            self.held = Some(window.clone());
            visit(window, &self.targets)?;
        }
        Ok(())
    }

    /// How far flushed partial sums may move a sum whose terms cancel. Each loses less than the
    /// smallest normal number, with either sign.
    pub fn flushed_partial_sums(&self) -> f64 {
        let sums = if self.problem.operation.truth.is_exact() { self.problem.length() } else { 0 };
        (sums as f64).sqrt() * self.problem.format.min_normal()
    }

    fn oracle(&self) -> Oracle<'_> {
        Oracle {
            kind: self.problem.operation.truth,
            reading: &self.reading,
            inspector: self.inspector,
        }
    }

    fn estimate_at(&self, index: u64) -> Buffer {
        self.estimates.slice(index as usize * size_of::<Estimate>(), size_of::<Estimate>())
    }

    fn compute(&mut self, window: Range<u64>) -> Result<()> {
        let Truth { device, screen, settle, settle_flushed, .. } = self.truth;
        let count = window.end - window.start;
        screen.estimate(&self.reading, window.clone(), self.estimates.address())?;
        let is_new = window.end > self.reached;
        let checked = if is_new { self.check_screen(&window)? } else { 0 };
        let room = count.min(self.truth.budget);
        let doubts = device.allocate(8 * (room as usize + 1))?;
        let parameters = Settle {
            estimates: self.estimates.address(),
            targets: self.targets.address(),
            count,
            doubts: doubts.address(),
            room,
            exact: self.problem.operation.truth.is_exact().into(),
        };
        let settle_all = || {
            doubts.slice(0, 8).fill(0)?;
            settle.launch(over_threads(device, count), &parameters)?;
            Ok(doubts.slice(0, 8).read::<u64>()?[0]) as Result<u64>
        };
        let (doubted, mut decided) = (settle_all()?, 0);
        // Which doubts found room depends on the schedule, so an overfull list is left undecided.
        if (1..=room).contains(&doubted) {
            decided = self.decide(window.start, doubts.slice(8, 8 * doubted as usize).read()?)?;
            settle_all()?;
        }
        if let Some(flushed) = &self.flushed {
            screen.estimate(flushed, window.clone(), self.estimates.address())?;
            settle_flushed.launch(over_threads(device, count), &parameters)?;
        }
        if is_new {
            self.scored_by_mpfr += checked + decided;
            self.reached = window.end;
        }
        Ok(())
    }

    /// Replaces these estimates by MPFR's values, as far as the budget goes, and counts them.
    fn decide(&self, first: u64, indices: Vec<u64>) -> Result<u64> {
        let oracle = self.oracle();
        let mut outputs: Vec<_> = indices.iter().map(|index| first + index).collect();
        outputs.sort_by_key(|&output| (oracle.group_of(output), output));
        let groups = outputs.chunk_by(|&a, &b| oracle.group_of(a) == oracle.group_of(b));
        let affordable = self.truth.budget.saturating_mul(TERMS_PER_OUTPUT) / oracle.cost();
        let groups: Vec<_> = groups.take(affordable as usize).collect();
        let values = oracle.values(&groups)?;
        for (output, value) in outputs.iter().zip(&values) {
            self.estimate_at(output - first).write(&[Ball::of(value)])?;
        }
        Ok(values.len() as u64)
    }

    /// Has MPFR compute a random sample of the window, and counts it.
    fn check_screen(&self, window: &Range<u64>) -> Result<u64> {
        let oracle = self.oracle();
        let leads = matches!(self.problem.data, None | Some(Data::Uniform));
        let least =
            leads && !self.problem.operation.truth.is_exact() && oracle.cost() <= LONGEST_SAMPLE;
        let count = (SAMPLED_TERMS / oracle.cost())
            .clamp(least.into(), if self.problem.is_edge { 1 } else { SAMPLES })
            .min(window.end - window.start);
        let mut random = ChaCha8Rng::seed_from_u64(self.problem.seed ^ window.start);
        let sample: Vec<_> = (0..count).map(|_| random.random_range(window.clone())).collect();
        for (output, value) in sample.iter().zip(oracle.rough_values(&sample)?) {
            let estimate = self.estimate_at(output - window.start).read::<Estimate>()?[0];
            if !estimate.holds(&value) {
                return Err(cannot_run!(
                    "the device's reference gives {:.20e} for output {output} of {}, but MPFR \
                     gives {value:.20e}, so this run is void",
                    estimate.value.centre(),
                    self.problem.case()
                ));
            }
        }
        Ok(count)
    }
}
