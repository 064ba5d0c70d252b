//! Single outputs from MPFR: those that the screen left in doubt, and a sample to check it.

use rayon::prelude::*;
use rug::Float;
use rug::ops::Pow;

use super::Kind;
use super::screen::Reading;
use crate::array::inputs::Inspector;
use crate::array::variants::Lines;
use crate::error::Result;

/// Enough for all but results on a tie or a power of two, which are computed again.
const QUICK: u32 = 256;
/// Holds any sum of products of doubles exactly, with a quarter to spare.
const THOROUGH: u32 = 6000;
/// As in the screen: an exponential below this one is far under every format's range.
const LOWEST_LOGIT: f64 = -1500.0;

pub(super) struct Oracle<'a> {
    pub kind: Kind,
    pub reading: &'a Reading,
    pub inspector: &'a Inspector,
}

/// The x and y of each term of a line.
type Terms = Vec<[f64; 2]>;

impl Oracle<'_> {
    /// The group of outputs that share their work with `output`.
    pub fn group_of(&self, output: u64) -> u64 {
        let Lines { outputs, columns, length, .. } = self.reading.lines;
        match self.kind {
            Kind::Softmax | Kind::LogSoftmax => {
                output / columns / length * columns + output % columns
            }
            Kind::Moments => output % outputs,
            Kind::Scan | Kind::Scatter | Kind::Bfgs => 0,
            _ => output,
        }
    }

    /// The terms behind one group.
    pub fn cost(&self) -> u64 {
        self.reading.lines.length.pow(if self.kind == Kind::Bfgs { 2 } else { 1 })
    }

    /// The true values of some groups of outputs, in their order.
    pub fn values(&self, groups: &[&[u64]]) -> Result<Vec<Float>> {
        let may_cancel = self.kind == Kind::Bfgs;
        self.each(groups, |at| {
            let quick = at(QUICK);
            let is_short = |value: &Float| Float::with_val(54, value) == *value;
            if may_cancel || quick.iter().any(is_short) { at(THOROUGH) } else { quick }
        })
    }

    /// These outputs, to within 2^-160 of their scale.
    pub fn rough_values(&self, outputs: &[u64]) -> Result<Vec<Float>> {
        self.each(&outputs.chunks(1).collect::<Vec<_>>(), |at| at(QUICK))
    }

    /// Gives `solve` a function that computes a group at some precision.
    fn each(
        &self,
        groups: &[&[u64]],
        solve: impl Fn(&dyn Fn(u32) -> Vec<Float>) -> Vec<Float> + Sync,
    ) -> Result<Vec<Float>> {
        let terms = groups.iter().map(|group| self.fetch(self.group_of(group[0])));
        let terms = terms.collect::<Result<Vec<_>>>()?;
        let (kind, lines, power) = (self.kind, self.reading.lines, self.reading.power);
        let values = groups.par_iter().zip(terms).flat_map_iter(|(group, terms)| {
            solve(&|precision| {
                let values = Formula { kind, lines, power, precision }.solve(&terms, group);
                // Dropping the uncertain bits makes an exact result come out exact.
                values.iter().map(|value| Float::with_val(precision / 4 * 3, value)).collect()
            })
        });
        Ok(values.collect())
    }

    /// The group's line; for BFGS, each row of H with y, and then s with y.
    fn fetch(&self, group: u64) -> Result<Vec<Terms>> {
        let lines = self.reading.lines;
        if self.kind != Kind::Bfgs {
            return Ok(vec![self.inspector.terms(lines, group)?]);
        }
        let rows = (0..lines.length).map(|row| self.inspector.terms(lines, row));
        rows.chain([self.inspector.terms(Lines { x: self.reading.step, ..lines }, 0)]).collect()
    }
}

struct Formula {
    kind: Kind,
    lines: Lines,
    power: f64,
    precision: u32,
}

fn exact(value: f64) -> Float {
    Float::with_val(106, value)
}

impl Formula {
    fn sum(&self, terms: impl Iterator<Item = Float>) -> Float {
        let sum = Float::with_val(self.precision, Float::sum(terms.collect::<Vec<_>>().iter()));
        // The device's exact zero has no sign.
        if sum.is_zero() { sum.abs() } else { sum }
    }

