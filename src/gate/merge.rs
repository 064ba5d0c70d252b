//! Joins the shards of a run into the run that was not split.

use std::collections::HashMap;

use super::{Entry, Part, Planned, Run};
use crate::device::{DeviceChoice, DeviceInfo};
use crate::error::{Result, usage};
use crate::findings::{Covered, Elementwise, Findings, Label, Results};
use crate::lists::distinct;
use crate::words::list;

/// Merges shards, each given with the name of its file.
pub fn merge(mut shards: Vec<(String, Run)>, has_baseline: bool) -> Result<Run> {
    let part = complete_set(&shards)?;
    shards.sort_by_key(|(_, run)| run.part.as_ref().map(|part| part.shard.index));
    let mut pieces = HashMap::<&str, Vec<_>>::new();
    for (file, run) in &shards {
        for entry in &run.checks {
            pieces.entry(&entry.name).or_default().push((file.as_str(), entry));
        }
    }
    let mut checks = Vec::new();
    for name in &part.names {
        let pieces = pieces.remove(name.as_str()).unwrap_or_default();
        let entry = merge_check(&pieces, shards.len(), part.of_gate);
        let entry = entry.map_err(|error| error.within(name))?;
        let has_no_limit = entry.findings.as_ref().is_some_and(|it| !it.check.asks_for_verdict());
        if part.of_gate && has_no_limit && !has_baseline {
            return Err(usage!("{name} has no limit, so it cannot fail: give merge a --baseline"));
        }
        checks.push(entry);
    }
    Ok(Run { part: None, checks, ..shards.swap_remove(0).1 })
}

/// What the shards share, if they are all the shards of one run, once each.
fn complete_set(shards: &[(String, Run)]) -> Result<Part> {
    let mut seen: Vec<(&String, &Run, &Part)> = Vec::new();
    for (file, run) in shards {
        let part = run.part.as_ref().ok_or_else(|| usage!("{file} is not a shard"))?;
        if run.partial {
            return Err(usage!("{file} was interrupted; run shard {} again", part.shard));
        }
        if let Some((other, ..)) =
            seen.iter().find(|other| other.2.shard == part.shard && other.2.plan == part.plan)
        {
            return Err(usage!("shard {} is repeated, in {other} and {file}", part.shard));
        }
        seen.push((file, run, part));
        let (first, first_run, first_part) = seen[0];
        let differences = [
            ("number of shards", part.shard.count != first_part.shard.count),
            ("checks or options, or the files that those name", part.plan != first_part.plan),
            ("version of mathcheck", run.environment.mathcheck != first_run.environment.mathcheck),
        ];
        if let Some((what, _)) = differences.iter().find(|difference| difference.1) {
            return Err(usage!("{first} and {file} are mismatched: they differ in their {what}"));
        }
    }
    let part = seen.first().ok_or_else(|| usage!("there is no shard to merge"))?.2;
    let absent = |index: &u32| seen.iter().all(|other| other.2.shard.index != *index);
    let missing: Vec<_> = (1..=part.shard.count).filter(absent).take(10).collect();
    if !missing.is_empty() {
        let (found, count) = (seen.len(), part.shard.count);
        return Err(usage!("only {found} of {count} shards are here; missing: {}", list(missing)));
    }
    Ok(part.clone())
}

fn merge_check(pieces: &[(&str, &Entry)], shards: usize, in_gate: bool) -> Result<Entry> {
    let without_rows = |entry: &Entry| {
        entry.findings.as_ref().is_none_or(|it| !it.has_results() || !it.failed.is_empty())
    };
    let broken =
        pieces.iter().filter(|(_, entry)| without_rows(entry) && !entry.verdict.status.is_green());
    if let Some((_, entry)) = broken.max_by_key(|(_, entry)| entry.verdict.status) {
        // Part of a sweep must not pass for the whole of it.
        let findings =
            entry.findings.clone().filter(|found| found.check.elementwise.shard.is_none());
        return Ok(Entry { findings, ..(*entry).clone() });
    }
    let found: Vec<_> =
        pieces.iter().filter_map(|(file, entry)| Some((*file, entry.findings.as_ref()?))).collect();
    let (&(first_file, first), others) =
        found.split_first().ok_or_else(|| usage!("no shard ran it"))?;
    let expected = if first.check.elementwise.shard.is_some() { shards } else { 1 };
    if found.len() != expected {
        return Err(usage!("it is in {} shards, and should be in {expected}", found.len()));
    }
    let mut whole = first.clone();
    for (file, other) in others {
        let mismatched =
            |what| usage!("{first_file} and {file} are mismatched: they differ in their {what}");
        add(&mut whole, other).map_err(mismatched)?;
    }
    whole.check.elementwise.shard = None;
    let Entry { name, expected_failure, .. } = pieces[0].1.clone();
    // Only a group's member can have been green without rows.
    let planned =
        Planned { name, check: whole.check.clone(), expected_failure, in_group: true, in_gate };
    Ok(planned.judge(Ok(whole)))
}

/// Adds a shard's findings, or says in what they do not match.
fn add(whole: &mut Findings, shard: &Findings) -> std::result::Result<(), &'static str> {
    let kind = |device: &DeviceInfo| DeviceInfo {
        id: DeviceChoice::Auto,
        processors: 0,
        ..device.clone()
    };
    if whole.rules != shard.rules {
        return Err("version of mathcheck");
    }
    if kind(&whole.device) != kind(&shard.device) {
        return Err("device, driver or compiler");
    }
    whole.notes = distinct([&whole.notes[..], &shard.notes].concat());
    match (&mut whole.results, &shard.results) {
        (Results::None, Results::None) => Ok(()),
        (Results::Elementwise(whole), Results::Elementwise(shard)) => add_rows(whole, shard),
        _ => Err("rows"),
    }
}

fn add_rows(whole: &mut Elementwise, shard: &Elementwise) -> std::result::Result<(), &'static str> {
    let identity = |label: &Label| (label.name(), label.device.clone(), label.code.clone());
    let rows = |results: &Elementwise| {
        results.rows.iter().map(|row| identity(&row.label)).collect::<Vec<_>>()
    };
    if rows(whole) != rows(shard) {
        return Err("rows or compiled code");
    }
    for (row, other) in whole.rows.iter_mut().zip(&shard.rows) {
        row.bound_is_idle &= other.bound_is_idle;
        row.tally.merge(&other.tally);
        row.repeat =
            other.repeat.into_iter().chain(row.repeat).max_by_key(|repeat| repeat.distinct);
    }
    for covered in &shard.coverage {
        Covered::add(&mut whole.coverage, &covered.data, covered.inputs);
    }
    whole.exhaustive &= shard.exhaustive;
    whole.scored_by_mpfr += shard.scored_by_mpfr;
    whole.self_checked += shard.self_checked;
    whole.seconds += shard.seconds;
    Ok(())
}
