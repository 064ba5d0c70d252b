//! Names the cause of a row's errors, where their pattern gives it away.

use crate::findings::{Elementwise, Measured, Quirk, QuirkKind, Row, Tally};
use crate::format::Format;
use crate::gate::Score;
use crate::words::counted;

pub fn of(results: &Elementwise, row: &Row, score: &Score) -> Vec<String> {
    let tally = &score.tally;
    let pattern =
        double_rounding(results, tally).or_else(|| lost_bits(results.format, &tally.measured));
    let quirks = row.quirks.iter().filter_map(|it| quirk(it, score));
    let lost = (score.loses_tiny_results && tally.flushed.count > 0).then(|| {
        "Its zeros look like cancellation or an overflow inside, and not like flushing.".to_owned()
    });
    let varies = row.in_another_call().map(|_| {
        "Its result for an input depends on the call: on its length, on the input's place in it, \
         or on earlier calls."
            .to_owned()
    });
    lost.into_iter().chain(varies).chain(pattern).chain(quirks).collect()
}

fn quirk(quirk: &Quirk, score: &Score) -> Option<String> {
    let example = score.describe(&quirk.first);
    match quirk.kind {
        // Any function that is one step off now and then misses some.
        QuirkKind::LostExactness if score.tally.measured.max_steps <= 1 => None,
        QuirkKind::LostExactness => Some(format!("It misses exact results ({example}).")),
        QuirkKind::FlushChangesSign if score.loses_tiny_results => None,
        QuirkKind::FlushChangesSign => Some(format!("Flushing changes a sign ({example}).")),
    }
}

/// A cast that is wrong only just beside ties.
fn double_rounding(results: &Elementwise, tally: &Tally) -> Option<String> {
    let measured = &tally.measured;
    let beside_ties = measured.max_steps == 1 && (0.5..0.6).contains(&measured.ulp.error);
    let inputs = counted(*measured.steps.get(&1)?, "input");
    (results.input_format != results.format && beside_ties).then(|| {
        format!("It misrounds {inputs} just beside a tie, as rounding twice does, through a format in between.")
    })
}

/// Errors that are common, large and all of about one size, as those of a narrower format are.
fn lost_bits(format: Format, measured: &Measured) -> Option<String> {
    let off = || measured.steps.range(1..);
    let total: u64 = off().map(|(_, count)| count).sum();
    let bits_lost = |quarters: u64| {
        let mut seen = 0;
        let (&bin, _) = off().find(|&(_, count)| {
            seen += count;
            4 * seen >= quarters * total
        })?;
        Some(Measured::step_ends(bin)[1].ilog2() + 1)
    };
    let (few, many) = (bits_lost(1)?, bits_lost(3)?);
    let (all, right) = (format.precision(), format.precision().checked_sub(many)?);
    if total < 100.max(measured.count / 4) || many < 8 || many - few > 5 || right < 4 {
        return None;
    }
    let narrower = [(Format::F32, "f32"), (Format::F16, "f16 or TF32"), (Format::Bf16, "bf16")];
    let like =
        narrower.into_iter().find(|(narrow, _)| (right..=right + 2).contains(&narrow.precision()));
    Some(match like {
        Some((_, name)) => {
            format!("It is only as accurate as {name}: about {right} of {all} bits are right.")
        }
        None => format!("In a typical inexact result, about {right} of {all} bits are right."),
    })
}
