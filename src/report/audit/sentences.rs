//! An audit's findings in words.

use std::collections::BTreeSet;

use super::{cause, chance_below, drawing};
use crate::findings::audit::{Audit, Audited, Difference, Outcome, Row, Seen, Verdict};
use crate::lists::distinct;
use crate::report::Sentence;
use crate::request::{AuditOptions, Probe};
use crate::words::{count, counted, list, short};

/// What varies, what could not be decided, and what `--explain` found.
pub fn findings(audit: &Audit, options: &AuditOptions) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    for subject in &audit.subjects {
        let first_to_vary = subject.run_to_run().find(|row| row.widest().is_some());
        let racing = subject.run_to_run().find(|row| cause(row) == Some("race"));
        sentences.extend(racing.or(first_to_vary).and_then(|row| run_to_run(audit, subject, row)));
    }
    for subject in &audit.subjects {
        sentences.extend(subject.row(Probe::Vary).and_then(|row| settings(audit, subject, row)));
    }
    sentences.extend(audit.subjects.iter().filter_map(arrangements));
    let varied = audit.subjects.iter().flat_map(|it| &it.rows).filter(|row| row.widest().is_some());
    let spared =
        varied.map(|row| row.check).filter(|&it| it != Probe::Vary && !options.requires(it));
    let spared: Vec<_> = BTreeSet::from_iter(spared).iter().map(Probe::to_string).collect();
    sentences.extend((!spared.is_empty()).then(|| {
        Sentence::new(format!(
            "Only with --require {} would that fail the audit.",
            spared.join(",")
        ))
    }));
    let doubts = grouped(audit, |subject| {
        let unsure = subject.rows.iter().filter(|row| row.why_inconclusive().is_some());
        let unsure: Vec<_> = unsure.filter(|row| row.widest().is_none()).collect();
        let told = |why: &str| {
            let rows = unsure.iter().filter(|row| row.why_inconclusive() == Some(why));
            format!("inconclusive for {}, since {why}.", list(rows.map(|row| row.check)))
        };
        distinct(unsure.iter().filter_map(|row| row.why_inconclusive()))
            .into_iter()
            .map(told)
            .collect()
    });
    let gaps = grouped(audit, |subject| left_out(subject, |check| options.requires(check)));
    let caveats = [grouped(audit, not_finite), Vec::from_iter(disagreement(audit))].concat();
    [sentences, doubts, caveats, gaps, drawing::sentences(audit)].concat()
}

/// The inputs on which the largest share of a subject's results could show no difference.
fn not_finite(subject: &Audited) -> Vec<String> {
    let share = |outcome: &Outcome| outcome.not_finite as f64 / outcome.values() as f64;
    let some = subject.outcomes.iter().filter(|outcome| outcome.not_finite > 0);
    let told = |outcome: &Outcome| {
        let (some, all) = (count(outcome.not_finite), counted(outcome.values(), "result"));
        format!("NaN or infinity in {some} of {all} at {}.", outcome.case)
    };
    Vec::from_iter(some.max_by(|a, b| share(a).total_cmp(&share(b))).map(told))
}

/// Two subjects of the user's that each repeat are easily taken to agree.
fn disagreement(audit: &Audit) -> Option<Sentence> {
    let own: Vec<_> = audit.subjects.iter().filter(|it| it.label.option.is_some()).collect();
    let first = own.first()?;
    let differs = |other: &&&Audited| {
        let unlike = |outcome: &Outcome| {
            first.outcome(&outcome.case).is_some_and(|theirs| theirs.digest != outcome.digest)
        };
        other.setting == first.setting && other.outcomes.iter().any(unlike)
    };
    let others: Vec<_> = own.iter().filter(differs).map(|other| other.name()).collect();
    (!others.is_empty()).then(|| {
        Sentence::new(format!(
            "The results of {} differ from those of {}. That is no part of the verdict: an audit \
             compares each subject only with itself.",
            list(others),
            first.name()
        ))
    })
}

