//! Reads what the device counted in one batch into a tally.

use rug::Integer;

use super::layout::{FAULTS, Ledger};
use super::self_check::refuted;
use crate::catalog::Function;
use crate::elementwise::bench::Batch;
use crate::elementwise::score::Target;
use crate::error::Result;
use crate::findings::{Example, Faults, Measured, Tally};

/// In the order of `Fault` in `kernels/screen/verdict.cuh`.
fn faults_of(tally: &mut Tally) -> [&mut Faults; FAULTS] {
    let Tally { flushed, wrong_nan, wrong_inf, wrong_zero_sign, early_inf, breaches, .. } = tally;
    [flushed, wrong_nan, wrong_inf, wrong_zero_sign, early_inf, breaches]
}

fn from_pieces(pieces: &[u64], bits_each: u32) -> Integer {
    pieces.iter().rfold(Integer::new(), |sum, &piece| (sum << bits_each) + piece)
}

impl Ledger {
    /// `batch` holds this ledger's row alone.
    pub fn add_to(
        &self,
        tally: &mut Tally,
        function: &Function,
        batch: &Batch,
        flushes: bool,
    ) -> Result<()> {
        let example = |slot| example(function, batch, slot, flushes);
        tally.inputs += batch.indices.count();
        tally.undecided += self.undecided;
        tally.misrounded += self.steps.iter().sum::<u64>();
        tally.digest = tally.digest.wrapping_add(self.digest);
        for (kind, faults) in
            faults_of(tally).into_iter().enumerate().filter(|(kind, _)| self.faults[*kind] > 0)
        {
            let slot = u64::from(!(self.firsts[kind] as u32));
            let earliest =
                faults.first.as_ref().is_none_or(|first| batch.position(slot) < first.position);
            let found = if earliest { example(slot)? } else { None };
            let first = found.map(|(example, _)| example);
            let (count, at_nan) = (self.faults[kind], self.at_nan[kind] != 0);
            faults.merge(&Faults { count, first, at_nan, ..Faults::default() });
            let sign_bit = function.input.sign_bit();
            for (sign, [largest, complement]) in
                [0, sign_bit].into_iter().zip(self.spans[kind]).filter(|(_, span)| span[1] != 0)
            {
                faults.reach(function.input.decode(sign | largest));
                faults.reach(function.input.decode(sign | (sign_bit - complement)));
            }
        }
        self.add_measured(&mut tally.measured, batch, example)
    }

    fn add_measured(
        &self,
        measured: &mut Measured,
        batch: &Batch,
        example: impl Fn(u64) -> Result<Option<(Example, Option<u64>)>>,
    ) -> Result<()> {
        let mut steps = self.steps;
        steps[0] = self.measured - steps[1..].iter().sum::<u64>();
        measured.merge(&Measured {
            count: self.measured,
            sum: from_pieces(&self.fractions, 21)
                + (from_pieces(&self.wholes, 32) << Measured::SUM_BITS),
            steps: (0..).zip(steps).filter(|&(_, count)| count > 0).collect(),
            ..Measured::default()
        });
        let (most_steps, slot) = (self.farthest >> 32, u64::from(!(self.farthest as u32)));
        let earlier = measured
            .farthest
            .as_ref()
            .is_some_and(|held| most_steps > 0 && batch.position(slot) < held.position);
        if most_steps > measured.max_steps || (most_steps == measured.max_steps && earlier) {
            match example(slot)? {
                Some((example, steps)) if steps == Some(most_steps) => {
                    measured.offer_farthest(most_steps, &example)
                }
                Some((example, steps)) => {
                    return Err(refuted(
                        &example.case,
                        format_args!("it counted {most_steps} steps, and MPFR {steps:?}"),
                    ));
                }
                None => measured.raise_max_steps(most_steps),
            }
        }
        Ok(())
    }
}

/// One result of the batch as MPFR sees it, and how many steps off it is. The screen can settle a
/// value past MPFR's range, and then there is no example.
fn example(
    function: &Function,
    batch: &Batch,
    slot: u64,
    flushes: bool,
) -> Result<Option<(Example, Option<u64>)>> {
    let line = batch.table(function, slot..slot + 1)?;
    let (input, got) = (line.input(0), line.results[0][0]);
    Ok(Target::new(function, &input).and_then(|target| {
        let score = target.score(got, flushes)?;
        let example = Example { position: line.positions[0], case: target.case(&score) };
        Some((example, score.size.map(|size| size.steps)))
    }))
}
