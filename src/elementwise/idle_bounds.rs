//! Finds the documented bounds that no result was held to, and that so pass anything.

use super::bench::Bench;
use super::score::Target;
use crate::error::Result;
use crate::findings::{Case, Metric, Row};
use crate::inputs::Part;

/// How many inputs of each part are looked at. A bound that covers only others counts as idle,
/// which can leave a row undecided but never passes it.
const SPOT_CHECKS: u64 = 1_024;

/// `rows` are the bench's own.
pub fn mark(bench: &mut Bench, parts: &[Part], seed: u64, rows: &mut [Row]) -> Result<()> {
    rows.iter_mut().for_each(|row| row.bound_is_idle = may_be_idle(row));
    for Part { stream, .. } in parts.iter().filter(|part| part.stream.count() > 0) {
        if !(bench.any_left() && rows.iter().any(|row| row.bound_is_idle)) {
            break;
        }
        let (function, table) = (bench.function, bench.sample(stream, SPOT_CHECKS, seed)?);
        for ((row, results), terms) in rows.iter_mut().zip(&table.results).zip(bench.terms()) {
            let is_held = |(line, &got): (usize, &f64)| {
                let input = table.input(line);
                let score = || Target::new(function, &input)?.score(got, terms.flushes);
                covers(row, &input) && score().is_some_and(|it| it.size.is_some())
            };
            row.bound_is_idle = row.bound_is_idle && !results.iter().enumerate().any(is_held);
        }
    }
    Ok(())
}

/// Whether the tally alone shows no result that was held to the row's bound.
fn may_be_idle(row: &Row) -> bool {
    let is_covered = |case: &Case| covers(row, &Vec::from_iter(case.input.iter().map(|it| it.0)));
    let mut worst = Metric::ALL.iter().filter_map(|&it| row.tally.measured[it].case.as_ref());
    row.bound.as_ref().is_some_and(|bound| !bound.holds_everywhere())
        && row.tally.breaches.count == 0
        && !worst.any(is_covered)
}

fn covers(row: &Row, input: &[f64]) -> bool {
    input.iter().all(|value| value.is_finite())
        && row.bound.as_ref().is_some_and(|bound| bound.at(input).is_some())
}
