//! What holds for the rows together: shared code, documented bounds, repeats and coverage.

use crate::catalog::Function;
use crate::findings::{Covered, Elementwise, Findings, Row, UNDECIDED_ADVICE};
use crate::gate::Score;
use crate::lists::distinct;
use crate::report::Sentence;
use crate::request::Vendor;
use crate::tensor::ARGUMENTS;
use crate::words::{apart_from, count, counted, list, short};

pub fn all(results: &Elementwise, findings: &Findings) -> Vec<Sentence> {
    let repeats = results.rows.iter().filter_map(|row| row.repeat);
    let fewest = repeats.clone().map(|repeat| repeat.runs).min();
    let steady = fewest.filter(|_| repeats.clone().all(|repeat| repeat.distinct == 1));
    let again =
        if findings.check.limits.repeatable { ", or in a second run of every input" } else { "" };
    let steady =
        steady.map(|runs| format!(" No row's bits differed in {runs} runs of samples{again}."));
    let longest = results.rows.iter().filter_map(|row| row.longest_call).min();
    let calls = longest.map(|it| format!(" Calls of 1 to {} were compared.", counted(it, "input")));
    let coverage =
        coverage(results, findings) + &calls.unwrap_or_default() + &steady.unwrap_or_default();
    let calm = [twins(results), bounds_kept(results), Some(coverage)];
    alarms(results, findings)
        .into_iter()
        .chain(calm.into_iter().flatten().map(Sentence::new))
        .collect()
}

pub fn headlines(results: &Elementwise, findings: &Findings) -> Vec<Sentence> {
    let coverage = match (results.exhaustive, findings.check.elementwise.shard) {
        (true, None) => "Every input in range was judged.",
        _ => "Not every input was judged, so each maximum is a lower bound.",
    };
    [alarms(results, findings), vec![Sentence::new(coverage)]].concat()
}

/// Broken bounds, results that vary, and what was left undecided.
fn alarms(results: &Elementwise, findings: &Findings) -> Vec<Sentence> {
    let mut sentences = Vec::new();
    for (row, score) in results.rows.iter().zip(findings.scores()) {
        let (name, peak) = (score.name(), &score.tally.measured.ulp);
        sentences.extend(breach(row, &score).filter(|_| results.twin_of(row).is_none()));
        let mut say = |text: String| sentences.push(Sentence::new(format!("{name} {text}.")));
        if let Some(repeat) = row.repeat.filter(|repeat| repeat.distinct > 1) {
            say(format!("gave {} different results in {} runs", repeat.distinct, repeat.runs));
        }
        if score.tally.undecided > 0 {
            let inputs = counted(score.tally.undecided, "undecided input");
            say(format!("has {inputs}, which no other figure counts; {UNDECIDED_ADVICE}"));
        }
        if peak.at_most() > peak.error + 1e-6 {
            let ceiling = apart_from(peak.at_most(), peak.error);
            say(format!(
                "has unranked results that may be up to {ceiling} ULP off; try a larger --budget"
            ));
        }
    }
    sentences
}

fn vendor(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Cuda => "CUDA",
        Vendor::Opencl => "OpenCL",
    }
}

fn breach(row: &Row, score: &Score) -> Option<Sentence> {
    let (bound, breaches) = (row.bound.as_ref()?, &score.tally.breaches);
    let case = &breaches.first.as_ref()?.case;
    let sentence = Sentence::new(format!(
        "{} is outside {}'s documented bound ({}) for {}, first {}.",
        score.name(),
        vendor(bound.vendor),
        bound.text,
        counted(breaches.count, "input"),
        score.describe(case)
    ));
    Some(score.replay(case).iter().fold(sentence, Sentence::with_command))
}

fn bounds_kept(results: &Elementwise) -> Option<String> {
    let kept =
        results.rows.iter().filter(|row| row.tally.breaches.count == 0 && !row.bound_is_idle);
    let kept: Vec<_> =
        kept.filter_map(|row| Some((row.bound.as_ref()?, row.label.name()))).collect();
    let group = |text: &String| {
        let names = kept.iter().filter(|row| &row.0.text == text).map(|row| &row.1);
        format!("{} ({text})", list(names))
    };
    let groups: Vec<_> =
        distinct(kept.iter().map(|row| &row.0.text)).into_iter().map(group).collect();
    let vendor = vendor(kept.first()?.0.vendor);
    Some(format!(
        "Measured errors are within {vendor}'s documented bound for {}.",
        groups.join("; ")
    ))
}

pub fn twins(results: &Elementwise) -> Option<String> {
    let group = |first: &Row| {
        let twins = results.rows.iter().filter(|row| results.twin_of(row) == Some(&first.label));
        let names: Vec<_> = [first].into_iter().chain(twins).map(|row| row.label.name()).collect();
        (names.len() > 1).then(|| format!("{} compiled to the same code.", list(names)))
    };
    let groups: Vec<_> = results.rows.iter().filter_map(group).collect();
    (!groups.is_empty()).then(|| groups.join(" "))
}

fn coverage(results: &Elementwise, findings: &Findings) -> String {
    let options = &findings.check.elementwise;
    let total = counted(results.coverage.iter().map(|covered| covered.inputs).sum(), "input");
    let range = (!options.range.is_empty()).then(|| format!(" in {}", list(&options.range)));
    let shard = options.shard.map(|shard| format!(" of shard {shard}"));
    let function = Function::resolve(&findings.check.function, results.input_format).ok();
    let whole = function.and_then(|function| function.whole()).map(|whole| {
        let (name, [low, high]) = (ARGUMENTS[whole.position], whole.usual());
        let is_given = |covered: &Covered| ["file", "given"].contains(&covered.data.as_str());
        match options.range.len() > whole.position || results.coverage.iter().any(is_given) {
            false if whole.is_order => format!(" with an integer {name} from {low} to {high}"),
            _ => format!(" with an integer {name}"),
        }
    });
    let scope: String = [range, whole, shard].into_iter().flatten().collect();
    let kinds = results.coverage.iter().filter(|covered| covered.inputs > 0);
    let kinds = list(kinds.map(|covered| match (covered.data.as_str(), results.coverage.len()) {
        ("file", 1) => "from a file".to_owned(),
        ("search", _) => {
            format!("{} tried by the search, which only the maxima count", count(covered.inputs))
        }
        (kind, _) => format!("{} {kind}", count(covered.inputs)),
    }));
    let covered = if results.exhaustive {
        format!("all {total}{scope}")
    } else {
        format!("{total}{scope} ({kinds}), so each maximum is a lower bound")
    };
    let checked = match results.self_checked {
        0 => String::new(),
        checked => format!(", and {} more as a check on the screen", count(checked)),
    };
    let (seconds, scored) = (short(results.seconds), count(results.scored_by_mpfr));
    format!(
        "Each row was judged on {covered}. That took {seconds} s; MPFR scored {scored}{checked}."
    )
}
