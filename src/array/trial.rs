//! Runs subjects on one problem: repeats, times, guards and scores them.

use std::time::{Duration, Instant};

use super::candidate::Candidate;
use super::inputs::{Contents, Operands, Problem};
use super::truth::Reference;
use super::{Bench, Readings};
use crate::error::{Error, Result, cannot_run};
use crate::findings::array::{Cost, Row, Yardstick};
use crate::findings::{Repeat, Timing};
use crate::subject::POISONS;
use crate::tensor::guard::Guarded;
use crate::words::counted;

/// How often a row runs: `least` times, and on towards `most` for as long as `patience` lasts.
#[derive(Clone, Copy)]
pub struct Effort {
    least: u32,
    most: u32,
    patience: Duration,
}

/// Where a problem stands among those of its shape.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Leading,
    Following,
    /// Its time is of no interest.
    Aside,
}

impl Effort {
    /// The first data on each shape is the one that the table times, so it gets more runs. Two
    /// runs are needed to see an output unwritten or varying; only a slow built-in variant that
    /// no limit is judging may make do with one.
    pub fn new(runs: Option<u64>, place: Place, is_on_trial: bool) -> Effort {
        let (least, most, milliseconds) = match (runs, place) {
            (Some(runs), _) => (runs as u32, runs as u32, 0),
            (None, Place::Leading) => (2, 20, 100),
            (None, Place::Following) => (1 + u32::from(is_on_trial), 5, 10),
            (None, Place::Aside) => (1 + u32::from(is_on_trial), 2, 10),
        };
        Effort { least, most, patience: Duration::from_millis(milliseconds) }
    }
}

/// Why a subject has no row.
pub enum Failure {
    /// It ran to the end, but wrote too much or too little.
    Misbehaved(String),
    /// It wrote to its inputs, which must now be made again.
    SpoiledInputs,
    Stopped(Error),
}

/// The memory that the problems of one shape share, so that new values come at old addresses.
pub struct Stage {
    pub operands: Operands,
    /// Runs take turns between these, each with its own poison.
    outputs: [Guarded; 2],
}

impl Stage {
    pub fn new(bench: &Bench, problem: &Problem, operands: Operands) -> Result<Stage> {
        let output = || Guarded::allocate(&bench.device, &problem.output_form(), 0);
        Ok(Stage { operands, outputs: [output()?, output()?] })
    }
}

pub struct Trial<'a> {
    bench: &'a Bench,
    problem: &'a Problem,
    pub stage: Stage,
    untouched: Vec<Contents>,
    pub reference: Reference<'a>,
}

#[derive(Default)]
struct Runs {
    digests: Vec<u64>,
    readings: Option<Readings>,
    milliseconds: Vec<f64>,
    host_microseconds: Vec<f64>,
}

