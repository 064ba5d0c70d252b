//! Checks that are expected to fail.

use super::{Objection, Status, Verdict};
use crate::findings::Findings;
use crate::lists::distinct;
use crate::request::{Command, plain_name};

/// Excuses a verdict's failures. Every subject must fail, or a sound one could break unnoticed.
pub(super) fn excuse(mut verdict: Verdict, findings: &Findings, reason: &str) -> Verdict {
    let check = &findings.check;
    let subjects = distinct(findings.scores().iter().map(|score| score.label.name()));
    // The row that others are timed against need not fail, and is not excused.
    let reference = check.limits.relative_to.as_deref().map(plain_name);
    let mut objected = Vec::new();
    for objection in &mut verdict.objections {
        let subject =
            subjects.iter().map(String::as_str).find(|&it| Some(it) == objection.row.as_deref());
        objected.extend(subject);
        if objection.status == Status::Failed && (reference.is_none() || subject != reference) {
            objection.status = Status::ExpectedFailure;
            objection.text += &format!(" Expected: {reason}");
        }
    }
    let passing = subjects.iter().map(String::as_str);
    let passing = passing.filter(|&name| !objected.contains(&name) && Some(name) != reference);
    let expected = format!("passes, but is expected to fail ({reason})");
    let surprises = match verdict.objections.is_empty() {
        // The failure may lie in another shard.
        _ if check.elementwise.shard.is_some() => Vec::new(),
        true => vec![format!("It {expected}: remove expect-failure.")],
        false => passing.map(|name| format!("{name} {expected}: check it on its own.")).collect(),
    };
    let failure = |text| Objection::new(Status::Failed, text).replayed(&Command(check.clone()));
    verdict.extend(surprises.into_iter().map(failure));
    let statuses = verdict.objections.iter().map(|objection| objection.status);
    Verdict { status: statuses.max().unwrap_or(verdict.status), ..verdict }
}
