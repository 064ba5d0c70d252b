//! Writes a first gate file from measured values.

use serde_json::Value as Json;

use super::{Class, Limits, ROOM_TO_VARY, Score, sense};
use crate::check::{ArrayOptions, Check};
use crate::device::DeviceChoice;
use crate::error::{Result, cannot_run};
use crate::findings::{Fault, Findings, Label, Vendor};
use crate::lists::distinct;
use crate::report::number::counted;
use crate::report::text::{bullets, printable};
use crate::report::{Command, Run};

/// A gate with a check for each variant and mode of a run, which that run would pass.
pub fn gate_file(run: &Run) -> Result<String> {
    let checks: Vec<_> = run.findings().flat_map(checks).collect();
    if checks.is_empty() || !run.status().is_green() {
        return Err(cannot_run!("the measurement did not finish:\n{}", bullets(&run.objections())));
    }
    if let Some(score) = run.findings().flat_map(Findings::scores).find(|it| it.tally.undecided > 0)
    {
        let (name, inputs) = (score.name(), counted(score.tally.undecided, "undecided input"));
        return Err(cannot_run!(
            "no limit could pass: {name} has {inputs}; leave them out with --range"
        ));
    }
    let mut text = format!("# Each limit is what was measured: {}.\n", printable(&run.title()));
    let device = checks[0].1.device;
    let shared = checks.iter().all(|(_, check)| check.device == device);
    if shared && device != DeviceChoice::Auto {
        text += &format!("\n[defaults]\ndevice = \"{device}\"\n");
    }
    for (name, mut check) in checks {
        // Errors as large as the results admit no limit that means anything.
        let hopeless = sense::check(&check).is_err();
        let varies = !check.limits.bound_errors();
        if hopeless {
            check.limits = Limits { max_steps: Some(2), ..Limits::default() };
        }
        check.device = if shared { DeviceChoice::Auto } else { check.device };
        text += &format!("\n[[check]]\nname = {}\n", toml::Value::from(name));
        text += &format!("function = {}\n", toml::Value::from(check.function.as_str()));
        for (key, value) in Command(check).options() {
            text += &format!("{key} = {}\n", toml_text(&value));
        }
        if hopeless {
            text += "expect-failure = \"some of its errors are as large as its results\"\n";
        } else if varies {
            text += "expect-failure = \"its results vary from run to run\"\n";
        }
    }
    Ok(text)
}

/// A named check for each subject, over all the shapes and data that it ran on.
fn checks(findings: &Findings) -> Vec<(String, Check)> {
    let (scores, whole) = (findings.scores(), &findings.check);
    let check = |label: &Label| {
        let rows: Vec<_> = scores.iter().filter(|score| score.label == *label).collect();
        let alone = rows[0].command.0.clone();
        let array = ArrayOptions { accumulator: alone.array.accumulator, ..whole.array.clone() };
        let name = match label.name() {
            row if label.variant == whole.function => row,
            row => format!("{} {row}", whole.function),
        };
        let mut check = Check { limits: limits(&rows), data: whole.data.clone(), array, ..alone };
        // Near its zeros, a function may have only the vendor's absolute bound.
        let keeps_bound = |score: &&Score| {
            score.bound.is_some() && !score.bound_is_idle && score.tally.breaches.count == 0
        };
        if rows.iter().all(keeps_bound) && sense::check(&check).is_err() {
            (check.limits.max_ulp, check.limits.documented) = (None, Some(Vendor::Cuda));
        }
        (name, check)
    };
    distinct(scores.iter().map(|score| &score.label)).into_iter().map(check).collect()
}

fn limits(rows: &[&Score]) -> Limits {
    if rows.iter().any(|score| score.has_unscored_runs()) {
        return Limits { repeatable: true, ..Limits::default() };
    }
    let repeats = || rows.iter().map(|score| score.repeat);
    let steady = repeats().flatten().all(|repeat| repeat.distinct == 1);
    let above = |least: f64, error: fn(&Score) -> f64| {
        let largest = rows.iter().map(|score| error(score)).fold(least, f64::max);
        rounded_up(largest * if steady { 1.0 } else { ROOM_TO_VARY })
    };
    let expected = |fault: Fault| fault == Fault::Flushed && rows[0].label.mode.flushes();
    let seen = |class: &Class| {
        !expected(class.fault()) && rows.iter().any(|score| score.tally[class.fault()].count > 0)
    };
    let is_array = rows[0].error_ratio.is_some();
    Limits {
        max_ulp: (!is_array).then(|| above(0.5, |score| score.tally.measured.ulp.at_most())),
        max_error_ratio: is_array.then(|| above(1.0, |score| score.error_ratio.unwrap_or(0.0))),
        allow: <Class as clap::ValueEnum>::value_variants().iter().copied().filter(seen).collect(),
        repeatable: steady && repeats().all(|repeat| repeat.is_some_and(|repeat| repeat.runs > 1)),
        ..Limits::default()
    }
}

/// The least number of three digits that is not below `value`.
fn rounded_up(value: f64) -> f64 {
    let digits =
        rug::Float::with_val(53, value).to_string_radix_round(10, Some(3), rug::float::Round::Up);
    digits.parse().unwrap_or(value)
}

fn toml_text(value: &Json) -> String {
    match value {
        Json::Array(items) if items.len() == 1 => toml_text(&items[0]),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(toml_text).collect::<Vec<_>>().join(", "))
        }
        Json::String(text) => toml::Value::from(text.as_str()).to_string(),
        other => other.to_string(),
    }
}