/// What `stable` rests on, what the libraries promise, and which checks do not apply.
pub fn background(audit: &Audit, options: &AuditOptions) -> Vec<Sentence> {
    let inapplicable = grouped(audit, |subject| {
        let told = |(check, why): &(Probe, String)| format!("no {check} check, since {why}.");
        let gaps = left_out(subject, |check| !options.requires(check));
        subject.inapplicable.iter().map(told).chain(gaps).collect()
    });
    let timed = audit.subjects.iter().filter_map(Audited::time).find(|it| audit.is_largest(it.0));
    let timed = timed.map(|(case, _)| Sentence::new(format!("Times are at shape {}.", case.shape)));
    let inputs = audit.inputs.iter().map(|it| format!("{} in {}", it.name, it.element.name()));
    let inputs = (!audit.inputs.is_empty())
        .then(|| Sentence::new(format!("Shapes are those of {}.", list(inputs))));
    [
        grouped(audit, stable),
        grouped(audit, promise),
        inapplicable,
        inputs.into_iter().chain(timed).collect(),
    ]
    .concat()
}

/// The shapes that a check with a row did not try.
fn left_out(subject: &Audited, is_told: impl Fn(Probe) -> bool) -> Vec<String> {
    let mut said = Vec::new();
    for Row { check, left_out, .. } in subject.rows.iter().filter(|row| is_told(row.check)) {
        for alike in left_out.chunk_by(|a, b| a.1 == b.1) {
            let (shapes, why) = (list(alike.iter().map(|(shape, _)| shape)), &alike[0].1);
            said.push(format!("no {check} check at {shapes}, since {why}."));
        }
    }
    said
}

/// Says each thing once, after the names of the subjects that it is true of.
fn grouped(audit: &Audit, said_of: impl Fn(&Audited) -> Vec<String>) -> Vec<Sentence> {
    let said: Vec<_> = audit.subjects.iter().map(|it| (it.name(), said_of(it))).collect();
    let sentence = |text: &String| {
        let names = said.iter().filter(|(_, texts)| texts.contains(text)).map(|(name, _)| name);
        let each = if names.clone().count() > 1 { "Each of " } else { "" };
        let (text, rest) = text.split_once('\n').unwrap_or((text, ""));
        Sentence::new(format!("{each}{}: {text}", list(names))).with_code(rest)
    };
    distinct(said.iter().flat_map(|(_, texts)| texts)).into_iter().map(sentence).collect()
}

fn stable(subject: &Audited) -> Vec<String> {
    let stable: Vec<_> =
        subject.run_to_run().filter(|row| row.verdict() == Verdict::Stable).collect();
    let bound = |rows: &[&Row]| {
        let (runs, checks) = (rows[0].repeat().runs, list(rows.iter().map(|row| row.check)));
        let (unit, chance) =
            (if rows[0].check == Probe::Process { "process" } else { "run" }, chance_below(runs));
        format!(
            "{} of {checks} (a chance below {:.2}% a {unit})",
            counted(runs.into(), "run"),
            100.0 * chance
        )
    };
    let alike = |a: &&Row, b: &&Row| b.check != Probe::Process && a.repeat() == b.repeat();
    let bounds: Vec<_> = stable.chunk_by(alike).map(bound).collect();
    let shapes = list(distinct(subject.outcomes.iter().map(|outcome| &outcome.case.shape)));
    let text = format!(
        "against its own first result, no difference in {} at these shapes: {shapes}. The bounds have 95% confidence.",
        bounds.join(", or ")
    );
    Vec::from_iter((!bounds.is_empty()).then_some(text))
}

fn promise(subject: &Audited) -> Vec<String> {
    let verdicts: Vec<_> = subject.run_to_run().map(Row::verdict).collect();
    let seen = match verdicts {
        _ if verdicts.contains(&Verdict::Varies) => "it varies from run to run",
        _ if verdicts.contains(&Verdict::Inconclusive) => "the audit is inconclusive",
        _ => "no run differed",
    };
    subject.promise.iter().map(|promise| format!("{promise}. Here {seen}.")).collect()
}

/// `up to 12 ULP apart at 3490, uniform data, in 9 elements, first at index 7`.
fn extent(subject: &Audited, seen: &Seen, difference: &Difference) -> String {
    let Difference { elements, output, index, .. } = *difference;
    let outputs = subject.outcome(&seen.case).map_or(&[][..], |outcome| &outcome.outputs);
    let of_output =
        if outputs.len() > 1 { format!(" of output {}", output + 1) } else { String::new() };
    let apart = match difference.ulp {
        Some(ulp) => format!("up to {} ULP apart", count(ulp)),
        None => "some of them not finite or not comparable".to_owned(),
    };
    if matches!(outputs, [(_, shape)] if shape.iter().all(|&length| length == 1)) {
        return format!("{apart} at {}", seen.case);
    }
    let differing = counted(elements, "element");
    format!("{apart} at {}, in {differing}, first at index {index}{of_output}", seen.case)
}

