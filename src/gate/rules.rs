//! Holds each row to each limit.

use super::{Objection, Score, Status, allowance, score};
use crate::findings::{Case, Fault, Faults, Findings, Metric, Repeat, UNDECIDED_ADVICE};
use crate::format::Format;
use crate::request::{Command, Limits, plain_name};
use crate::subject::own::UserCode;
use crate::words::{apart_from, counted, short};

/// One way in which a row misses a limit.
pub(super) struct Miss {
    pub status: Status,
    pub text: String,
    pub case: Option<Case>,
}

impl Miss {
    pub fn failed(text: String, case: Option<&Case>) -> Miss {
        Miss { status: Status::Failed, text, case: case.cloned() }
    }

    pub fn other(status: Status, text: impl Into<String>) -> Miss {
        Miss { status, text: text.into(), case: None }
    }
}

pub(super) fn objections(findings: &Findings) -> Vec<Objection> {
    let (limits, scores) = (&findings.check.limits, findings.scores());
    let mut objections = score::audit::objections(findings);
    objections.extend(findings.failed.iter().map(|failed| {
        let text = format!("{} did not finish: {}", failed.variant, failed.reason);
        Objection::new(Status::Undecided, text)
            .replayed(&command_of_failed(findings, &failed.variant))
    }));
    if scores.is_empty() && findings.failed.is_empty() {
        let objection = Objection::new(Status::Undecided, "No variant ran.");
        objections.push(objection.replayed(&Command(findings.check.clone())));
    }
    if let Err(error) = limits.validate() {
        objections.push(Objection::new(Status::Refused, error.to_string()));
    }
    objections.extend(scores.iter().filter_map(|score| objection(score, misses(limits, score))));
    let command = Command(findings.check.clone());
    objections.extend(too_slow(limits, &scores).into_iter().map(|it| it.replayed(&command)));
    objections
}

/// A row's misses as one objection, with the commands that show them.
pub(super) fn objection(score: &Score, misses: Vec<Miss>) -> Option<Objection> {
    let status = misses.iter().map(|miss| miss.status).max()?;
    let told = |miss: &Miss| match &miss.case {
        Some(case) => format!("{} ({})", miss.text, score.describe(case)),
        None => miss.text.clone(),
    };
    let told: Vec<_> = misses.iter().map(told).collect();
    let text = format!("{} {}.", score.name(), told.join("; it "));
    let objection = Objection::new(status, text).against(&score.label).replayed(&score.command);
    let at = misses.iter().find_map(|miss| score.replay(miss.case.as_ref()?));
    Some(at.iter().fold(objection, Objection::replayed))
}

/// Every way in which a row misses the limits, other than by its speed.
pub(super) fn misses(limits: &Limits, score: &Score) -> Vec<Miss> {
    let tally = &score.tally;
    let is_shard = score.command.0.elementwise.shard.is_some();
    // Another shard may hold all the inputs.
    if score.has_truth && tally.inputs == 0 && !is_shard {
        return vec![Miss::other(Status::Undecided, "was judged on no input")];
    }
    if !limits.any() {
        return Vec::new();
    }
    if !score.has_truth && limits.bound_errors() {
        return vec![Miss::other(Status::Refused, "has no true value for a limit on its error")];
    }
    let mut misses = too_large(limits, score);
    let built_to_flush = score.label.mode.flushes();
    for fault in Fault::ALL {
        misses.extend(allowance::miss(score, fault, &limits.allowed(fault, built_to_flush)));
    }
    match &score.bound {
        _ if limits.documented.is_none() => {}
        // Another shard may hold the inputs that it covers.
        Some(bound) if score.bound_is_idle && tally.breaches.count == 0 && !is_shard => {
            let text = format!("was measured on no input that its bound ({bound}) covers");
            misses.push(Miss::other(Status::Undecided, text));
        }
        Some(bound) => {
            misses.extend(counted_miss(&tally.breaches, &format!("breaks its bound of {bound}")));
        }
        None => {
            misses.push(Miss::other(Status::Undecided, "has no documented bound to be held to"))
        }
    }
    if tally.undecided > 0 {
        let inputs = counted(tally.undecided, "undecided input");
        let text = format!("has {inputs} that could break a limit ({UNDECIDED_ADVICE})");
        misses.push(Miss::other(Status::Undecided, text));
    }
    if limits.bound_errors() && score.has_unscored_runs() {
        let text =
            "varies from run to run, so the one run that was scored does not bound its error";
        misses.push(Miss::other(Status::Undecided, text));
    }
    // Another shard may hold the results that have a size.
    if limits.bound_errors() && score.has_only_faults() && !is_shard {
        let text = "has only faults, so no error was measured for the limit";
        misses.push(Miss::other(Status::Undecided, text));
    }
    misses.extend(unrepeatable(score).filter(|_| limits.repeatable));
    misses
}

