//! One elementwise check, from its job to its findings.

use std::time::Instant;

use super::bench::{Bench, Candidate};
use super::calls::Calls;
use super::explain::explain;
use super::flushing::{self, Evidence};
use super::lineup::Lineup;
use super::quirks::quirks;
use super::same_code::SameCode;
use super::search::search;
use super::speed::Stopwatch;
use super::sweep::{self, FEW_INPUTS, sweep};
use super::{Job, causes, idle_bounds, repeat, screen};
use crate::error::{Error, Result};
use crate::findings::{
    Absent, Covered, Elementwise, Explained, Findings, Observer, Repeat, Results, Row, Start, Tally,
};
use crate::inputs::{Part, Parts};

pub fn run(job: &Job, start: Start, observer: &dyn Observer) -> Result<Findings> {
    let (function, inputs) = (job.function(), &job.inputs);
    let recording = inputs.has_recorded_results().then(|| inputs.plan(false)).transpose()?;
    let columns = recording.iter().flat_map(|plan| &plan.recorded).map(|(name, _)| name.as_str());
    let (device, mut findings) = start(&job.picks.without_recorded(columns))?;
    let mut plan = recording.map_or_else(|| inputs.plan(device.is_gpu()), Ok)?;
    let recorded: Vec<_> = plan.recorded.iter().map(|(name, _)| name.as_str()).collect();
    let lineup = Lineup::new(job, device.is_gpu(), &recorded)?;
    findings.unavailable.clone_from(&lineup.unavailable);
    let mut candidates = lineup.build(&device, std::mem::take(&mut plan.recorded))?;
    if candidates.is_empty() {
        return Ok(findings);
    }
    let same_code = SameCode::among(candidates.iter().map(|row| {
        let code = row.expression().map(|it| (&*it.listing, &*it.definition.flags));
        (code, row.terms.bound.as_ref())
    }));
    let streams: Vec<_> = plan.parts.iter().map(|part| &part.stream).collect();
    let mut bench = Bench::new(function, &device, same_code.distinct(&candidates), &streams)?;
    let mut results = judge(job, &plan, &mut bench, observer)?;

    results.rows = same_code.spread(&results.rows).cloned().collect();
    for ((candidate, row), judged) in
        candidates.iter_mut().zip(&mut results.rows).zip(same_code.spread(&bench.rows))
    {
        (row.label, row.bound) = (candidate.label.clone(), candidate.terms.bound.clone());
        row.loses_tiny_results &= !row.label.mode.flushes();
        candidate.failure.clone_from(&judged.failure);
    }
    if job.is_timed {
        causes::add(&bench, &plan.parts, job.inputs.seed, &mut candidates, &mut results.rows)?;
    }

    findings.failed = candidates.iter().filter_map(Candidate::absence).collect();
    results.rows = of_sound_rows(results.rows, &candidates);
    if let Some(Explained { readings, .. }) = &mut results.explained {
        *readings = of_sound_rows(same_code.spread(readings).cloned(), &candidates);
    }
    if !results.rows.is_empty() {
        findings.results = Results::Elementwise(results);
    }
    Ok(findings)
}

