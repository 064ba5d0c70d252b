//! The kinds of generated data, and their magnitudes in each operation and format.

use clap::ValueEnum;

use super::Problem;
use crate::error::{Result, usage};
use crate::format::{Format, power_of_two};
use crate::tensor::Element;

/// The numbers are shared with `kernels/array/generate.cuh`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Data {
    Uniform = 0,
    Normal,
    Ramp,
    Constant,
    Wide,
    #[value(alias = "canceling")]
    Cancelling,
    Offset,
    Tiny,
    Subnormal,
    #[value(alias = "overflow", alias = "near-overflow")]
    Huge,
    #[value(alias = "inf")]
    Infinite,
    Nan,
    Sparse,
    Ends,
    Heads,
    Tails,
    NanEnds,
    InfEnds,
    High,
    Low,
}

/// An operand's part in the kinds of data that single out a few terms. The numbers are shared with
/// `kernels/array/generate.cuh`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) enum Role {
    /// No place differs from the others.
    #[default]
    Plain = 0,
    Marked,
    /// Marked with either sign, so that a marked term may be the least or the greatest.
    Signed,
    /// Marked, and about to be exponentiated.
    Logits,
}

/// What an operation adds up, which decides how large its data may be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Terms {
    Values,
    /// Of an x and a y.
    Products,
    Squares,
    /// Powers, of whose sum the result is the root.
    Lengths,
    Exponentials,
    /// Products of four inputs, for each element of a square matrix.
    Quartic,
}

impl Terms {
    /// The power of an input that a term holds.
    fn degree(self, power: Option<f64>) -> f64 {
        match self {
            Terms::Values | Terms::Exponentials => 1.0,
            Terms::Products | Terms::Squares => 2.0,
            Terms::Lengths => power.unwrap_or(2.0).max(1.0),
            Terms::Quartic => 4.0,
        }
    }

    /// How many of them add up to the largest result, for lines of this length.
    fn summed(self, length: f64) -> f64 {
        match self {
            Terms::Exponentials => 1.0,
            Terms::Quartic => length * length,
            _ => length,
        }
    }

    /// The data of both signs that best shows a change of order.
    pub fn signed_data(self) -> Data {
        if self == Terms::Quartic { Data::Normal } else { Data::Cancelling }
    }
}

/// What the generator needs besides the kind.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Magnitudes {
    pub amplitude: f64,
    pub extra: f64,
    /// The range of exponents, where the kind has one.
    pub exponents: (i32, i32),
    pub role: Role,
}

impl Data {
    pub fn all() -> impl Iterator<Item = Data> {
        Data::value_variants().iter().copied()
    }

    pub fn parse(name: &str) -> Result<Data> {
        Data::from_str(name.trim(), true).map_err(|_| {
            let known: Vec<_> = Data::all().map(|data| data.to_string()).collect();
            usage!("{name:?} is not a kind of array data: use {}", known.join(", "))
        })
    }

    /// Whether it aims at one kind of slip, such as a lost last term, more than at rounding.
    pub fn is_pointed(self) -> bool {
        self as u8 >= Data::Ends as u8
    }

