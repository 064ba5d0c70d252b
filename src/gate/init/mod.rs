//! Writes a first gate file from measured values.

mod limits;
mod narrower;

use serde_json::Value as Json;

use super::{Plan, Run, Score};
use crate::device::DeviceChoice;
use crate::error::{Result, cannot_run};
use crate::findings::{Findings, Label};
use crate::lists::distinct;
use crate::request::{ArrayOptions, Check, Command, Limits};
use crate::words::{counted, printable};

/// One subject of a check, over all the shapes and data that it ran on.
struct Measurement<'a> {
    name: String,
    /// Runs this subject alone, with no limit.
    check: Check,
    findings: &'a Findings,
    rows: Vec<Score>,
}

/// A gate that the subjects of `plan` pass and that zeros fail. `measure` runs checks: the plan's,
/// and then narrower ones for the subjects whose errors are large only in places.
pub fn gate_file(plan: &Plan, measure: impl Fn(&Plan) -> Result<Run>) -> Result<String> {
    let run = measure(plan)?;
    let mut tables = Vec::new();
    let mut comments = vec![format!("Each limit is what was measured: {}.", run.title())];
    for whole in measurements(&run)? {
        let mut found = Vec::from_iter(whole.limited().map(|check| (whole.name.clone(), check)));
        for (place, check) in whole.narrower() {
            for part in measurements(&measure(&Plan::of(&check)?)?)? {
                found
                    .extend(part.limited().map(|check| (format!("{} {place}", whole.name), check)));
            }
        }
        if found.is_empty() {
            comments.push(format!("{} is left out: {}.", whole.name, whole.why_unlimited()));
        } else if found[0].0 != whole.name {
            comments.push(format!(
                "{} has a limit on its error only in part of its inputs.",
                whole.name
            ));
            tables.extend(whole.held_to_its_faults().map(|check| (whole.name.clone(), check)));
        }
        tables.extend(found);
    }
    if tables.is_empty() {
        return Err(cannot_run!("no limit would protect anything. {}", comments[1..].join(" ")));
    }
    let comments: String = comments.iter().map(|it| format!("# {}\n", printable(it))).collect();
    Ok(comments + &toml_of(tables))
}

fn measurements(run: &Run) -> Result<Vec<Measurement<'_>>> {
    let all: Vec<_> = run.findings().flat_map(Measurement::each_of).collect();
    if all.is_empty() || !run.status().is_green() {
        let objections = run.checks.iter().flat_map(|entry| &entry.verdict.objections);
        let reasons: String = objections.map(|it| format!("\n{}", it.text)).collect();
        return Err(cannot_run!("the measurement did not finish:{reasons}"));
    }
    if let Some(score) = all.iter().flat_map(|it| &it.rows).find(|it| it.tally.undecided > 0) {
        let (name, inputs) = (score.name(), counted(score.tally.undecided, "undecided input"));
        return Err(cannot_run!(
            "no limit could pass: {name} has {inputs}; leave them out with --range"
        ));
    }
    Ok(all)
}

impl Measurement<'_> {
    fn each_of(findings: &Findings) -> Vec<Measurement<'_>> {
        let (scores, whole) = (findings.scores(), &findings.check);
        let of_subject = |label: &Label| {
            let rows: Vec<_> = scores.iter().filter(|it| it.label == *label).cloned().collect();
            let alone = rows[0].command.0.clone();
            let array =
                ArrayOptions { accumulator: alone.array.accumulator, ..whole.array.clone() };
            let name = match label.name() {
                row if label.variant == whole.function => row,
                row => format!("{} {row}", whole.function),
            };
            let check =
                Check { limits: Limits::default(), data: whole.data.clone(), array, ..alone };
            Measurement { name, check, findings, rows }
        };
        distinct(scores.iter().map(|score| &score.label)).into_iter().map(of_subject).collect()
    }

    fn why_unlimited(&self) -> &'static str {
        match self.rows.iter().any(Score::has_unscored_runs) {
            true => "its results vary from run to run",
            false => "zeros would pass any limit that it passes",
        }
    }
}

fn toml_of(tables: Vec<(String, Check)>) -> String {
    let device = tables[0].1.device;
    let shared = tables.iter().all(|(_, check)| check.device == device);
    let mut text = String::new();
    if shared && device != DeviceChoice::Auto {
        text += &format!("\n[defaults]\ndevice = \"{device}\"\n");
    }
    for (name, mut check) in tables {
        check.device = if shared { DeviceChoice::Auto } else { check.device };
        text += &format!("\n[[check]]\nname = {}\n", toml::Value::from(name));
        text += &format!("function = {}\n", toml::Value::from(check.function.as_str()));
        for (key, value) in Command(check).options() {
            text += &format!("{key} = {}\n", toml_text(&value));
        }
    }
    text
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