impl<'a> Trial<'a> {
    pub fn new(bench: &'a Bench, problem: &'a Problem, stage: Stage) -> Result<Trial<'a>> {
        let untouched = contents(bench, &stage.operands)?;
        let tensors = (&stage.operands.tensors[..], &stage.outputs[0].tensor);
        let reference = bench.truth.reference(problem, tensors, &untouched, &bench.inspector)?;
        let mut trial = Trial { bench, problem, stage, untouched, reference };
        // The truth comes from the inputs as they are before any subject has seen them.
        if problem.outputs() <= bench.truth.window {
            trial.reference.for_windows(|_, _| Ok(()))?;
        }
        Ok(trial)
    }

    /// A row with its plain score, and both its readings. The outer error is the judge's own.
    pub fn row(
        &mut self,
        candidate: &Candidate,
        effort: Effort,
    ) -> Result<std::result::Result<(Row, Readings), Failure>> {
        let is_recorded = matches!(candidate, Candidate::Recorded(_));
        let effort = if is_recorded { Effort::new(Some(1), Place::Aside, false) } else { effort };
        let (mut runs, mut count, mut start) = (Runs::default(), 0, Instant::now());
        while count < effort.least || (count < effort.most && start.elapsed() < effort.patience) {
            if let Some(failure) = self.run(candidate, count, &mut runs)? {
                return Ok(Err(failure));
            }
            count += 1;
            let is_quick = runs.milliseconds[0] < effort.patience.as_secs_f64() * 1e3;
            if count == 1 && (effort.least > 1 || is_quick) {
                // Loading code and scoring are done once, and say nothing of how long runs take.
                start = Instant::now();
            }
        }
        if let Some(failure) = self.misbehaviour(count)? {
            return Ok(Err(failure));
        }
        // The first call also loads code and allocates.
        let settled = |samples: &[f64]| Timing::of(samples[usize::from(count > 1)..].to_vec());
        let cost = Cost {
            ms: settled(&runs.milliseconds),
            host_us: candidate.built_in().map(|_| settled(&runs.host_microseconds).median),
            bytes: self.problem.input_bytes() + self.problem.output_bytes(),
            extra_bytes: candidate.built_in().and_then(|subject| subject.usage().extra_bytes),
        };
        let repeat = Repeat { runs: count, distinct: runs.digests.len() as u32 };
        let readings = runs.readings.ok_or_else(|| cannot_run!("nothing was scored"))?;
        let row = Row {
            label: candidate.subject().label().clone(),
            case: self.problem.case(),
            score: readings.plain.clone(),
            digest: format!("{:016x}", runs.digests[0]),
            repeat: (!is_recorded).then_some(repeat),
            cost: (!is_recorded && !self.problem.is_edge).then_some(cost),
            is_edge: self.problem.is_edge,
        };
        Ok(Ok((row, readings)))
    }

    /// Every result that differs from those before it is scored, so a rare fault is not lost.
    fn run(
        &mut self,
        candidate: &Candidate,
        turn: u32,
        runs: &mut Runs,
    ) -> Result<Option<Failure>> {
        let (bench, side) = (self.bench, turn as usize % 2);
        let output = self.stage.outputs[side].tensor.clone();
        output.buffer.fill(POISONS[side])?;
        if !self.problem.is_edge {
            bench.evict_cache()?;
        }
        let timed =
            candidate.subject().time(&self.stage.operands.tensors, std::slice::from_ref(&output));
        match timed {
            Ok(seconds) => runs.milliseconds.push(1e3 * seconds),
            Err(cause) => return Ok(Some(Failure::Stopped(cause))),
        }
        let usage = candidate.built_in().map(|subject| 1e6 * subject.usage().host_seconds);
        runs.host_microseconds.extend(usage);
        let digest = bench.inspector.contents(&output.buffer)?.digest;
        if !runs.digests.contains(&digest) {
            runs.digests.push(digest);
            let score = match bench.scorer.score(&mut self.reference, &output) {
                Err(_) if self.inputs_changed()? => return Ok(Some(Failure::SpoiledInputs)),
                score => score?,
            };
            match &mut runs.readings {
                Some(worst) => worst.worsen(score),
                None => runs.readings = Some(score),
            }
        }
        Ok(None)
    }

    pub fn yardstick(&mut self) -> Result<Yardstick> {
        let (scorer, output) = (&self.bench.scorer, &self.stage.outputs[0].tensor);
        output.buffer.fill(0)?;
        Ok(Yardstick {
            case: self.problem.case(),
            correct: scorer.score_correct(&mut self.reference, output.count())?,
            zeros: scorer.score(&mut self.reference, output)?.alone(),
        })
    }

    fn inputs_changed(&self) -> Result<bool> {
        Ok(contents(self.bench, &self.stage.operands)? != self.untouched)
    }

    fn misbehaviour(&self, runs: u32) -> Result<Option<Failure>> {
        if self.inputs_changed()? {
            return Ok(Some(Failure::SpoiledInputs));
        }
        if let Some(breach) = self.stage.outputs[0].breach()?.or(self.stage.outputs[1].breach()?) {
            return Ok(Some(Failure::Misbehaved(breach)));
        }
        let buffers = [0, 1].map(|side| &self.stage.outputs[side].tensor.buffer);
        let unwritten =
            if runs > 1 { self.bench.inspector.unwritten(buffers, POISONS)? } else { None };
        Ok(unwritten.map(|(count, first)| {
            let outputs = counted(count, "output");
            Failure::Misbehaved(format!("it left {outputs} unwritten, the first at index {first}"))
        }))
    }
}

fn contents(bench: &Bench, operands: &Operands) -> Result<Vec<Contents>> {
    operands.allocations.iter().map(|memory| bench.inspector.contents(memory)).collect()
}
