//! Takes every subject of a check through every problem.

use std::collections::BTreeMap;

use super::files::Files;
use super::inputs::{Data, Problem};
use super::trial::{Effort, Failure, Place, Stage, Trial};
use super::variants::{Recipe, Spec};
use super::{Bench, Candidate, Job, Readings, edges};
use crate::error::Result;
use crate::findings::array::{Array, Row};
use crate::findings::{Absent, Findings, Label, Observer, Results, Start};
use crate::format::power_of_two;
use crate::lists::distinct;
use crate::threads::joined;

pub fn run(job: Job, start: Start, observer: &dyn Observer) -> Result<Findings> {
    let (device, findings) = start(&Files::running(job.files.as_ref(), &job.picks))?;
    let job = job.on(&device);
    let Spec { operation, format, .. } = job.spec;
    let temporary = job.rows.iter().any(|row| row.0.recipe == Recipe::MultiplyThenSum);
    Bench::require_memory(&device, &job.problems, temporary)?;
    observer.progress("compiling", 0, 1);
    let build = |power| job.candidates(&Spec { power, ..job.spec.clone() }, &device);
    let (bench, first) = std::thread::scope(|scope| {
        let bench = scope.spawn(|| Bench::new(&device, operation, format));
        let first = build(job.problems[0].power);
        (joined(bench), first)
    });
    let (mut first, mut bench) = (Some(first?), bench?);
    bench.truth.budget = job.budget.unwrap_or(bench.truth.budget);
    let results = Array {
        function: operation.name().to_owned(),
        format,
        accumulator: job.spec.accumulator,
        libraries: BTreeMap::new(),
        scored_by_mpfr: 0,
        copy_gb_per_s: bench.copy_gb_per_s()?,
        rows: Vec::new(),
        yardsticks: Vec::new(),
    };
    let mut runner = Runner {
        job: &job,
        bench: &bench,
        observer,
        findings,
        results,
        readings: Vec::new(),
        done: 0,
    };
    for problems in job.problems.chunk_by(|a, b| a.power == b.power) {
        let (candidates, absent) = first.take().map_or_else(|| build(problems[0].power), Ok)?;
        absent.into_iter().for_each(|absent| runner.note_absent(absent));
        runner.judge(&candidates, problems)?;
    }
    Ok(runner.findings())
}

struct Runner<'a> {
    job: &'a Job,
    bench: &'a Bench,
    observer: &'a dyn Observer,
    findings: Findings,
    results: Array,
    /// One for each row.
    readings: Vec<Readings>,
    done: u64,
}

/// How long a subject that failed stays out.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    In,
    OutForShape,
    Out,
}

/// What to say of a failure, and how long it keeps the subject out.
fn consequence(failure: Failure, label: &Label, problem: &Problem) -> (String, Standing) {
    let at_case = |what: &str| format!("at {}: {what}", problem.case());
    // A slip at one edge shape would be told again at most of the others.
    let spell = if problem.is_edge { Standing::Out } else { Standing::OutForShape };
    match failure {
        Failure::Misbehaved(what) => (at_case(&what), spell),
        Failure::SpoiledInputs => (at_case("it wrote to its inputs"), spell),
        // The user's subjects say themselves on what they failed, perhaps in an earlier process.
        Failure::Stopped(cause) if label.option.is_some() => (cause.to_string(), Standing::Out),
        Failure::Stopped(cause) => (at_case(&cause.to_string()), Standing::Out),
    }
}

impl<'a> Runner<'a> {
    fn findings(&self) -> Findings {
        let mut array = self.results.clone();
        for label in distinct(self.results.rows.iter().map(|row| &row.label)) {
            let rows = array.rows.iter_mut().zip(&self.readings);
            let own: Vec<_> = rows.filter(|(row, _)| row.label == *label).collect();
            let flushes =
                Readings::flushes(self.job.allows_flushing, label, own.iter().map(|it| it.1));
            own.into_iter().for_each(|(row, readings)| row.score = readings.score(flushes));
        }
        let results = if array.rows.is_empty() { Results::None } else { Results::Array(array) };
        Findings { results, ..self.findings.clone() }
    }

    fn note_absent(&mut self, absent: Absent) {
        if !self.findings.unavailable.contains(&absent) {
            self.findings.unavailable.push(absent);
        }
    }

