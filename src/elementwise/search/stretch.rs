//! A stretch of consecutive inputs, and the cubic that stands for the true value along it.

use bytemuck::{Pod, Zeroable};
use rug::Float;

use crate::catalog::Function;
use crate::format::power_of_two;
use crate::inputs::Ranges;

/// How far, in ULP, a cubic may miss the point that checks it.
pub const LARGEST_MISS: f64 = 2e-5;
/// Under this, fitting costs more than scoring.
const SHORTEST: u32 = 16;
const PRECISION: u32 = 96;

/// Where to look: around `input`, along one argument.
#[derive(Debug, Clone, Copy)]
pub struct Site {
    pub input: [f64; 3],
    pub axis: usize,
    /// The longest stretch worth trying.
    pub length: u32,
}

/// These two mirror `kernels/search/scan.cuh`.
#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct Stretch {
    first: [u64; 3],
    moves: [u32; 3],
    pub length: u32,
    pub offset: u64,
    base: f64,
    per_ulp: [f64; 2],
    terms: [f64; 4],
}

#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct Find {
    pub got: u64,
    pub top: u32,
    pub step: u32,
}

impl Stretch {
    /// Up to `length` evenly spaced inputs around the site, within the ranges.
    pub fn around(function: &Function, ranges: &Ranges, site: &Site, length: u32) -> Stretch {
        let format = function.input;
        let mut stretch = Stretch {
            first: site.input.map(|value| format.encode(value)),
            length: 1,
            ..Stretch::zeroed()
        };
        let (middle, fraction) = (stretch.first[site.axis], (1 << (format.precision() - 1)) - 1);
        let holding =
            |&(first, count): &(u64, u128)| first <= middle && u128::from(middle - first) < count;
        let range = ranges.bit_runs(site.axis, format).into_iter().find(holding);
        if let Some((first, count)) = range.filter(|_| site.input[site.axis].is_finite()) {
            let (low, high) = (
                first.max(middle & !fraction),
                (first + (count - 1) as u64).min(middle | fraction),
            );
            stretch.length = u64::from(length).min(high - low + 1) as u32;
            let latest = high - u64::from(stretch.length - 1);
            stretch.first[site.axis] =
                middle.saturating_sub((length / 2).into()).clamp(low, latest);
            stretch.moves[site.axis] = u32::MAX;
        }
        stretch
    }

    /// The longest stretch around the site that a cubic fits, or else the site alone.
    pub fn fitted(function: &Function, ranges: &Ranges, site: &Site) -> Stretch {
        let mut length = site.length;
        while length >= SHORTEST {
            let mut stretch = Stretch::around(function, ranges, site, length);
            match stretch.fit(function) {
                Ok(()) => return stretch,
                Err(shrink) => length = stretch.length / shrink,
            }
        }
        Stretch::around(function, ranges, site, 1)
    }

    pub fn input(&self, function: &Function, step: u32) -> Vec<f64> {
        (0..function.arity)
            .map(|argument| {
                function.input.decode(self.first[argument] + u64::from(step & self.moves[argument]))
            })
            .collect()
    }

    /// `Stretch::error` of the kernel.
    #[cfg(test)]
    pub fn error(&self, got: f64, step: u32) -> f64 {
        (got - self.base) * self.per_ulp[0] * self.per_ulp[1] - cubic(&self.terms, step.into())
    }

    /// Fits the cubic to four values from MPFR and checks it at a fifth, or says by what factor to
    /// shorten the stretch.
    fn fit(&mut self, function: &Function) -> Result<(), u32> {
        let format = function.output;
        let value_at = |step| {
            let value = function.truth.estimate(&self.input(function, step), PRECISION);
            value
                .filter(|value| {
                    self.length >= SHORTEST && value.to_f64().abs() < format.max_finite()
                })
                .ok_or(u32::MAX)
        };
        // Uneven, so that no period in the inputs lines up with them.
        let steps = [0.0, 1.0, 0.2537, 0.7459, 0.5031]
            .map(|share| (share * f64::from(self.length - 1)) as u32);
        let start = value_at(0)?;
        let (binade, base) = (format.binade_of(&start), start.to_f64());
        let shift = format.precision() as i32 - 1 - binade;
        let mut units = [0.0; 5];
        for (units, step) in units.iter_mut().zip(steps) {
            let value = if step == 0 { start.clone() } else { value_at(step)? };
            if format.binade_of(&value) != binade {
                return Err(32);
            }
            *units = (Float::with_val(PRECISION, value - base) << shift).to_f64();
        }
        // Newton's divided differences.
        let [_, a, b, c, check] = steps.map(f64::from);
        let slopes = [
            (units[1] - units[0]) / a,
            (units[2] - units[1]) / (b - a),
            (units[3] - units[2]) / (c - b),
        ];
        let bend = (slopes[1] - slopes[0]) / b;
        let twist = ((slopes[2] - slopes[1]) / (c - a) - bend) / c;
        let terms = [units[0], slopes[0] - a * bend + a * b * twist, bend - (a + b) * twist, twist];
        let miss = (cubic(&terms, check) - units[4]).abs();
        // The device's own rounding grows with the distance from the base.
        let rounding = units[1].abs() * f64::EPSILON * 4.0;
        if miss > LARGEST_MISS || rounding > LARGEST_MISS {
            return Err((2.0 * (miss / LARGEST_MISS).powf(0.25).max(rounding / LARGEST_MISS))
                .max(2.0) as u32);
        }
        (self.base, self.terms) = (base, terms);
        self.per_ulp = [power_of_two(shift / 2), power_of_two(shift - shift / 2)];
        Ok(())
    }
}

fn cubic(terms: &[f64; 4], at: f64) -> f64 {
    terms.iter().rfold(0.0, |sum, &term| sum.mul_add(at, term))
}