fn unrepeatable(score: &Score) -> Option<Miss> {
    let Some(Repeat { runs, distinct }) = score.repeat.filter(|repeat| repeat.runs > 1) else {
        return Some(Miss::other(Status::Refused, "was not repeated, as --repeatable needs"));
    };
    (distinct > 1)
        .then(|| Miss::failed(format!("gave {distinct} different results in {runs} runs"), None))
}

fn counted_miss(faults: &Faults, deed: &str) -> Option<Miss> {
    let text = || format!("{deed} for {}", counted(faults.count, "input"));
    (faults.count > 0).then(|| Miss::failed(text(), faults.first.as_ref().map(|first| &first.case)))
}

pub(super) fn too_large(limits: &Limits, score: &Score) -> Vec<Miss> {
    let measured = &score.tally.measured;
    let mut misses = Vec::new();
    let asked = [limits.max_ulp, limits.max_abs, limits.max_rel];
    for (metric, limit) in Metric::ALL.into_iter().zip(asked) {
        let (Some(limit), peak, name) = (limit, &measured[metric], metric.name()) else { continue };
        let [error, ceiling] = [peak.error, peak.at_most()].map(|error| apart_from(error, limit));
        let shown = Format::F64.decimal(limit);
        if peak.error > limit || peak.error.is_nan() {
            let text = format!("has {name} of {error}, over the limit of {shown}");
            misses.push(Miss::failed(text, peak.case.as_ref()));
        } else if peak.at_most() > limit {
            let text = format!("may have {name} of up to {ceiling}, over the limit of {shown}");
            misses.push(Miss::other(Status::Undecided, text + " (try a larger --budget)"));
        } else if peak.error == 0.0 && measured.max_steps > 0 && score.input_format.is_none() {
            misses.push(Miss::other(Status::Refused, format!("is not measured for {name}")));
        }
    }
    if let Some(limit) = limits.max_steps.filter(|&limit| measured.max_steps > limit) {
        let steps = counted(measured.max_steps, "step");
        let case = measured.farthest.as_ref().map(|farthest| &farthest.case);
        misses.push(Miss::failed(format!("is {steps} off, over the limit of {limit}"), case));
    }
    match (limits.max_error_ratio, score.error_ratio) {
        (Some(_), None) => {
            misses.push(Miss::other(Status::Refused, "has no error ratio, as only arrays do"));
        }
        (Some(limit), Some(ratio)) if ratio > limit || ratio.is_nan() => {
            let ratio = apart_from(ratio, limit);
            let text = format!("has an error ratio of {ratio}, over the limit of {limit}");
            misses.push(Miss::failed(text, None));
        }
        _ => {}
    }
    misses
}

/// The most by which noise may excuse a time that is over its limit.
const MOST_NOISE: f64 = 0.25;

/// A row is too slow only if it is so by more than the noise of both timings.
fn too_slow(limits: &Limits, scores: &[Score]) -> Vec<Objection> {
    let (Some(limit), Some(name)) = (limits.max_time_ratio, &limits.relative_to) else {
        return Vec::new();
    };
    let name = plain_name(name);
    let (references, others): (Vec<_>, Vec<_>) =
        scores.iter().partition(|score| score.label.name() == name);
    if references.is_empty() || others.is_empty() {
        let text = format!("--relative-to {name} needs that row and another to run.");
        return vec![Objection::new(Status::Refused, text)];
    }
    let miss = |score: &Score| {
        let reference = references.iter().find(|reference| reference.setting == score.setting);
        let Some((ratio, noise)) = reference.and_then(|reference| score.time_ratio(reference))
        else {
            let text = format!("{} was not timed beside {name}.", score.name());
            return Some(Objection::new(Status::Refused, text));
        };
        let (row, times) = (score.name(), short(ratio));
        let text = format!("{row} takes {times}× as long as {name}, over the limit of {limit}×.");
        if ratio > limit * (1.0 + noise) {
            return Some(Objection::new(Status::Failed, text));
        }
        let doubt = "The timings are too noisy to be sure; time them on a quiet device.";
        (ratio > limit * (1.0 + MOST_NOISE))
            .then(|| Objection::new(Status::Undecided, format!("{text} {doubt}")))
    };
    others
        .into_iter()
        .filter(|score| !score.is_untimed)
        .filter_map(|score| Some(miss(score)?.against(&score.label)))
        .collect()
}

/// The command that runs a subject of the user's that has no row, or else the whole check.
fn command_of_failed(findings: &Findings, name: &str) -> Command {
    (UserCode::of(&findings.check).unwrap_or_default().labels().find(|it| it.name() == name))
        .map_or_else(|| Command(findings.check.clone()), |label| findings.command_of(&label))
}
