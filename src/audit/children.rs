//! The checks that need other processes.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;

use super::context::Context;
use super::memory;
use super::record::Record;
use super::trial::Auditee;
use crate::device::Device;
use crate::error::{Result, cannot_run};
use crate::findings::audit::{Audit, Audited, Outcome, Row};
use crate::findings::{Findings, Label, Observer, Repeat, Results};
use crate::isolate::Supervisor;
use crate::request::{AuditOptions, Check, ChildTask, Limits, Probe};
use crate::tensor::Tensor;

const PROCESSES: u64 = 8;
/// The memory that a child needs for its CUDA context and libraries.
const PROCESS_BYTES: u64 = 1 << 30;

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Names the program that audits start their fresh processes from, as [`Supervisor::new`] takes it.
/// Without this call it is the `mathcheck` on the PATH.
pub fn start_processes_from(program: PathBuf) {
    PROGRAM.get_or_init(|| program);
}

/// Runs `check` in a process of its own, with these variables set or unset.
pub fn spawn(
    check: &Check,
    variables: Vec<(String, Option<String>)>,
    observer: &dyn Observer,
) -> Result<Findings> {
    let program = PROGRAM.get().cloned().or_else(|| which::which("mathcheck").ok());
    let program =
        program.ok_or_else(|| cannot_run!("there is no mathcheck on the PATH to start"))?;
    Supervisor::new(program, variables).run(check, observer)
}

pub fn folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|cause| cannot_run!("cannot make a temporary folder: {cause}"))
}

/// Saves a result for the parent process, unless the parent has the same one.
pub fn save_result(child_task: &ChildTask, outcome: &Outcome, results: &[Tensor]) -> Result<()> {
    let Some(folder) =
        child_task.folder.as_ref().filter(|_| !child_task.known.contains(&outcome.digest))
    else {
        return Ok(());
    };
    for (output, tensor) in results.iter().enumerate() {
        let (path, bytes) =
            (folder.join(format!("{}-{output}", outcome.digest)), tensor.buffer.read::<u8>()?);
        // Other children may be writing the same bytes to this file, so it is not truncated.
        let file = std::fs::File::options().create(true).write(true).truncate(false).open(&path);
        let written = file.and_then(|mut file| std::io::Write::write_all(&mut file, &bytes));
        written.map_err(|cause| cannot_run!("cannot write {}: {cause}", path.display()))?;
    }
    Ok(())
}

/// Loads a result that a child saved.
pub fn load_result(device: &Device, folder: &Path, outcome: &Outcome) -> Result<Vec<Tensor>> {
    let load_result = |(output, form)| {
        let bytes = std::fs::read(folder.join(format!("{}-{output}", outcome.digest)));
        let bytes = bytes.map_err(|cause| cannot_run!("a process's result is lost: {cause}"))?;
        memory::upload(device, form, &bytes)
    };
    outcome.outputs.iter().enumerate().map(load_result).collect()
}

/// Whether this process was started to run one check that its subjects may not survive.
pub fn is_child_for_one_check(check: &Check) -> bool {
    check.audit.child_task.as_ref().is_some_and(|child_task| child_task.folder.is_none())
}

/// `check` with nothing but `repeat` and `kept`, for a child.
fn narrowed(check: &Check, kept: Probe, child_task: ChildTask) -> Check {
    let all = [Probe::Load, Probe::Process].into_iter().chain(Probe::ARRANGEMENTS);
    let audit = AuditOptions {
        audit: true,
        skip: all.filter(|&probe| probe != kept).collect(),
        tensor: check.audit.tensor.clone(),
        out_shape: check.audit.out_shape.clone(),
        child_task: Some(child_task),
        ..AuditOptions::default()
    };
    Check { audit, limits: Limits::default(), ..check.clone() }
}

/// Runs each check in a fresh process, as many at a time as there are cores and memory for.
fn spawn_all(
    context: &Context,
    checks: &[Check],
    bytes_each: u64,
) -> Result<Vec<Result<Findings>>> {
    let room = context.tools.device.free_memory()? / (bytes_each + PROCESS_BYTES);
    let width = (room as usize).clamp(1, rayon::current_num_threads().div_ceil(2).max(2));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(width).build();
    let pool = pool.map_err(|cause| cannot_run!("{cause}"))?;
    Ok(pool.install(|| {
        checks.par_iter().with_max_len(1).map(|it| spawn(it, Vec::new(), &())).collect()
    }))
}

/// What a child found about one subject, or why it found nothing.
fn found<'a>(
    child: &'a Result<Findings>,
    label: &Label,
) -> std::result::Result<&'a Audited, String> {
    let findings = child.as_ref().map_err(ToString::to_string)?;
    let subjects = match &findings.results {
        Results::Audit(Audit { subjects, .. }) => &subjects[..],
        _ => &[],
    };
    let mut absent = findings.failed.iter().chain(&findings.unavailable);
    match subjects.iter().find(|subject| subject.label.name() == label.name()) {
        Some(subject) if subject.label.device == label.device => Ok(subject),
        Some(subject) => Err(format!("it ran on {}", subject.label.device)),
        None => Err(absent
            .find(|absent| absent.variant == label.name())
            .map_or("it did not run".to_owned(), |absent| absent.reason.clone())),
    }
}

