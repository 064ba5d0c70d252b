//! Each row in words: how it compares with the most accurate one, and what it breaks.

use std::ptr::eq as same_row;

use super::profile::{calm_range, extent};
use super::{WRONG, diagnosis};
use crate::device::Mode;
use crate::findings::{Case, Elementwise, Fault, Findings, Measured, QuirkKind, Row};
use crate::gate::{Score, Status, Verdict};
use crate::report::Sentence;
use crate::words::{count, counted, list, percent, short};

/// Past this many rows, the table says it better.
const MOST_ROWS: usize = 8;

pub fn of_rows(results: &Elementwise, findings: &Findings) -> Vec<Sentence> {
    let scores = findings.scores();
    let mut rows: Vec<_> = results.rows.iter().zip(&scores).collect();
    rows.retain(|(row, score)| {
        results.twin_of(row).is_none() && score.tally.inputs > score.tally.undecided
    });
    let Some(&(_, best)) = rows.iter().min_by_key(|(_, score)| badness(score)) else {
        return Vec::new();
    };
    let ties = rows.iter().filter(|(_, score)| badness(score) == badness(best)).count();
    let standing = |score: &Score| match same_row(score, best) {
        true if rows.len() == 1 => None,
        true => {
            Some(if ties > 1 { "is as accurate as any" } else { "is the most accurate" }.into())
        }
        false => pace(score, best).map(|pace| format!("is {pace} {}", best.name())),
    };
    // The first variant is the one that people call, so what a mode does to it is told in full.
    let in_full = |score: &Score| match default_build(score, &scores) {
        Some(plain) if !same_row(score, best) => {
            same_row(plain, &scores[0]) && !losses(score, plain).is_empty()
        }
        _ => true,
    };
    let (mut told, brief): (Vec<_>, Vec<_>) = rows.iter().partition(|(_, score)| in_full(score));
    told.sort_by_key(|&(_, score): &(&Row, &Score)| !same_row(score, best));
    let passed = Verdict::of(findings).status == Status::Passed;
    let account = |&(row, score): &(&Row, &Score)| {
        account(results, (row, score), best, standing(score), passed)
    };
    let mut sentences: Vec<_> = told.iter().take(MOST_ROWS).map(account).collect();
    if told.len() > MOST_ROWS {
        let more = counted((told.len() - MOST_ROWS) as u64, "more row");
        sentences.push(Sentence::new(format!("The table and index.html hold {more}.")));
    }
    sentences.extend(Mode::ALL.into_iter().filter_map(|mode| of_mode(mode, &brief, &scores)));
    sentences
}

/// The bits that a row loses in an average result, a fault losing all; and then its largest error.
/// Neither is negative, so their bits are in their order.
fn badness(score: &Score) -> (u64, u64) {
    let (tally, all) = (&score.tally, f64::from(score.format.precision()));
    let lost = |bin| (Measured::step_ends(bin)[0] as f64 + 1.0).log2().min(all);
    let by_errors = tally.measured.steps.iter().map(|(&bin, &count)| count as f64 * lost(bin));
    let by_faults = Fault::ALL.map(|fault| tally[fault].count as f64 * all);
    let mean =
        by_errors.chain(by_faults).sum::<f64>() / (tally.inputs - tally.searched).max(1) as f64;
    (mean.to_bits(), tally.measured.ulp.error.to_bits())
}

/// For a row that a mode added: its variant's default build.
fn default_build<'a>(score: &Score, scores: &'a [Score]) -> Option<&'a Score> {
    let same =
        |other: &&Score| other.label.variant == score.label.variant && !same_row(*other, score);
    scores.iter().filter(same).find(|other| other.label.mode == Mode::Default)
}

/// What a row does worse than its default build, flushing apart.
fn losses(score: &Score, plain: &Score) -> Vec<String> {
    let (own, theirs) = (&score.tally, &plain.tally);
    let error = own.measured.ulp.error;
    let larger = (error > 1.1 * theirs.measured.ulp.error)
        .then(|| format!("is up to {} ULP off", short(error)));
    let added =
        WRONG.iter().map(|&fault| own[fault].count.saturating_sub(theirs[fault].count)).sum();
    let added =
        (added > 0).then(|| format!("has {} more wrong NaNs, infinities or zeros", count(added)));
    larger.into_iter().chain(added).collect()
}

/// `5.80× as fast as`, where both rows were timed.
fn pace(score: &Score, other: &Score) -> Option<String> {
    Some(match score.time_ratio(other)? {
        (ratio, noise) if ratio.max(1.0 / ratio) <= 1.0 + noise => "within timing noise of".into(),
        (ratio @ ..1.0, _) => format!("{}× as fast as", short(1.0 / ratio)),
        (ratio, _) => format!("{}× as slow as", short(ratio)),
    })
}

