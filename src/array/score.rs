//! Scores outputs on the device, with `kernels/array/score.cuh`.

use bytemuck::{Pod, Zeroable};

use super::readings::{Readings, raise_peaks};
use super::truth::Reference;
use super::variants::over_threads;
use crate::device::{Buffer, Device, Kernel, Launch, Source};
use crate::error::Result;
use crate::findings::array::{Faults, Output, Peak, Score};
use crate::format::{Format, Value};
use crate::tensor::Tensor;

const MOST_BLOCKS: u32 = 512;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Mark {
    size: f64,
    index: u64,
    got: f64,
    want: f64,
    condition: f64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Class {
    count: u64,
    first: Mark,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Errors {
    peaks: [Mark; 3],
    ratio: f64,
    steps: u64,
    misrounded: u64,
    total_steps: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Tally {
    flushed: Class,
    wrong_nan: Class,
    wrong_inf: Class,
    early_inf: Class,
    measured: Errors,
    sign_of_flushing: f64,
    undecided: u64,
    result_bits: u32,
    wanted_bits: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Parameters {
    targets: u64,
    results: u64,
    first: u64,
    count: u64,
    tallies: u64,
    flushes: u64,
    partial_sums: f64,
}

pub struct Scorer {
    score: Kernel,
    merge: Kernel,
    tallies: Buffer,
}

impl Scorer {
    pub fn source(format: Format) -> Source {
        Source::default().define("FORMAT", format).include("array/score.cuh")
    }

    pub fn new(device: &Device, format: Format) -> Result<Scorer> {
        let program = device.compile_once(&Self::source(format))?;
        Ok(Scorer {
            score: program.kernel("score")?,
            merge: program.kernel("merge_tallies")?,
            tallies: device.allocate(MOST_BLOCKS as usize * size_of::<Tally>())?,
        })
    }

    pub fn score(&self, reference: &mut Reference, output: &Tensor) -> Result<Readings> {
        self.score_at(reference, output.buffer.address(), output.count())
    }

    /// What correct rounding of all `outputs` scores.
    pub fn score_correct(&self, reference: &mut Reference, outputs: u64) -> Result<Score> {
        Ok(self.score_at(reference, 0, outputs)?.plain)
    }

    fn score_at(&self, reference: &mut Reference, results: u64, outputs: u64) -> Result<Readings> {
        let tallies = self.tallies(reference, results, false)?;
        let mut plain = summed(&tallies, outputs);
        let flushing = match std::mem::take(&mut plain.flushed).count {
            0 => plain.clone(),
            _ => summed(&self.tallies(reference, results, true)?, outputs),
        };
        let signs = tallies.iter().map(|tally| tally.sign_of_flushing);
        Ok(Readings { plain, flushing, sign_of_flushing: signs.fold(0.0, f64::max) })
    }

    fn tallies(
        &self,
        reference: &mut Reference,
        results: u64,
        flushes: bool,
    ) -> Result<Vec<Tally>> {
        let (mut tallies, partial_sums) = (Vec::new(), reference.flushed_partial_sums());
        reference.for_windows(|window, targets| {
            let (first, count) = (window.start, window.end - window.start);
            let parameters = Parameters {
                targets: targets.address(),
                results,
                first,
                count,
                tallies: self.tallies.address(),
                flushes: flushes.into(),
                partial_sums,
            };
            let blocks = over_threads(targets.device(), count).blocks[0].min(MOST_BLOCKS);
            self.score.launch(Launch::new(blocks, Launch::THREADS), &parameters)?;
            if blocks > 1 {
                let parameters = Parameters { count: blocks.into(), ..parameters };
                self.merge.launch(Launch::new(1, Launch::THREADS), &parameters)?;
            }
            tallies.extend(self.tallies.slice(0, size_of::<Tally>()).read::<Tally>()?);
            Ok(())
        })?;
        Ok(tallies)
    }
}

fn summed(tallies: &[Tally], outputs: u64) -> Score {
    let mut score = Score::default();
    for tally in tallies {
        tally.flushed.add_to(&mut score.flushed);
        tally.wrong_nan.add_to(&mut score.wrong_nan);
        tally.wrong_inf.add_to(&mut score.wrong_inf);
        tally.early_inf.add_to(&mut score.early_inf);
        tally.measured.add_to(&mut score);
        score.undecided += tally.undecided;
        score.result_bits = score.result_bits.max(tally.result_bits);
        score.wanted_bits = score.wanted_bits.max(tally.wanted_bits);
    }
    Score { scored: outputs - score.undecided, ..score }
}

impl Mark {
    fn peak(self) -> Option<Peak> {
        let (got, want, condition) = (Value(self.got), Value(self.want), self.condition);
        let output = Output { index: self.index, got, want, condition: condition.min(f64::MAX) };
        (self.size >= 0.0).then_some(Peak { error: self.size.min(f64::MAX), output })
    }
}

impl Class {
    fn add_to(self, faults: &mut Faults) {
        faults.count += self.count;
        let firsts = [faults.first, self.first.peak().map(|peak| peak.output)];
        faults.first = firsts.into_iter().flatten().min_by_key(|output| output.index);
    }
}

impl Errors {
    fn add_to(self, score: &mut Score) {
        raise_peaks(score, self.peaks.map(Mark::peak));
        score.error_ratio = score.error_ratio.max(self.ratio.min(f64::MAX));
        score.max_steps = score.max_steps.max(self.steps);
        score.misrounded += self.misrounded;
        score.total_steps = score.total_steps.saturating_add(self.total_steps);
    }
}
