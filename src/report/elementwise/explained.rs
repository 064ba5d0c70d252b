//! The account of `--at`.

use super::{sentences, summary};
use crate::findings::{Case, Elementwise, Explained, Fault, Findings, Reading, Row};
use crate::format::Format;
use crate::lists::distinct;
use crate::report::{Sentence, Table};
use crate::tensor::ARGUMENTS;
use crate::words;
use crate::words::{counted, list, short, short_count};

pub fn table(results: &Elementwise, account: &Explained) -> Table {
    let mut table = Table::new(&[
        "<variant",
        "<mode",
        ">got",
        ">exactly",
        ">ULP",
        ">steps",
        "<class",
        ">absolute?",
        ">relative?",
    ]);
    for (row, reading) in results.rows.iter().zip(&account.readings) {
        table.push([
            row.label.variant.clone(),
            row.label.mode.to_string(),
            results.format.decimal(reading.got.0),
            reading.got.to_string(),
            reading.ulp.map(short).unwrap_or_default(),
            reading.steps.map(short_count).unwrap_or_default(),
            class(reading).to_owned(),
            reading.absolute.map(short).unwrap_or_default(),
            reading.relative.map(short).unwrap_or_default(),
        ]);
    }
    table
}

fn class(reading: &Reading) -> &'static str {
    match (reading.want, reading.fault) {
        (None, _) => "undecided",
        (_, Some(Fault::Flushed)) if reading.ulp.is_some() => "flushed or misrounded",
        (_, Some(fault)) => fault.column(),
        (Some(want), None) if want == reading.got => "correct",
        _ => "misrounded",
    }
}

pub fn sentences(results: &Elementwise, account: &Explained, findings: &Findings) -> Vec<Sentence> {
    let argument =
        |(name, &value)| format!("{name} = {}", words::value(results.input_format, value));
    let input = list(ARGUMENTS.iter().zip(&account.input).map(argument));
    let wants = account.readings.iter().filter_map(|reading| reading.want);
    let wants = distinct(wants.map(|want| words::value(results.format, want)));
    let rounded = match wants.is_empty() {
        true => String::new(),
        false if wants == [account.truth.as_str()] => String::new(),
        false => format!(", which rounds to {} in {}", wants.join(" or "), results.format),
    };
    let (function, truth) = (&findings.check.function, &account.truth);
    let mut told = vec![Sentence::new(format!("At {input}, {function} is {truth}{rounded}."))];
    let rows = results.rows.iter().zip(&account.readings);
    let remarks: Vec<_> = rows
        .filter_map(|(row, reading)| {
            Some((row.label.name(), remark(row, reading, account, results.format)?))
        })
        .collect();
    for remark in distinct(remarks.iter().map(|(_, remark)| remark)) {
        let names = list(remarks.iter().filter(|other| other.1 == *remark).map(|other| &other.0));
        told.push(Sentence {
            text: format!("{names}: {}", remark.text),
            code: remark.code.clone(),
        });
    }
    told.extend(summary::twins(results).map(Sentence::new));
    told
}

/// What the table does not say of a result that is not the correct one.
fn remark(row: &Row, reading: &Reading, account: &Explained, format: Format) -> Option<Sentence> {
    let want = reading.want?;
    if let Some(Case { got, call: Some(length), .. }) =
        row.in_another_call().filter(|it| it.got != reading.got)
    {
        let (got, call) = (words::value(format, *got), counted(*length, "input"));
        return Some(Sentence::new(format!("in a call of {call} it gives {got}.")));
    }
    if want == reading.got {
        return None;
    }
    let left = reading.ulp_if_flushed.map(|ulp| format!(", with an error of {} ULP", short(ulp)));
    let left = left.unwrap_or_default();
    let mut text = vec![match (reading.fault, reading.ulp) {
        (Some(Fault::Flushed), Some(ulp)) => format!(
            "two readings, either a subnormal flushed to zero{left}, or a rounding error of {} ULP. \
             Over many inputs, it counts as flushed only in a row with other flushes.",
            short(ulp)
        ),
        (Some(Fault::Flushed), None) if reading.got.0 == 0.0 => {
            format!("a zero that a flushed subnormal would explain{left}.")
        }
        (Some(Fault::Flushed), None) => format!("a subnormal input was taken as zero{left}."),
        (Some(Fault::WrongNan), _) if reading.got.0.is_nan() => {
            "NaN in place of a number.".to_owned()
        }
        (Some(Fault::WrongNan), _) => "a number in place of NaN.".to_owned(),
        (Some(Fault::WrongInf), _) => "only one of got and want is this infinity.".to_owned(),
        (Some(Fault::WrongZeroSign), _) => "a zero of the wrong sign.".to_owned(),
        (Some(Fault::EarlyInf), _) => "infinity for an answer that is finite.".to_owned(),
        (None, _) => format!("{} off.", counted(reading.steps?, "step")),
    }];
    let input: Vec<_> = account.input.iter().map(|value| value.0).collect();
    if let Some(bound) = row.bound.as_ref().filter(|_| reading.fault.is_none()) {
        let place = match bound.at(&input) {
            None => "promises nothing here",
            Some(_) if row.tally.breaches.count > 0 => "is broken here",
            Some(_) => "allows that",
        };
        text.push(format!("Its documented bound ({}) {place}.", bound.text));
    }
    text.extend(sentences::causes(row));
    let sentence = Sentence::new(text.join(" "));
    Some(sentence.with_code(&row.label.reproducer_at(&account.input).unwrap_or_default()))
}
