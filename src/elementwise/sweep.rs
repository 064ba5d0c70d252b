//! Takes every row through a plan's inputs, a batch at a time.

use std::ops::Range;

use super::Job;
use super::bench::{Batch, Bench};
use super::record::merged;
use super::screen::{self, Digester, Screen};
use crate::device::Program;
use crate::error::{Error, Result};
use crate::findings::{Covered, Observer, Tally};
use crate::inputs::{Indices, Part};

/// Up to this many inputs, MPFR alone is done before a screen would be built.
pub const FEW_INPUTS: u64 = 4_096;
/// Inputs of each run that MPFR scores again, as a check on the screen.
const SELF_CHECKED: u64 = 512;
/// The batch when MPFR scores every input.
const UNSCREENED_BATCH: u64 = 1 << 16;

#[derive(Default)]
pub struct Swept {
    pub tallies: Vec<Tally>,
    pub coverage: Vec<Covered>,
    pub scored_by_mpfr: u64,
    pub self_checked: u64,
}

/// `program` is the screen; without one, MPFR scores every input.
pub fn sweep(
    job: &Job,
    bench: &mut Bench,
    parts: &[Part],
    program: Option<&Program>,
    observer: &dyn Observer,
) -> Result<Swept> {
    let function = bench.function;
    let screen = program.map(|program| {
        Screen::new(function, bench.terms(), &bench.device, program, bench.capacity, job.budget)
    });
    let mut screen = screen.transpose()?;
    let mut swept = Swept { tallies: vec![Tally::default(); bench.rows.len()], ..Swept::default() };
    let shares = shares(job, parts);
    if let Some(screen) = &mut screen {
        for Share { part, range, offset } in shares.iter().filter(|share| !share.range.is_empty()) {
            let sample = Indices::sample(
                range.clone(),
                SELF_CHECKED.div_ceil(parts.len() as u64),
                job.inputs.seed,
            );
            swept.self_checked += sample.count();
            screen.check(
                &bench.run(&part.stream, sample, *offset)?,
                part.stream.sweeps_from(),
                &mut swept.tallies,
            )?;
        }
        screen.start()?;
    }
    let step = if screen.is_some() { bench.capacity } else { UNSCREENED_BATCH };
    let terms = bench.terms();
    let total = each_batch(bench, &shares, step, observer, |batch| match &mut screen {
        Some(screen) => screen.judge(batch, &mut swept.tallies),
        None => {
            let table = batch.table(function, 0..batch.indices.count())?;
            let scored = table.tally(function, &terms, |_, _| Ok::<_, Error>(()))?;
            swept.tallies = merged(std::mem::take(&mut swept.tallies), &scored);
            Ok(())
        }
    })?;
    for share in &shares {
        Covered::add(&mut swept.coverage, share.part.name, share.count());
    }
    swept.scored_by_mpfr = screen.as_ref().map_or(total, |screen| screen.scored_by_mpfr);
    screen.iter_mut().try_for_each(|screen| screen.finish(&mut swept.tallies))?;
    Ok(swept)
}

/// Runs a sweep again without judging it, and gives each row's [`Tally::digest`].
pub fn digests(
    job: &Job,
    bench: &mut Bench,
    parts: &[Part],
    program: Option<&Program>,
    observer: &dyn Observer,
) -> Result<Vec<u64>> {
    let (function, shares) = (bench.function, shares(job, parts));
    if let Some(program) = program {
        let digester = Digester::new(&bench.device, program, bench.rows.len())?;
        each_batch(bench, &shares, bench.capacity, observer, |batch| digester.add(batch))?;
        return digester.digests();
    }
    let mut digests = vec![0u64; bench.rows.len()];
    each_batch(bench, &shares, UNSCREENED_BATCH, observer, |batch| {
        let table = batch.table(function, 0..batch.indices.count())?;
        for (row, digest) in digests.iter_mut().enumerate() {
            *digest = digest.wrapping_add(table.digest(function, row));
        }
        Ok(())
    })?;
    Ok(digests)
}

/// The inputs of a part that this shard takes.
struct Share<'a> {
    part: &'a Part,
    range: Range<u64>,
    /// Where the part starts among the check's inputs.
    offset: u64,
}

impl Share<'_> {
    fn count(&self) -> u64 {
        self.range.end - self.range.start
    }
}

fn shares<'a>(job: &Job, parts: &'a [Part]) -> Vec<Share<'a>> {
    let (shard, mut next) = (job.shard, 0);
    let share = |part: &'a Part| {
        let offset = next;
        next += part.stream.count();
        Share { part, range: part.stream.share(shard, screen::RUN), offset }
    };
    parts.iter().map(share).collect()
}

/// Runs the rows on `step` inputs at a time, until no row is left, and gives the number run.
fn each_batch(
    bench: &mut Bench,
    shares: &[Share],
    step: u64,
    observer: &dyn Observer,
    mut visit: impl FnMut(&Batch) -> Result<()>,
) -> Result<u64> {
    let (total, mut done) = (shares.iter().map(Share::count).sum(), 0);
    for Share { part, range, offset } in shares {
        for start in range.clone().step_by(step as usize) {
            let indices = Indices::Run(start..range.end.min(start + step));
            let batch = bench.run(&part.stream, indices, *offset)?;
            if !bench.any_left() {
                return Ok(done);
            }
            visit(&batch)?;
            done += batch.indices.count();
            observer.progress(&bench.function.name, done, total);
        }
    }
    Ok(done)
}