    fn judge(&mut self, candidates: &[Candidate], problems: &[Problem]) -> Result<()> {
        let versions =
            candidates.iter().filter_map(Candidate::built_in).flat_map(|one| &one.versions);
        for (name, version) in versions {
            let known = self.results.libraries.entry((*name).to_owned()).or_insert(version.clone());
            if !known.contains(version) {
                *known += &format!(" and {version}");
            }
        }
        let mut standings = vec![Standing::In; candidates.len()];
        for shape in problems.chunk_by(|a, b| (&a.shape, a.layout) == (&b.shape, b.layout)) {
            standings.iter_mut().filter(|s| **s != Standing::Out).for_each(|s| *s = Standing::In);
            let mut stage = None;
            for (position, problem) in shape.iter().enumerate() {
                let total = self.job.problems.len() as u64;
                self.observer.progress(problem.operation.name(), self.done, total);
                let place = match position {
                    _ if problem.is_edge => Place::Aside,
                    0 => Place::Leading,
                    _ if problem.data.is_some_and(Data::is_pointed) => Place::Aside,
                    _ => Place::Following,
                };
                if standings.contains(&Standing::In) {
                    let (rows, mut trial) =
                        self.rows(problem, stage, place, candidates, &mut standings)?;
                    rows.into_iter().for_each(|row| self.keep(row));
                    if self.job.has_limits_on_error {
                        self.results.yardsticks.push(trial.yardstick()?);
                    }
                    stage = Some(trial.stage);
                }
                self.done += 1;
            }
            if let Some(problem) = edges::follow_up(shape) {
                self.follow_up(&problem, stage, candidates, &mut standings)?;
            }
            if !shape[0].is_edge {
                self.observer.partial(&self.findings());
            }
        }
        Ok(())
    }

    fn keep(&mut self, (row, readings): (Row, Readings)) {
        self.results.rows.push(row);
        self.readings.push(readings);
    }

    /// Gives the user's subjects other values at the same addresses. Nobody asked for that row,
    /// so it is kept only if it is stale, or too far off for any limit to have meant it.
    fn follow_up(
        &mut self,
        problem: &Problem,
        stage: Option<Stage>,
        candidates: &[Candidate],
        standings: &mut [Standing],
    ) -> Result<()> {
        for (candidate, standing) in candidates.iter().zip(&mut *standings) {
            if !matches!(candidate, Candidate::Own(_)) && *standing == Standing::In {
                *standing = Standing::OutForShape;
            }
        }
        if !standings.contains(&Standing::In) {
            return Ok(());
        }
        let an_eighth = power_of_two(problem.format.precision() as i32 - 3);
        for (row, readings) in self.rows(problem, stage, Place::Aside, candidates, standings)?.0 {
            let mut earlier = self.results.rows.iter().filter(|earlier| earlier.label == row.label);
            let is_repeated = earlier.any(|earlier| earlier.digest == row.digest);
            let score = &readings.flushing;
            let is_stale = is_repeated && (score.error_ratio > 8.0 || score.wrong_in_kind() > 0);
            if is_stale || score.error_ratio > an_eighth {
                self.keep((row, readings));
            }
        }
        Ok(())
    }

    /// Puts the inputs of `problem` on the stage of an earlier one of its shape, or on a new one.
    fn trial<'p>(&self, problem: &'p Problem, stage: Option<Stage>) -> Result<Trial<'p>>
    where
        'a: 'p,
    {
        let bench = self.bench;
        let stage = match stage.zip(problem.data) {
            Some((stage, data)) => {
                bench.generator.fill(&stage.operands, problem, data)?;
                stage
            }
            None => {
                let operands = self.job.operands(&bench.device, &bench.generator, problem)?;
                Stage::new(bench, problem, operands)?
            }
        };
        Trial::new(bench, problem, stage)
    }

    /// A row for each subject that is in and behaves.
    fn rows<'p>(
        &mut self,
        problem: &'p Problem,
        stage: Option<Stage>,
        place: Place,
        candidates: &[Candidate],
        standings: &mut [Standing],
    ) -> Result<(Vec<(Row, Readings)>, Trial<'p>)>
    where
        'a: 'p,
    {
        let (mut rows, mut trial) = (Vec::new(), self.trial(problem, stage)?);
        for (candidate, standing) in candidates.iter().zip(standings) {
            let label = candidate.subject().label();
            if let Some(reason) = candidate.excuse(&self.job.picks, problem) {
                self.note_absent(Absent { variant: label.variant.clone(), reason });
                *standing = Standing::OutForShape;
            }
            if *standing != Standing::In {
                continue;
            }
            let is_on_trial = candidate.built_in().is_none() || self.job.has_limits;
            let effort = Effort::new(self.job.runs, place, is_on_trial);
            let failure = match trial.row(candidate, effort)? {
                Ok(row) => {
                    rows.push(row);
                    continue;
                }
                Err(failure) => failure,
            };
            let reason;
            (reason, *standing) = consequence(failure, label, problem);
            // A fault leaves a GPU of no use, and then the run cannot go on.
            let synchronized = self.bench.device.synchronize();
            synchronized.map_err(|cause| cause.within(format!("{} {reason}", label.name())))?;
            self.findings.failed.push(Absent { variant: label.name(), reason });
            // Whatever it did, the next subject starts from clean inputs and guards.
            drop(trial);
            trial = self.trial(problem, None)?;
        }
        self.results.scored_by_mpfr += trial.reference.scored_by_mpfr;
        Ok((rows, trial))
    }
}
