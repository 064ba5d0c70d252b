//! Faults that matter to people beyond their size, looked for among the round numbers of the
//! edge inputs.

use rayon::prelude::*;

use super::answer::Answer;
use super::bench::Bench;
use super::score::Target;
use crate::error::Result;
use crate::findings::{Case, Fault, Quirk, QuirkKind};
use crate::inputs::Stream;

/// For each row, the quirks that it shows on the `edge` inputs.
pub fn quirks(bench: &mut Bench, edge: &Stream, seed: u64) -> Result<Vec<Vec<Quirk>>> {
    let (function, terms) = (bench.function, bench.terms());
    let table = bench.sample(edge, u64::MAX, seed)?;
    let at_line = |line: usize| {
        let input = table.input(line);
        let is_round = input.iter().all(|value| value.to_bits().trailing_zeros() >= 32);
        let target = is_round.then(|| Target::new(function, &input)).flatten();
        let Some(target) = target else { return Vec::new() };
        let Answer { truth, want, .. } = &target.answer;
        let quirk_of = |(row, results): (usize, &Vec<f64>)| {
            let score = target.score(results[line], terms[row].flushes);
            let score = score.filter(|score| score.misrounded)?;
            let kind = match score.fault {
                None if truth.value == *want && want.is_normal() => QuirkKind::LostExactness,
                Some(Fault::Flushed)
                    if score.got == 0.0
                        && score.got.is_sign_negative() != want.is_sign_negative() =>
                {
                    // A flushed input explains its own sign.
                    input
                        .iter()
                        .all(|&value| !function.input.is_subnormal(value))
                        .then_some(QuirkKind::FlushChangesSign)?
                }
                _ => return None,
            };
            Some((row, kind, target.case(&score)))
        };
        table.results.iter().enumerate().filter_map(quirk_of).collect()
    };
    let found: Vec<(usize, QuirkKind, Case)> =
        (0..table.positions.len()).into_par_iter().flat_map_iter(at_line).collect();
    let mut rows = vec![Vec::<Quirk>::new(); table.results.len()];
    for (row, kind, first) in found {
        match rows[row].iter_mut().find(|quirk| quirk.kind == kind) {
            Some(quirk) => quirk.count += 1,
            None => rows[row].push(Quirk { kind, count: 1, first }),
        }
    }
    Ok(rows)
}
