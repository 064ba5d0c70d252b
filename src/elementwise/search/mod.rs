//! Hunts for the worst case of a function whose inputs cannot be enumerated.
//!
//! The device scans stretches of consecutive inputs and nominates the worst of each. MPFR scores
//! every nominee, so what is reported is a true error, and a lower bound on the function's.

mod hunt;
mod leads;
mod scanner;
mod scout;
mod stretch;

pub use scanner::{buffered_source, fused_source};

use std::collections::HashSet;
use std::time::Instant;

use super::Job;
use super::bench::Bench;
use super::score::Target;
use crate::error::{Result, cannot_run};
use crate::findings::{Observer, Tally};
use crate::inputs::{Indices, Part, Stream};
use crate::request::Effort;
use hunt::Hunt;

/// Inputs of each kind that the search starts from.
const STARTS: u64 = 1 << 17;

/// Searches each row in turn, and adds what it finds to the row's tally. A time is for all rows,
/// counted from `start`; a number of inputs is for each.
pub fn search(
    job: &Job,
    bench: &mut Bench,
    parts: &[Part],
    tallies: &mut [Tally],
    start: Instant,
    observer: &dyn Observer,
) -> Result<()> {
    let (function, Some(effort)) = (bench.function, job.search) else {
        return Ok(());
    };
    let (ranges, seed) = (&job.inputs.ranges, job.inputs.seed);
    let starts = starts(seed, bench, parts)?;
    let (mut hunts, searches) = (Vec::new(), bench.rows.len());
    for (finished, (row, tally)) in bench.rows.iter_mut().zip(tallies).enumerate() {
        let mut hunt = Hunt {
            function,
            ranges,
            terms: row.terms.clone(),
            tally,
            faults: HashSet::new(),
            stretches: 0,
            refuted: 0,
        };
        let began = Instant::now();
        let progress = |tried: u64| {
            let share = match effort {
                Effort::Inputs(count) => tried as f64 / count as f64,
                Effort::Seconds(all) => {
                    let left = (all - (began - start).as_secs_f64()).max(1e-9);
                    began.elapsed().as_secs_f64() / (left / (searches - finished) as f64)
                }
            };
            observer.progress(
                "search",
                (1e3 * (finished as f64 + share.min(1.0))) as u64,
                1_000 * searches as u64,
            );
            share
        };
        if let Some(subject) = row.subject() {
            row.failure = hunt.run(&bench.device, subject, &starts, seed, &progress).err();
        }
        if hunt.refuted > 100 + hunt.stretches / 4 {
            return Err(cannot_run!(
                "the search is void: MPFR refuted the screen in {} of {} stretches",
                hunt.refuted,
                hunt.stretches
            ));
        }
        hunts.push(hunt);
    }
    share_worst_cases(bench, &mut hunts)
}

/// Samples of every part, interleaved.
fn starts(seed: u64, bench: &Bench, parts: &[Part]) -> Result<Vec<[f64; 3]>> {
    use rand::{SeedableRng, seq::SliceRandom};
    let mut starts = Vec::new();
    for part in parts {
        let columns = bench
            .generator
            .values(&part.stream, &Indices::sample(0..part.stream.count(), STARTS, seed))?;
        starts.extend((0..columns[0].len()).map(|line| {
            [0, 1, 2].map(|argument| columns.get(argument).map_or(0.0, |column| column[line]))
        }));
    }
    starts.shuffle(&mut rand::rngs::ChaCha8Rng::seed_from_u64(seed));
    Ok(starts)
}

/// Tries each row on the others' worst inputs, so that equal code shows equal errors.
fn share_worst_cases(bench: &mut Bench, hunts: &mut [Hunt]) -> Result<()> {
    let cases = hunts.iter().filter_map(|hunt| hunt.tally.measured.ulp.case.as_ref());
    let inputs: Vec<Vec<f64>> =
        cases.map(|case| case.input.iter().map(|value| value.0).collect()).collect();
    let (function, count) = (bench.function, inputs.len() as u64);
    if count == 0 {
        return Ok(());
    }
    let table = bench
        .run(&Stream::of_inputs(&inputs, function.arity), Indices::Run(0..count), 0)?
        .table(function, 0..count)?;
    for (line, target) in inputs
        .iter()
        .enumerate()
        .filter_map(|(line, input)| Some((line, Target::new(function, input)?)))
    {
        for (hunt, results) in hunts.iter_mut().zip(&table.results) {
            let score = target.score(results[line], hunt.terms.flushes);
            score.into_iter().for_each(|score| hunt.note(&target, &score));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