/// Results with a row for each of the bench's, even those that fail on the way.
fn judge(
    job: &Job,
    plan: &Parts,
    bench: &mut Bench,
    observer: &dyn Observer,
) -> Result<Elementwise> {
    let (function, parts) = (bench.function, &plan.parts);
    let many = parts.iter().map(|part| part.stream.count()).sum::<u64>() > FEW_INPUTS;
    let source = screen::source(function, &bench.bounds(), bench.device.is_gpu()).filter(|_| many);
    let program = source.map(|source| bench.device.compile(&source)).transpose()?;

    let is_first_shard = job.shard.index == 1;
    let has_own_loop = is_first_shard && bench.rows.iter().any(|row| row.own_loop().is_some());
    // Bit patterns at random would hold few everyday values and no edge.
    let typical =
        if plan.exhaustive && has_own_loop { &job.inputs.generated(FEW_INPUTS) } else { parts };
    let calls = has_own_loop.then(|| Calls::begin(bench, typical, job.inputs.seed)).transpose()?;
    let spots = if plan.exhaustive { &job.inputs.spot_checks() } else { parts };
    let evidence = flushing::survey(bench, spots, job.inputs.seed)?;
    for (row, evidence) in bench.rows.iter_mut().zip(&evidence) {
        // One input is too little evidence, so there the mode is believed.
        row.terms.flushes =
            evidence.flushes() || (job.inputs.only_input().is_some() && row.label.mode.flushes());
    }

    let start = Instant::now();
    let mut swept = sweep(job, bench, parts, program.as_ref(), observer)?;
    if job.search.is_some() && bench.any_left() {
        search(job, bench, parts, &mut swept.tallies, start, observer)?;
        let live = swept.tallies.iter().zip(&bench.rows).filter(|(_, row)| row.failure.is_none());
        let searched = live.map(|(tally, _)| tally.searched).min().unwrap_or(0);
        Covered::add(&mut swept.coverage, "search", searched);
    }
    let seconds = start.elapsed().as_secs_f64();

    let rows = bench.rows.iter().zip(swept.tallies).zip(evidence);
    let mut rows: Vec<_> = rows.map(|((row, tally), seen)| untimed(row, tally, seen)).collect();
    idle_bounds::mark(bench, parts, job.inputs.seed, &mut rows)?;
    let explained =
        job.inputs.only_input().map(|input| explain(bench, &parts[0], input)).transpose()?;
    if bench.rows.iter().any(|row| row.subject().is_some()) && job.is_timed {
        let edge = spots.iter().find(|part| part.name == "edge").filter(|_| is_first_shard);
        examine(job, bench, parts, edge, &mut rows)?;
    }
    if job.is_repeated && bench.any_left() {
        let again = sweep::digests(job, bench, parts, program.as_ref(), observer)?;
        for (row, again) in rows.iter_mut().zip(again) {
            row.saw_change(again != row.tally.digest);
        }
    }
    for (index, row) in rows.iter_mut().enumerate() {
        row.saw_change(bench.unsteady.contains(&index));
        match calls.as_ref().map_or(Ok(None), |calls| calls.finish(bench, index, &mut row.tally)) {
            Ok(longest) => row.longest_call = longest,
            Err(cause) => bench.rows[index].failure = Some(cause),
        }
    }
    Ok(Elementwise {
        arity: function.arity,
        input_format: function.input,
        format: function.output,
        coverage: swept.coverage,
        exhaustive: plan.exhaustive,
        scored_by_mpfr: swept.scored_by_mpfr,
        self_checked: swept.self_checked,
        seconds,
        rows,
        explained,
    })
}

fn of_sound_rows<T>(items: impl IntoIterator<Item = T>, rows: &[Candidate]) -> Vec<T> {
    let sound = items.into_iter().zip(rows).filter(|(_, row)| row.failure.is_none());
    sound.map(|(item, _)| item).collect()
}

fn untimed(row: &Candidate, tally: Tally, evidence: Evidence) -> Row {
    let approximations = row
        .expression()
        .map_or(Vec::new(), |expression| causes::approximations(&expression.listing));
    Row {
        label: row.label.clone(),
        tally,
        bound: row.terms.bound.clone(),
        bound_is_idle: false,
        loses_tiny_results: evidence.loses_tiny_results(),
        longest_call: None,
        repeat: None,
        speed: None,
        approximations,
        causes: Vec::new(),
        quirks: Vec::new(),
    }
}

/// Adds each subject's quirks, repeatability and speed.
fn examine(
    job: &Job,
    bench: &mut Bench,
    parts: &[Part],
    edge: Option<&Part>,
    rows: &mut [Row],
) -> Result<()> {
    if let Some(edge) = edge.filter(|_| bench.any_left()) {
        let found = quirks(bench, &edge.stream, job.inputs.seed)?;
        rows.iter_mut().zip(found).for_each(|(row, quirks)| row.quirks = quirks);
    }
    if job.inputs.only_input().is_some() {
        return Ok(());
    }
    let changed = repeat::changes(bench, parts, job.inputs.seed)?;
    let Bench { function, device, generator, rows: candidates, sample_lengths, .. } = bench;
    let stopwatch =
        Stopwatch::new(function, &job.inputs.ranges, job.inputs.seed, device, generator)?;
    sample_lengths.insert(stopwatch.length());
    for ((candidate, row), changed) in candidates.iter_mut().zip(rows).zip(changed) {
        match candidate.subject().map(|subject| stopwatch.measure(subject)) {
            Some(Ok((speed, repeat))) => (row.speed, row.repeat) = (Some(speed), Some(repeat)),
            Some(Err(cause)) => candidate.failure = Some(cause),
            None => {}
        }
        row.saw_change(changed);
    }
    Ok(())
}

impl Row {
    fn saw_change(&mut self, changed: bool) {
        if changed {
            let repeat = self.repeat.get_or_insert(Repeat { runs: 2, distinct: 2 });
            repeat.distinct = repeat.distinct.max(2);
        }
    }
}

impl Candidate {
    fn absence(&self) -> Option<Absent> {
        let absent =
            |cause: &Error| Absent { variant: self.label.name(), reason: cause.to_string() };
        self.failure.as_ref().map(absent)
    }
}