    /// Chosen so that the exact answer is finite, and no order of a plain sum overflows.
    pub(super) fn magnitudes(self, problem: &Problem, operand: usize) -> Magnitudes {
        let (terms, format, length) =
            (problem.operation.terms, problem.format, problem.length() as f64);
        let degree = terms.degree(problem.power);
        // The logarithm of the largest f64 rounds up to 1024.
        let root = |value: f64| (value.log2() / degree - 1e-9).floor() as i32;
        let headroom = root(format.max_finite() / 4.0 / terms.summed(length));
        let fitting = |size: i32| power_of_two((headroom - size).min(0));
        let (emin, fraction) = (format.emin(), format.precision() as i32 - 1);
        let lowest = |exponent: i32| (f64::from(exponent) / degree) as i32;
        let is_length = terms == Terms::Lengths;
        let plain = Magnitudes { amplitude: fitting(0), ..Magnitudes::default() };
        let spread = |low: i32, high: i32| Magnitudes { exponents: (low.min(high), high), ..plain };
        match self {
            Data::Wide if terms == Terms::Exponentials => spread(emin - fraction, 5),
            Data::Wide if terms == Terms::Quartic => spread(lowest(emin) / 2, headroom / 2 - 1),
            Data::Wide => spread(lowest(emin - fraction), headroom - 1),
            Data::Tiny if is_length => spread(emin, emin + 4),
            Data::Tiny => spread(lowest(emin - 2), lowest(emin + 2)),
            Data::Subnormal if operand == 0 || is_length => spread(emin - fraction, emin - 1),
            Data::Subnormal => spread(0, 0),
            Data::Huge if terms == Terms::Exponentials => {
                Magnitudes { amplitude: format.max_finite(), ..plain }
            }
            // The answer fits, though the powers summed on the way to it may not.
            Data::Huge if is_length => {
                let growth = (length.log2() / problem.power.unwrap_or(2.0)).ceil() as i32;
                Magnitudes { amplitude: power_of_two((format.emax() - growth).max(emin)), ..plain }
            }
            Data::Huge => {
                let amplitude = power_of_two(root(format.max_finite() / length));
                Magnitudes { amplitude, ..plain }
            }
            Data::Offset => {
                let size = (fraction + 1) / 2;
                Magnitudes { amplitude: fitting(size + 1), extra: power_of_two(size), ..plain }
            }
            Data::Cancelling => {
                // The mean magnitude of what the generator draws.
                const MEAN: f64 = 1.5 * 15.0 / 32.0;
                let mean = if terms == Terms::Products { MEAN * MEAN } else { MEAN };
                let condition = problem.condition.unwrap_or(default_condition(format));
                let cancelled = 2.0 * ((length - 1.0) / 2.0).floor() * mean;
                let residue = if length < 3.0 { 1.0 } else { cancelled / (condition - 1.0) };
                let extra = (residue * plain.amplitude).min(format.max_finite() / 4.0);
                Magnitudes { extra, ..plain }
            }
            Data::Sparse => Magnitudes { extra: f64::from(terms == Terms::Products), ..plain },
            Data::Ends | Data::Heads | Data::Tails => match (terms, operand) {
                (Terms::Exponentials, _) => Magnitudes { role: Role::Logits, ..plain },
                (Terms::Squares, _) => Magnitudes { role: Role::Signed, ..plain },
                // The unmarked terms of a distance vanish only if both operands do.
                (Terms::Lengths, 1) => {
                    Magnitudes { role: Role::Marked, amplitude: -plain.amplitude / 4.0, ..plain }
                }
                // Every sum in a BFGS update runs over the gradient's change.
                (Terms::Quartic, 2) | (Terms::Values | Terms::Products | Terms::Lengths, 0) => {
                    Magnitudes { role: Role::Marked, ..plain }
                }
                _ => plain,
            },
            Data::NanEnds | Data::InfEnds => {
                let elements = problem.geometry().elements(format);
                let floats = elements.iter().filter(|&&it| it != Element::Index).count() as u64;
                let is_marked = operand as u64 == problem.length() / 2 % floats;
                Magnitudes { role: if is_marked { Role::Marked } else { Role::Plain }, ..plain }
            }
            Data::High | Data::Low => {
                let sign = if self == Data::Low { -1.0 } else { 1.0 };
                let (role, amplitude) = match (terms, operand) {
                    (Terms::Exponentials, _) => (Role::Logits, sign * format.max_finite()),
                    (_, 0) => (Role::Plain, sign * near_overflow(problem)),
                    _ => (Role::Plain, f64::from(!is_length)),
                };
                Magnitudes { role, amplitude, ..plain }
            }
            _ => plain,
        }
    }
}

/// The size of equal terms whose sum, or length, all but overflows.
fn near_overflow(problem: &Problem) -> f64 {
    let (format, length) = (problem.format, problem.length() as f64);
    let growth = match problem.operation.terms {
        // Rounding hides the last bits of `powf`, which differ between machines.
        Terms::Lengths => Format::Bf16.nearest(length.powf(problem.power.unwrap_or(2.0).recip())),
        _ => length,
    };
    // A long sum needs more room for its own rounding errors.
    let room = 1.0 + power_of_two(-6) + length * power_of_two(-20);
    (format.max_finite() / growth / room).max(format.min_normal())
}

/// High enough to cost a plain sum most of its digits, but not all.
fn default_condition(format: Format) -> f64 {
    match format {
        Format::F64 => 1e12,
        Format::F32 => 1e6,
        _ => 1e3,
    }
}

impl std::fmt::Display for Data {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(self.to_possible_value().expect("no kind is hidden").get_name())
    }
}