    fn dot(&self, terms: &[[f64; 2]]) -> Float {
        self.sum(terms.iter().map(|&[x, y]| exact(x) * y))
    }

    fn solve(&self, terms: &[Terms], outputs: &[u64]) -> Vec<Float> {
        let line = &terms[0];
        let xs = || line.iter().map(|term| exact(term[0]));
        let squares = || self.sum(xs().map(Float::square));
        let one = |output: u64| match (self.kind, output / self.lines.outputs) {
            (Kind::Sum, _) | (Kind::Moments, 0) => self.sum(xs()),
            (Kind::Moments, 1) => squares(),
            (Kind::Moments, 2) => exact(-largest(line.iter().map(|term| -term[0]))),
            (Kind::Moments, _) => exact(largest(line.iter().map(|term| term[0]))),
            (Kind::Norm, _) => squares().sqrt(),
            (Kind::Scan, _) => self.sum(xs().take(output as usize + 1)),
            (Kind::Scatter, _) => {
                self.sum(line.iter().filter(|term| term[1] == output as f64).map(|t| exact(t[0])))
            }
            (Kind::Minkowski, _) => self.minkowski(line),
            (Kind::Dot | Kind::Gemv | Kind::Gemm, _) => self.dot(line),
            (Kind::Softmax | Kind::LogSoftmax | Kind::Bfgs, _) => {
                unreachable!("their outputs share their work")
            }
        };
        match self.kind {
            Kind::Softmax | Kind::LogSoftmax => self.softmax(line, outputs),
            Kind::Bfgs => self.bfgs(terms, outputs),
            _ => outputs.iter().copied().map(one).collect(),
        }
    }

    fn minkowski(&self, line: &Terms) -> Float {
        let distance = |&[x, y]: &[f64; 2]| (Float::with_val(self.precision, x) - y).abs();
        let total = self.sum(line.iter().map(|term| distance(term).pow(self.power)));
        total.pow(Float::with_val(self.precision, self.power).recip())
    }

    fn softmax(&self, line: &Terms, outputs: &[u64]) -> Vec<Float> {
        let most = largest(line.iter().map(|term| term[0]));
        let below = |x: f64| Float::with_val(self.precision, x) - most;
        let exponential = |x: f64| match below(x) {
            far if far.is_finite() && far < LOWEST_LOGIT => {
                Float::with_val(far.prec(), LOWEST_LOGIT).exp()
            }
            near => near.exp(),
        };
        let terms = line.iter().map(|term| exponential(term[0]));
        let others = self.sum(terms.chain([exact(-1.0)]));
        let (total, logarithm) = (others.clone() + 1u32, others.ln_1p());
        let value = |&output: &u64| {
            let x = line[(output / self.lines.columns % self.lines.length) as usize][0];
            if self.kind == Kind::Softmax { exponential(x) / &total } else { below(x) - &logarithm }
        };
        outputs.iter().map(value).collect()
    }

    fn bfgs(&self, terms: &[Terms], outputs: &[u64]) -> Vec<Float> {
        let n = self.lines.length as usize;
        let (h, sy) = (&terms[..n], &terms[n]);
        let hy: Vec<_> = h.iter().map(|row| self.dot(row)).collect();
        let yhy = self.sum(hy.iter().zip(sy).map(|(item, term)| item.clone() * term[1]));
        let inverse = self.dot(sy).recip();
        let weight = (yhy * &inverse + 1u32) * &inverse;
        let value = |&output: &u64| {
            let (i, j) = (output as usize / n, output as usize % n);
            let (si, sj) = (sy[i][0], sy[j][0]);
            let cross = hy[j].clone() * si + hy[i].clone() * sj;
            weight.clone() * si * sj + h[i][j][0] - cross * &inverse
        };
        outputs.iter().map(value).collect()
    }
}

/// NaN, if there is one.
fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::NEG_INFINITY, |best, x| if x.is_nan() || x > best { x } else { best })
}