/// `process`: the first result of each fresh process, against that of this one.
pub fn processes(context: &Context, auditees: &mut [Auditee], bytes_each: u64) -> Result<()> {
    let folder = folder()?;
    let outcomes = auditees.iter().flat_map(|auditee| &auditee.audited.outcomes);
    let known: Vec<_> = outcomes.map(|outcome| outcome.digest.clone()).collect();
    let child_task = ChildTask { folder: Some(folder.path().into()), known, once: true };
    let count = context.check.audit.processes.unwrap_or(PROCESSES) as usize;
    let children = spawn_all(
        context,
        &vec![narrowed(context.check, Probe::Repeat, child_task); count],
        bytes_each,
    )?;
    // A child saves no result that any subject gave here, so all of these are searched.
    let here: Vec<_> = auditees
        .iter()
        .flat_map(|auditee| auditee.audited.outcomes.iter().zip(&auditee.firsts))
        .map(|(outcome, first)| (outcome.digest.clone(), first.tensors.clone()))
        .collect();
    let result = |outcome: &Outcome| match here.iter().find(|(digest, _)| *digest == outcome.digest)
    {
        Some((_, tensors)) => Ok(tensors.clone()),
        None => load_result(&context.tools.device, folder.path(), outcome),
    };
    auditees.iter_mut().try_for_each(|auditee| compare(context, auditee, &children, &result))
}

fn compare(
    context: &Context,
    auditee: &mut Auditee,
    children: &[Result<Findings>],
    result: &dyn Fn(&Outcome) -> Result<Vec<Tensor>>,
) -> Result<()> {
    let mut row = Row::new(Probe::Process);
    let mut others = Vec::new();
    for child in children {
        match found(child, &auditee.audited.label) {
            Ok(other) => others.push(other),
            Err(why) => row.doubt = Some(format!("in a fresh process, {why}")),
        }
    }
    let controls = others.iter().filter_map(|other| other.row(Probe::Repeat)?.control);
    row.control = controls
        .reduce(|a, b| Repeat { runs: a.runs + b.runs, distinct: a.distinct.max(b.distinct) });
    for (outcome, first) in auditee.audited.outcomes.iter_mut().zip(&auditee.firsts) {
        let mut record = Record::new(&context.tools, &first.tensors)?;
        for other in &others {
            let comparable = |it: &&Outcome| {
                (&it.input_digest, &it.outputs) == (&outcome.input_digest, &outcome.outputs)
            };
            match other.outcome(&outcome.case).filter(comparable) {
                Some(theirs) => record.add(&result(theirs)?)?,
                None => {
                    row.doubt =
                        Some("a fresh process had other inputs, or outputs of another form".into())
                }
            }
        }
        outcome.steady &= record.others.is_empty();
        row.seen.push(record.seen(&outcome.case, &first.tolerances, "")?);
    }
    row.doubt = row.doubt.or(auditee.row(Probe::Repeat).doubt.clone());
    *auditee.row(Probe::Process) = row;
    Ok(())
}

/// Gives each check that rearranges a subject's raw pointers a process of its own, so that a
/// crash there costs only that row.
pub fn arrangements(context: &Context, auditee: &mut Auditee, bytes_each: u64) -> Result<()> {
    let alone = Check {
        own: context.check.own.only(auditee.audited.label.option.as_ref()),
        variant: Vec::new(),
        ..context.check.clone()
    };
    let (ftz, fast_math) = match alone.own.any_with_modes() {
        true => (alone.ftz, alone.fast_math),
        false => (false, false),
    };
    let mut alone = Check { ftz, fast_math, ..alone };
    alone.array.accumulator = None;
    let probes: Vec<_> =
        Probe::ARRANGEMENTS.into_iter().filter(|&it| context.check.audit.runs(it)).collect();
    let child_task = ChildTask { folder: None, known: Vec::new(), once: false };
    let checks: Vec<_> =
        probes.iter().map(|&probe| narrowed(&alone, probe, child_task.clone())).collect();
    for (probe, child) in probes.into_iter().zip(spawn_all(context, &checks, bytes_each)?) {
        match found(&child, &auditee.audited.label) {
            Ok(other) => {
                auditee.audited.inapplicable.extend(other.inapplicable.iter().cloned());
                // That process repeated the plain call too, and may have seen what this one missed.
                let varied = other.row(Probe::Repeat).filter(|row| row.widest().is_some());
                if let Some(row) = varied.filter(|_| auditee.row(Probe::Repeat).widest().is_none())
                {
                    *auditee.row(Probe::Repeat) = row.clone();
                    for outcome in &mut auditee.audited.outcomes {
                        outcome.steady &= other.outcome(&outcome.case).is_none_or(|it| it.steady);
                    }
                }
                if let Some(row) = other.row(probe) {
                    *auditee.row(probe) = row.clone();
                }
            }
            Err(why) => auditee.row(probe).doubt = Some(why),
        }
    }
    Ok(())
}