/// What a mode does to the rows that have no account of their own.
fn of_mode(mode: Mode, rows: &[(&Row, &Score)], scores: &[Score]) -> Option<Sentence> {
    let rows = || rows.iter().filter(|row| row.1.label.mode == mode);
    // One example of a flush is enough for a mode.
    let leader = rows().map(|row| row.1).find(|score| score.tally.flushed.count > 0);
    let effect = |&(_, score): &(&Row, &Score)| {
        let plain = default_build(score, scores)?;
        let mut effects = losses(score, plain);
        let flushed = &score.tally.flushed;
        if let Some(first) = &flushed.first {
            let shown = leader.is_some_and(|leader| same_row(leader, score));
            let example =
                if shown { format!(" ({})", score.describe(&first.case)) } else { String::new() };
            effects.push(format!("flushes for {}{example}", counted(flushed.count, "input")));
        }
        if effects.is_empty() {
            let same = score.tally.digest == plain.tally.digest;
            effects
                .push(if same { "gives the same results" } else { "is about as accurate" }.into());
        }
        let pace = pace(score, plain).filter(|pace| pace.contains('×'));
        effects.extend(pace.map(|pace| format!("is {pace} its default build")));
        Some(format!("{} {}", score.label.variant, list(effects)))
    };
    let effects: Vec<_> = rows().filter_map(effect).collect();
    let flipped = rows().find_map(|(row, score)| {
        let quirk = row.quirks.iter().find(|quirk| quirk.kind == QuirkKind::FlushChangesSign)?;
        let example = score.describe(&quirk.first);
        Some(format!(" Flushing changes a sign in {} ({example}).", score.label.variant))
    });
    let text = format!("With --{mode}, {}.{}", effects.join("; "), flipped.unwrap_or_default());
    (!effects.is_empty()).then(|| Sentence::new(text))
}

fn account(
    results: &Elementwise,
    (row, score): (&Row, &Score),
    best: &Score,
    standing: Option<String>,
    passed: bool,
) -> Sentence {
    let (tally, peak) = (&score.tally, &score.tally.measured.ulp);
    let repeats_best = !same_row(score, best) && *peak == best.tally.measured.ulp;
    let worst = peak.case.as_ref().filter(|_| tally.measured.max_steps > 0 && !repeats_best);
    let accuracy = match worst {
        Some(case) => format!("is up to {} ULP off ({})", short(peak.error), score.describe(case)),
        None if tally.misrounded + row.wrong() + tally.measured.max_steps + tally.undecided
            == 0 =>
        {
            "rounds every result correctly".to_owned()
        }
        None if tally.measured.max_steps > 0 => "has the same largest error".to_owned(),
        None if tally.measured.count > 0 => "rounds correctly, apart from what follows".to_owned(),
        None => "has no result whose error can be measured".to_owned(),
    };
    let mut text = vec![match standing {
        Some(standing) => format!("{} {standing}. It {accuracy}.", score.name()),
        None => format!("{} {accuracy}.", score.name()),
    }];
    text.extend(calm_range(results.input_format, tally).filter(|_| results.arity == 1));
    let faults = WRONG.into_iter().chain([Fault::Flushed]);
    let faults: Vec<_> =
        faults.filter_map(|fault| Some((fault, &tally[fault].first.as_ref()?.case))).collect();
    let deeds = faults
        .iter()
        .enumerate()
        .map(|(index, &(fault, case))| deed(results, score, fault, case, index == 0));
    text.extend((!faults.is_empty()).then(|| format!("It {}.", list(deeds))));
    text.extend(diagnosis::of(results, row, score));
    text.extend(
        causes(row).into_iter().filter(|_| !same_row(score, best) || results.rows.len() == 1),
    );
    let cases: Vec<_> = worst.into_iter().chain(faults.first().map(|fault| fault.1)).collect();
    let replays = cases.iter().filter_map(|case| score.replay(case));
    let sentence = replays.fold(Sentence::new(text.join(" ")), |told, at| told.with_command(&at));
    let reproducer = cases
        .last()
        .filter(|case| case.call.is_none())
        .and_then(|case| row.label.reproducer_at(&case.input));
    let blameless =
        passed || (same_row(score, best) && faults.is_empty() && results.rows.len() > 1);
    sentence.with_code(&reproducer.filter(|_| !blameless).unwrap_or_default())
}

/// `gives NaN for x ≥ 2218.07 (981 inputs)`, with an example for a row's gravest class.
fn deed(results: &Elementwise, score: &Score, fault: Fault, case: &Case, gravest: bool) -> String {
    let faults = &score.tally[fault];
    let deed = match fault {
        Fault::WrongNan if case.got.0.is_nan() => "gives NaN",
        Fault::WrongNan => "gives a number in place of NaN",
        Fault::WrongInf if case.got.0.is_infinite() => "gives a wrong infinity",
        Fault::WrongInf => "gives a finite number in place of infinity",
        other => score.deed(other),
    };
    let extent = match results.arity {
        1 => extent(results.input_format, faults, results.exhaustive),
        _ => String::new(),
    };
    let example = if gravest { format!("; {}", score.describe(case)) } else { String::new() };
    format!("{deed}{extent} ({}{example})", counted(faults.count, "input"))
}

/// Which parts of fast math change a row's results, and the approximations in its code.
pub fn causes(row: &Row) -> Vec<String> {
    let acting = row.causes.iter().filter(|cause| cause.changed > 0);
    let flags: Vec<_> = acting
        .map(|cause| format!("{} ({})", cause.flag, percent(cause.changed, cause.inputs)))
        .collect();
    let mut text = Vec::new();
    if !flags.is_empty() {
        text.push(format!("The parts of fast math that change its results: {}.", list(flags)));
    }
    if !row.approximations.is_empty() {
        text.push(format!("Its code holds {}.", list(&row.approximations)));
    }
    text
}
