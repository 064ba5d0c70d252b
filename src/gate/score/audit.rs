//! An audit's subjects as scores, and the objections to their variation.

use super::{Score, of_results};
use crate::device::DeviceChoice;
use crate::findings::audit::{Audit, Audited, Difference};
use crate::findings::{Findings, Results, Tally};
use crate::gate::{Objection, Status};
use crate::request::{Command, Probe};
use crate::words::list;

pub(super) fn scores(audit: &Audit, findings: &Findings) -> Vec<Score> {
    let under = |(setting, results): &(String, Results)| {
        let mut scores = of_results(results, findings);
        for score in &mut scores {
            let is_it = |it: &&Audited| it.label.name() == score.label.name();
            score.command = audit
                .subjects
                .iter()
                .find(is_it)
                .map_or(score.command.clone(), |it| command(findings, it));
            // An audit takes no --at.
            score.input_format = None;
            score.setting = [score.setting.as_str(), setting].join(" ").trim().to_owned();
        }
        scores
    };
    let unscored =
        audit.subjects.iter().filter(|_| audit.accuracy.is_empty()).map(|subject| Score {
            setting: subject.setting.clone(),
            has_truth: false,
            time: subject.time().map(|(_, ms)| ms),
            ..Score::new(
                &subject.label,
                command(findings, subject),
                findings.check.dtype,
                Tally::default(),
            )
        });
    audit.accuracy.iter().flat_map(under).chain(unscored).collect()
}

/// What keeps an audit from being green even with no limit.
pub fn objections(findings: &Findings) -> Vec<Objection> {
    let Results::Audit(audit) = &findings.results else { return Vec::new() };
    let mut objections = Vec::new();
    for subject in &audit.subjects {
        let all = <Probe as clap::ValueEnum>::value_variants().iter().copied();
        let required = all.filter(|&check| findings.check.audit.requires(check));
        let required = required.chain(subject.row(Probe::Vary).map(|row| row.check));
        let faults: Vec<_> =
            required.filter_map(|check| Some((check, fault(findings, subject, check)?))).collect();
        for alike in faults.chunk_by(|a, b| a.1 == b.1) {
            let (status, what) = &alike[0].1;
            let checks = list(alike.iter().map(|(check, _)| check));
            let text = format!("{} {what} ({checks}).", subject.name());
            objections.push(
                Objection::new(*status, text)
                    .against(&subject.label)
                    .replayed(&command(findings, subject)),
            );
        }
    }
    objections
}

fn fault(findings: &Findings, subject: &Audited, check: Probe) -> Option<(Status, String)> {
    let Some(row) = subject.row(check) else {
        let why = subject.why_absent(check);
        return Some((Status::Undecided, format!("has no {check} check, since {why}")));
    };
    let limit = findings.check.audit.max_diff.filter(|_| check == Probe::Vary);
    let is_within =
        |it: &Difference| limit.zip(it.ulp).is_some_and(|(limit, ulp)| ulp as f64 <= limit);
    match row.widest() {
        Some((_, widest)) if !is_within(widest) => Some((
            Status::Failed,
            match check {
                Probe::Vary => {
                    let over = limit.map(|limit| format!(", over the limit of {limit}"));
                    let ulp = widest.ulp_text();
                    format!(
                        "differs from the first setting by {ulp} ULP{}",
                        over.unwrap_or_default()
                    )
                }
                _ => "varies".to_owned(),
            },
        )),
        _ => row.why_inconclusive().map(|_| (Status::Undecided, "is inconclusive".to_owned())),
    }
}

/// The command that audits one subject alone.
pub fn command(findings: &Findings, subject: &Audited) -> Command {
    let mut check = findings.command_of(&subject.label).0;
    if findings.device.id != DeviceChoice::Cpu {
        check.device = findings.check.device;
    }
    if subject.label.option.is_some() {
        check.array.accumulator = None;
    } else if subject.promise.is_none() && !check.variant.iter().any(|name| name == "thrust") {
        check.include_dir.clear();
    }
    Command(check)
}
