//! `--at`: how each row's result scores at one input.

use super::bench::Bench;
use super::score::{Score, Target};
use crate::error::Result;
use crate::findings::{Explained, Fault, Metric, Reading};
use crate::format::Value;
use crate::inputs::{Indices, Part};

pub fn explain(bench: &mut Bench, part: &Part, input: &[f64]) -> Result<Explained> {
    let results =
        bench.run(&part.stream, Indices::Run(0..1), 0)?.table(bench.function, 0..1)?.results;
    let target = Target::new(bench.function, input);
    let reading = |got: f64| {
        let [plain, flushing] =
            [false, true].map(|flushes| target.as_ref().and_then(|it| it.score(got, flushes)));
        let is_flush = |score: &Score| score.fault == Some(Fault::Flushed);
        let size = plain.filter(|score| !is_flush(score)).and_then(|score| score.size);
        let [ulp, absolute, relative] =
            [0, 1, 2].map(|metric| size.map(|size| size.errors[metric]));
        let size_if_flushed = flushing.filter(is_flush).and_then(|score| score.size);
        Reading {
            got: Value(got),
            want: plain.zip(target.as_ref()).map(|(score, target)| {
                Value(if score.misrounded { target.answer.want } else { got })
            }),
            // One input cannot show that a row flushes, so a class that needs no flush stands.
            fault: plain.and_then(|score| score.fault).or(flushing.and_then(|score| score.fault)),
            ulp,
            steps: size.map(|size| size.steps),
            absolute,
            relative,
            ulp_if_flushed: size_if_flushed.map(|size| size.errors[Metric::Ulp as usize]),
        }
    };
    Ok(Explained {
        input: input.iter().copied().map(Value).collect(),
        truth: target.as_ref().map_or("undecided".into(), |target| target.answer.truth.to_string()),
        readings: results.iter().map(|column| reading(column[0])).collect(),
    })
}
