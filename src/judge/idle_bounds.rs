//! Finds the documented bounds that promise nothing on a check's inputs, and so pass any result.

use super::bench::Bench;
use crate::error::Result;
use crate::findings::{Metric, Row};
use crate::inputs::{Indices, Part};

/// How many inputs of each part are looked at. A bound that covers only others counts as idle,
/// which can leave a row undecided but never passes it.
const SPOT_CHECKS: u64 = 1_024;

pub fn mark(bench: &Bench, parts: &[Part], seed: u64, rows: &mut [Row]) -> Result<()> {
    let mut sample = None;
    for row in rows {
        let Some(bound) = &row.bound else { continue };
        if bound.holds_everywhere() || row.tally.breaches.count > 0 {
            continue;
        }
        let sample = match &sample {
            Some(sample) => sample,
            None => sample.insert(some_inputs(bench, parts, seed)?),
        };
        // Only a finite true value has an error for the bound to limit.
        let binds = |input: &Vec<f64>| {
            input.iter().all(|value| value.is_finite())
                && bound.at(input).is_some()
                && bench.function.evaluate(input).is_some_and(|truth| truth.value.is_finite())
        };
        let worst = Metric::ALL.iter().filter_map(|&it| row.tally.measured[it].case.as_ref());
        let mut worst = worst.map(|case| case.input.iter().map(|value| value.0).collect());
        row.bound_is_idle = !(worst.any(|input| binds(&input)) || sample.iter().any(binds));
    }
    Ok(())
}

fn some_inputs(bench: &Bench, parts: &[Part], seed: u64) -> Result<Vec<Vec<f64>>> {
    let mut inputs = Vec::new();
    for Part { stream, .. } in parts.iter().filter(|part| part.stream.count() > 0) {
        let indices = Indices::sample(0..stream.count(), SPOT_CHECKS, seed);
        let columns = bench.generator.values(stream, &indices)?;
        let input = |line| columns.iter().map(|column: &Vec<f64>| column[line]).collect();
        inputs.extend((0..columns[0].len()).map(input));
    }
    Ok(inputs)
}
