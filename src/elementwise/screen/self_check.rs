//! Holds the screen to MPFR on a sample of each run's own inputs. A disagreement voids the run.

use std::fmt::Display;

use rug::Float;

use super::layout::{self, Ball};
use super::{COST_OF_GIVING_UP, Screen};
use crate::device::Launch;
use crate::elementwise::bench::Batch;
use crate::error::{Error, Result, cannot_run};
use crate::findings::{Case, Fault, Metric, Tally};
use crate::format::{Format, Value, same_value};
use crate::truth::Truth;

const VOID: &str = "the run is void, because the screen disagrees with MPFR";

fn shown(input: impl IntoIterator<Item = Value>) -> String {
    input.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(",")
}

pub(super) fn refuted(case: &Case, claim: impl Display) -> Error {
    cannot_run!(
        "{VOID} on the result {} at {}: {claim}",
        case.got,
        shown(case.input.iter().copied())
    )
}

impl Screen<'_> {
    /// Checks the screen on `sample`, whose worst cases then give `tallies` their first bars. If
    /// it was picked from a sweep, that starts at the bits `swept_from`.
    pub fn check(
        &mut self,
        sample: &Batch,
        swept_from: Option<u64>,
        tallies: &mut [Tally],
    ) -> Result<()> {
        let (function, count) = (self.function, sample.indices.count());
        let balls = self.bars.device().allocate(count as usize * size_of::<[Ball; 2]>())?;
        let batch = layout::Batch { first: swept_from.unwrap_or(0), ..self.describe(sample) };
        let show =
            layout::Show { batch, swept: swept_from.is_some().into(), balls: balls.address() };
        self.show.launch(Launch::new(count as u32, 32), &show)?;
        let balls: Vec<[Ball; 2]> = balls.read()?;
        let exact =
            sample.table(function, 0..count)?.tally(function, &self.terms, |line, target| {
                let truth = &target.answer.truth;
                match balls[line].iter().find(|ball| !ball.holds(truth, function.output)) {
                    Some(ball) => Err(cannot_run!(
                        "{VOID} at {}: {ball:?} misses {:.24e}",
                        shown(target.input.iter().copied().map(Value)),
                        truth.value
                    )),
                    None => Ok(()),
                }
            })?;
        let mut screened = vec![Tally::default(); exact.len()];
        self.count(sample, &mut screened, false)?;
        for ((exact, screened), tally) in exact.iter().zip(&screened).zip(tallies) {
            // The screen can settle an input that MPFR cannot, and the counts then differ fairly.
            if exact.undecided == screened.undecided && !counts_agree(exact, screened) {
                return Err(cannot_run!(
                    "{VOID} on a sample: it counted {:?}, and MPFR {:?}",
                    counts(screened),
                    counts(exact)
                ));
            }
            for metric in Metric::ALL {
                tally.measured[metric].merge(&exact.measured[metric]);
            }
        }
        Ok(())
    }

    /// Forgets the errors by input range that the samples left, and starts to limit MPFR's effort.
    pub fn start(&mut self) -> Result<()> {
        self.failures_left = self.settling_budget.div_ceil(COST_OF_GIVING_UP);
        self.profiles.fill(0)
    }
}

fn counts(tally: &Tally) -> Vec<u64> {
    let others = [tally.breaches.count, tally.misrounded, tally.measured.max_steps, tally.digest];
    Fault::ALL
        .iter()
        .map(|&fault| tally[fault].count)
        .chain(others)
        .chain(tally.measured.steps.values().copied())
        .collect()
}

fn counts_agree(exact: &Tally, screened: &Tally) -> bool {
    let means = [exact, screened].map(|tally| tally.measured.mean_ulp());
    counts(exact) == counts(screened) && (means[0] - means[1]).abs() <= 0.002 + 1e-9 * means[0]
}

impl Ball {
    /// The kinds are those of `kernels/screen/ball.cuh`.
    pub(super) fn holds(&self, truth: &Truth, format: Format) -> bool {
        let Truth { value: truth, side_known, .. } = truth;
        if self.err == f64::INFINITY {
            return true;
        }
        // MPFR found the value too small to count, and gave it no sign.
        if truth.is_zero() && !side_known {
            return self.hi.abs() <= self.err + f64::from(format.emin() - 110).exp2();
        }
        if !truth.is_normal() && self.err == 0.0 {
            return self.kind == 0 && self.lo == 0.0 && same_value(self.hi, truth.to_f64());
        }
        let same_sign = truth.is_sign_negative() == self.hi.is_sign_negative();
        // Far outside the format, MPFR gives only a stand-in on the same side.
        let (least, most) =
            (f64::from(format.emin() - 110).exp2(), f64::from(format.emax() + 2).exp2());
        let (size, claimed) = (truth.to_f64().abs(), self.hi.abs());
        if truth.is_normal()
            && ((size < least && claimed < least) || (size > most && claimed > most))
        {
            return same_sign || self.err >= claimed;
        }
        let offset = Float::with_val(256, truth - self.hi);
        let noise = size * (-130f64).exp2();
        match self.kind {
            0 => (offset - self.lo).abs() <= self.err + noise,
            1 => same_sign && size <= claimed,
            2 => same_sign && size >= claimed,
            _ => {
                (offset.is_sign_negative() == self.lo.is_sign_negative() || !side_known)
                    && offset.abs() <= self.lo.abs() + noise
            }
        }
    }
}