/// Cancelling data makes a spread look large in ULP, so that of other data stands beside it.
fn on_other_data(row: &Row, widest: &Seen) -> String {
    let others = row.differences().filter(|(seen, _)| seen.case.data != widest.case.data);
    let told = |(seen, difference): (&Seen, &Difference)| {
        format!(" On {} data it is {} ULP.", seen.case.data, difference.ulp_text())
    };
    others.max_by_key(|(_, it)| it.ulp.unwrap_or(u64::MAX)).map(told).unwrap_or_default()
}

fn run_to_run(audit: &Audit, subject: &Audited, row: &Row) -> Option<Sentence> {
    let ((seen, difference), repeat) = (row.widest()?, row.repeat());
    let (when, usual) = match row.check {
        Probe::Repeat => ("from run to run", "as atomics and look-back scans give"),
        Probe::Load => ("beside other work", "in an order that follows the schedule"),
        _ => ("between processes", "as when an autotuner picks another kernel"),
    };
    let verdict = match cause(row) {
        Some("rounding") => format!("The spread fits reordered rounding, {usual}."),
        Some("race") => {
            "The spread is too large for reordered rounding in this format, and points to a race."
                .into()
        }
        _ => "The spread is too large for reordered rounding in this format.".to_owned(),
    };
    let smallest = subject
        .smallest
        .as_ref()
        .map(|it| format!(" The smallest shape found to show it is {it}."));
    Some(Sentence::new(format!(
        "{} varies {when}: {} distinct results in {}, {}.{}{} {verdict}{}",
        subject.name(),
        count(repeat.distinct.into()),
        counted(repeat.runs.into(), "run"),
        extent(subject, seen, difference),
        on_other_data(row, seen),
        smallest.unwrap_or_default(),
        fastest_stable(audit, subject).unwrap_or_default(),
    )))
}

fn fastest_stable(audit: &Audit, varying: &Audited) -> Option<String> {
    let (case, own) = varying.time()?;
    let is_stable = |it: &&Audited| it.run_to_run().all(|row| row.verdict() == Verdict::Stable);
    let stable = audit.subjects.iter().filter(is_stable);
    let times = stable.filter_map(|it| Some((it, it.outcome(case)?.ms?.median)));
    let (fastest, ms) = times.min_by(|a, b| a.1.total_cmp(&b.1))?;
    let (name, ratio) = (fastest.name(), short(ms / own.median));
    Some(format!(" The fastest stable variant is {name}, which takes {ratio}× as long."))
}

fn settings(audit: &Audit, subject: &Audited, row: &Row) -> Option<Sentence> {
    let first = match audit.first_setting(subject)?.setting.as_str() {
        "" => "nothing set",
        setting => setting,
    };
    let results = match row.widest() {
        Some((seen, difference)) if difference.elements == 0 => {
            format!("differs at {} {}.", seen.case, difference.how)
        }
        Some((seen, difference)) => {
            format!(
                "gives other results, {}.{}",
                extent(subject, seen, difference),
                on_other_data(row, seen)
            )
        }
        None if row.verdict() == Verdict::Stable => "gives the same bits.".to_owned(),
        None => "shows no difference of its own.".to_owned(),
    };
    let speed = audit.speed_up(subject).map(|ratio| format!(" It is {}× as fast.", short(ratio)));
    Some(Sentence::new(format!(
        "Against {first}, {} {results}{}",
        subject.name(),
        speed.unwrap_or_default()
    )))
}

fn arrangements(subject: &Audited) -> Option<Sentence> {
    let told = |row: &Row| {
        let (seen, difference) = row.widest()?;
        let size =
            if cause(row) == Some("rounding") { "" } else { ", which is more than rounding" };
        Some(format!(
            "the {} ({}, {}{size})",
            row.check,
            difference.how,
            extent(subject, seen, difference)
        ))
    };
    let rows = subject.rows.iter().filter(|row| Probe::ARRANGEMENTS.contains(&row.check));
    let all: Vec<_> = rows.filter_map(told).collect();
    (!all.is_empty())
        .then(|| Sentence::new(format!("{} depends on {}.", subject.name(), all.join("; on "))))
}
