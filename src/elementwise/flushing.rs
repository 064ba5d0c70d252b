//! Finds out which rows flush subnormals, before they are scored.

use rayon::prelude::*;

use super::bench::Bench;
use super::mpfr_alone::Table;
use super::score::Target;
use crate::catalog::Function;
use crate::error::Result;
use crate::findings::Fault;
use crate::inputs::Part;

/// Inputs of each listed part that are run, and of each drawn one, whose inputs are all alike.
const LISTED_SAMPLE: u64 = 1 << 16;
const DRAWN_SAMPLE: u64 = 1 << 8;
/// The most of them with a subnormal argument, and the most with a zero result, that MPFR scores.
const MOST_SCORED: usize = 1 << 10;

/// What a row did near zero.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    /// It gave zero for a tiny value, which cancellation or an overflow inside can also do.
    lost_tiny_result: bool,
    /// It gave a result that only a flushed input explains.
    flushed_input: bool,
    /// It gave a subnormal result, or a zero that no flush explains.
    is_unlike_flushing: bool,
}

impl Evidence {
    pub fn flushes(self) -> bool {
        self.lost_tiny_result || self.flushed_input
    }

    /// Whether its flushes look like cancellation or an overflow inside.
    pub fn loses_tiny_results(self) -> bool {
        self.lost_tiny_result && self.is_unlike_flushing && !self.flushed_input
    }

    fn with(self, other: Evidence) -> Evidence {
        Evidence {
            lost_tiny_result: self.lost_tiny_result || other.lost_tiny_result,
            flushed_input: self.flushed_input || other.flushed_input,
            is_unlike_flushing: self.is_unlike_flushing || other.is_unlike_flushing,
        }
    }

    fn of_result(target: &Target, got: f64) -> Evidence {
        let Some(score) = target.score(got, false) else { return Evidence::default() };
        let is_flush = score.fault == Some(Fault::Flushed);
        let lost_tiny_result = is_flush && got == 0.0 && target.answer.is_tiny();
        Evidence {
            lost_tiny_result,
            flushed_input: is_flush && !lost_tiny_result,
            is_unlike_flushing: got == 0.0 && !is_flush && !target.answer.is_tiny(),
        }
    }

    /// What each row of a table shows.
    pub fn of_table(function: &Function, table: &Table) -> Vec<Evidence> {
        let lines_with = |columns: &[Vec<f64>], holds: &dyn Fn(f64) -> bool| {
            let lines = 0..table.positions.len();
            let lines: Vec<_> =
                lines.filter(|&at| columns.iter().any(|it| holds(it[at]))).collect();
            let stride = lines.len().div_ceil(MOST_SCORED).max(1);
            lines.into_iter().step_by(stride)
        };
        let lines: Vec<_> = lines_with(&table.arguments, &|it| function.input.is_subnormal(it))
            .chain(lines_with(&table.results, &|it| it == 0.0))
            .collect();
        let of_line = |line: usize| {
            let input = table.input(line);
            let target = Target::in_tries(function, &input, 1)?;
            Some(table.results.iter().map(|it| Evidence::of_result(&target, it[line])).collect())
        };
        let of_column = |results: &Vec<f64>| Evidence {
            is_unlike_flushing: results.iter().any(|&got| function.output.is_subnormal(got)),
            ..Evidence::default()
        };
        let found: Vec<Vec<Evidence>> = lines.into_par_iter().filter_map(of_line).collect();
        found.into_iter().fold(table.results.iter().map(of_column).collect(), joined)
    }
}

fn joined(some: Vec<Evidence>, others: Vec<Evidence>) -> Vec<Evidence> {
    some.into_iter().zip(others).map(|(one, other)| one.with(other)).collect()
}

/// What each row of the bench shows on samples of the `parts`. Every shard draws the same ones.
pub fn survey(bench: &mut Bench, parts: &[Part], seed: u64) -> Result<Vec<Evidence>> {
    let mut evidence = vec![Evidence::default(); bench.rows.len()];
    for Part { stream, .. } in parts.iter().filter(|part| part.stream.count() > 0) {
        let count = if stream.is_drawn() { DRAWN_SAMPLE } else { LISTED_SAMPLE };
        let table = bench.sample(stream, count, seed)?;
        evidence = joined(evidence, Evidence::of_table(bench.function, &table));
    }
    Ok(evidence)
}
