//! Runs samples of a check's own inputs again, for results that change or are never written.

use super::bench::Bench;
use super::compare::Comparer;
use crate::error::{Result, cannot_run};
use crate::inputs::{Indices, Part};
use crate::subject::POISONS;

/// Inputs of each kind.
const SAMPLE: u64 = 1 << 14;
/// Which poison each run starts from. Only an unwritten output follows this pattern: with one odd
/// run, a result that is now and then wrong could do so too.
const RUNS: [usize; 6] = [0, 0, 1, 0, 1, 1];

/// Whether each row's results changed. A row that leaves outputs unwritten has failed.
pub fn changes(bench: &mut Bench, parts: &[Part], seed: u64) -> Result<Vec<bool>> {
    let comparer = Comparer::new(&bench.device, bench.function.output)?;
    let mut changed = vec![false; bench.rows.len()];
    for part in parts {
        let sample = Indices::sample(0..part.stream.count(), SAMPLE, seed);
        let mut digests = Vec::new();
        for poison in RUNS {
            bench.poison = POISONS[poison];
            let results = bench.run(&part.stream, sample.clone(), 0)?.results;
            digests.push(
                results
                    .iter()
                    .map(|results| comparer.digest(results))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        for (index, row) in
            bench.rows.iter_mut().enumerate().filter(|(_, row)| row.failure.is_none())
        {
            let differs = digests.iter().map(|run| run[index] != digests[0][index]);
            changed[index] |= differs.clone().any(|differs| differs);
            if differs.eq(RUNS.map(|poison| poison == 1))
                && row.subject().is_some()
                && row.expression().is_none()
            {
                row.failure =
                    Some(cannot_run!("it left outputs unwritten among the {} inputs", part.name));
            }
        }
    }
    Ok(changed)
}
