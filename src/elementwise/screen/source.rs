//! The screen's source for one function and its rows' documented bounds.

use crate::catalog::Function;
use crate::device::Source;
use crate::findings::{Bound, Measure, Piece, Quantity, Tally};
use crate::format::{Format, Overflow, Value};

/// The consecutive inputs that one cubic is fitted to. Batches and shards hold whole runs, so that
/// however a sweep is split, each input is screened in the same way.
pub const RUN: u64 = 2_048;

/// Inputs for each block, on a GPU and on the CPU. Counts within a tile must fit in 16 bits.
pub fn tile(on_gpu: bool) -> u32 {
    if on_gpu { 1 << 14 } else { 1 << 12 }
}

/// The reference and the scoring rules. They are always built in the default mode, whatever the
/// subjects' flags.
pub fn reference(function: &Function) -> Option<Source> {
    let source = Source::default()
        .define("IN", function.input)
        .define("OUT", function.output)
        .define("ARITY", function.arity)
        .define("MEANING", function.meaning as u32)
        .define("ROUNDING_MODE", function.rounding as u32)
        .define("SATURATES", function.overflow == Overflow::Saturate)
        .include("screen/bessel.cuh")
        .line(function.screen()?)
        .include("screen/verdict.cuh");
    Some(source)
}

pub fn source(function: &Function, bounds: &[Option<Bound>], on_gpu: bool) -> Option<Source> {
    let limits: String = bounds
        .iter()
        .enumerate()
        .flat_map(|(row, bound)| {
            bound.iter().flat_map(|bound| &bound.pieces).map(move |piece| limit(row, piece))
        })
        .collect();
    let source = reference(function)?
        .define("ROWS", bounds.len())
        .define("TILE", format_args!("{}u", tile(on_gpu)))
        .define("FITS_RUNS", function.arity == 1 && function.input == Format::F32 && function.output != Format::F64 && function.truth.is_smooth())
        .define("IS_COMPOUND", function.truth.is_compound())
        .define("PROFILE_BITS", Tally::profile_bits(function.input))
        .define("RESIDENT_BLOCKS", resident_blocks(bounds.len()))
        .line(format_args!("INLINE Limit limit_at(int row, const Input& input) {{\n{limits}    return {{UNBOUNDED, 0}};\n}}"))
        .include("screen/tally.cuh")
        .include("screen/nominate.cuh")
        .include("screen/digest.cuh");
    Some(source)
}

/// Each row keeps its totals in registers, so fewer blocks fit a multiprocessor.
fn resident_blocks(rows: usize) -> u32 {
    match rows {
        1 => 3,
        2..=12 => 2,
        _ => 1,
    }
}

/// [`Bound::at`] for one piece, in C++.
fn limit(row: usize, piece: &Piece) -> String {
    let quantity = match piece.on {
        Quantity::X => "input.value(0)",
        Quantity::SizeOfX => "fabs(input.value(0))",
        Quantity::SizeOfY => "fabs(input.value(1))",
        Quantity::SizeOfYOverX => "fabs(input.value(1) / input.value(0))",
    };
    let ends =
        [("<", piece.low), (">", piece.high)].into_iter().filter(|(_, end)| end.0.is_finite());
    let within: String =
        ends.map(|(outside, end)| format!(" && !({quantity} {outside} {end})")).collect();
    let measure = match piece.measure {
        _ if piece.base.is_none() => "UNBOUNDED",
        Measure::Ulp => "ULP",
        Measure::Absolute => "ABSOLUTE",
        Measure::Relative => "RELATIVE",
        Measure::Steps => "STEPS",
    };
    let (base, slope) = (Value(piece.base.unwrap_or(0.0)), Value(piece.slope));
    let value = if piece.slope == 0.0 {
        base.to_string()
    } else {
        format!("floor({base} + {slope} * fabs(input.value(0)))")
    };
    format!("    if (row == {row}{within}) return {{{measure}, {value}}};\n")
}
