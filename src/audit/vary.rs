//! `--vary`: a whole audit under each setting, and each setting against the first.

use std::path::Path;

use super::children::{self, load_result};
use super::record::Record;
use super::tools::Tools;
use crate::error::Result;
use crate::findings::audit::{Audit, Audited, Difference, Outcome, Row, Seen};
use crate::findings::{Absent, Findings, Observer, Results};
use crate::request::{Check, ChildTask, Picks, Probe, Setting};

/// Adds the subjects of each setting to `whole`.
pub fn run(check: &Check, mut whole: Audit, observer: &dyn Observer) -> Result<Findings> {
    let (device, mut findings) = Findings::start(check, &Picks::of(check), observer)?;
    let (folder, tools) = (children::folder()?, Tools::new(&device));
    // A single setting is compared with no setting.
    let unchanged = (check.audit.vary.len() == 1).then_some(None);
    let settings = unchanged.into_iter().chain(check.audit.vary.iter().map(Some));
    // One after another, so that none spoils the times of another.
    for setting in settings {
        let name = setting.map(Setting::to_string).unwrap_or_default();
        let within =
            if name.is_empty() { "with nothing set".to_owned() } else { format!("under {name}") };
        let found = under(check, setting, folder.path(), observer)
            .map_err(|cause| cause.within(&within))?;
        let failed = |it: Absent| Absent { reason: format!("{within}: {}", it.reason), ..it };
        findings.failed.extend(found.failed.into_iter().map(failed));
        findings.unavailable = found.unavailable;
        let Results::Audit(audit) = found.results else { continue };
        whole.libraries.extend(audit.libraries);
        whole
            .accuracy
            .extend(audit.accuracy.into_iter().map(|(_, results)| (name.clone(), results)));
        for mut subject in audit.subjects {
            subject.setting.clone_from(&name);
            if let Some(first) =
                whole.subjects.iter().find(|it| it.label.name() == subject.label.name())
            {
                let row = compare(&tools, folder.path(), first, &subject)?;
                subject.rows.push(row);
            }
            whole.subjects.push(subject);
        }
        observer.partial(&Findings { results: Results::Audit(whole.clone()), ..findings.clone() });
    }
    for subject in &whole.subjects {
        let (variant, wanted) = (subject.label.name(), check.audit.vary.len().max(2));
        let ran = whole.subjects.iter().filter(|other| other.label.name() == variant).count();
        if ran < wanted && findings.failed.iter().all(|failed| failed.variant != variant) {
            findings
                .failed
                .push(Absent { variant, reason: "it cannot run under every setting".into() });
        }
    }
    if !whole.subjects.is_empty() {
        findings.results = Results::Audit(whole);
    }
    Ok(findings)
}

fn under(
    check: &Check,
    setting: Option<&Setting>,
    folder: &Path,
    observer: &dyn Observer,
) -> Result<Findings> {
    let (mut check, mut variables) = (check.clone(), Vec::new());
    (check.audit.vary, check.audit.max_diff) = (Vec::new(), None);
    check.audit.child_task =
        Some(ChildTask { folder: Some(folder.into()), known: Vec::new(), once: false });
    match setting.cloned() {
        Some(Setting::Variable(name, value)) => variables.push((name, value)),
        Some(Setting::Flags(flags)) => check.own.flags.push(flags),
        None => {}
    }
    children::spawn(&check, variables, &OnlyProgress(observer))
}

/// Passes on progress and drops partial findings, which would cover only part of the audit.
pub struct OnlyProgress<'a>(pub &'a dyn Observer);

impl Observer for OnlyProgress<'_> {
    fn progress(&self, stage: &str, done: u64, total: u64) {
        self.0.progress(stage, done, total);
    }
}

fn compare(tools: &Tools, folder: &Path, first: &Audited, second: &Audited) -> Result<Row> {
    let repeats = [first, second].map(|subject| subject.row(Probe::Repeat));
    let mut row = Row::new(Probe::Vary);
    row.control =
        repeats.iter().flatten().filter_map(|row| row.control).min_by_key(|it| it.distinct);
    row.doubt = repeats.iter().flatten().find_map(|row| row.doubt.clone());
    for (before, after) in
        second.outcomes.iter().filter_map(|it| Some((first.outcome(&it.case)?, it)))
    {
        let seen = between(tools, folder, before, after)?;
        let apart = seen.difference.as_ref().map_or(0, |it| it.ulp.unwrap_or(u64::MAX));
        let within = spread(first, before).saturating_add(spread(second, after));
        if !before.steady && !after.steady && apart <= within {
            let doubt = "both settings vary from run to run by as much as they differ";
            row.doubt = Some(doubt.to_owned());
            continue;
        }
        if before.steady != after.steady {
            row.doubt = Some("just one of the settings varies from run to run".to_owned());
        }
        row.seen.push(seen);
    }
    Ok(row)
}

fn between(tools: &Tools, folder: &Path, before: &Outcome, after: &Outcome) -> Result<Seen> {
    let case = after.case.clone();
    if before.outputs != after.outputs {
        let how = "in the types or shapes of its outputs".to_owned();
        let difference =
            Difference { ulp: None, elements: 0, output: 0, index: 0, fits_rounding: None, how };
        return Ok(Seen { case, runs: 2, distinct: 2, difference: Some(difference) });
    }
    let mut record = Record::new(tools, &load_result(&tools.device, folder, before)?)?;
    record.add(&load_result(&tools.device, folder, after)?)?;
    Ok(Seen { runs: 2, ..record.seen(&case, &[], "")? })
}

/// How far a subject's results lie from one another within its setting, in ULP.
fn spread(subject: &Audited, outcome: &Outcome) -> u64 {
    let differences = subject.run_to_run().flat_map(Row::differences);
    let here = differences.filter(|(seen, _)| seen.case == outcome.case);
    here.map(|(_, difference)| difference.ulp.unwrap_or(u64::MAX)).max().unwrap_or(0)
}
