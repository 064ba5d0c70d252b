//! Compares a run with an earlier one, and fails what got worse.

mod audit;
mod old_rules;
mod rows;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{Entry, Objection, Plan, Run, Score, Status};
use crate::device::DeviceChoice;
use crate::error::{Result, usage};
use crate::findings::{Findings, Results};
use crate::format::{Format, Value};
use crate::inputs::Selection;
use crate::lists::distinct;
use crate::request::{Check, Command, Limits};
use crate::run;

const MOST_NAMED: usize = 8;
const NOTHING_SHARED: &str = "the baseline has results for none of these checks";

pub struct Baseline {
    run: Run,
    /// The last check with results that has each likeness.
    positions: HashMap<Likeness, usize>,
}

/// A check's task, with its options, its name or both.
type Likeness = ((bool, String, Format), Option<String>, Option<String>);

impl Baseline {
    pub fn open(path: &Path) -> Result<Baseline> {
        Baseline::new(Run::open(path)?).map_err(|error| error.within(path.display()))
    }

    pub fn new(run: Run) -> Result<Baseline> {
        if run.partial {
            return Err(usage!("an interrupted run cannot be a baseline"));
        }
        if let Some(part) = &run.part {
            return Err(usage!("this is shard {}; merge all the shards first", part.shard));
        }
        let mut positions = HashMap::new();
        for (position, entry) in run.checks.iter().enumerate() {
            if let Some(found) = entry.findings.as_ref().filter(|found| found.has_results()) {
                positions.extend(likenesses(&entry.name, &found.check).map(|it| (it, position)));
            }
        }
        Ok(Baseline { run, positions })
    }

    /// The earlier findings of a check: those with its options, or else those with its name.
    fn counterpart(&self, name: &str, check: &Check) -> Option<(&str, &Findings)> {
        let position = likenesses(name, check).iter().find_map(|it| self.positions.get(it))?;
        let entry = &self.run.checks[*position];
        Some((&entry.name, entry.findings.as_ref()?))
    }

    /// Makes each check judge the inputs that were worst in the baseline.
    pub fn replay_in(&self, plan: &mut Plan) -> Result<()> {
        let mut matched = false;
        for planned in &mut plan.checks {
            let check = &mut planned.check;
            let Some((_, old)) = self.counterpart(&planned.name, check) else { continue };
            matched = true;
            let mut replaying = check.clone();
            replaying.elementwise.also =
                distinct([&old.check.elementwise.also[..], &check.elementwise.also].concat());
            // The same inputs hold the worst ones already, and adding none keeps counts comparable.
            if !draws_alike(&old.check, &replaying) {
                replaying.elementwise.also.extend(worst_inputs(old));
            }
            replaying.elementwise.also = distinct(replaying.elementwise.also);
            replaying
                .elementwise
                .also
                .retain(|input| check.elementwise.also.contains(input) || in_range(check, input));
            if run::resolve(&replaying).is_ok() {
                *check = replaying;
            }
        }
        if matched { Ok(()) } else { Err(usage!("{NOTHING_SHARED}")) }
    }

    /// Judges every check of a finished run, and notes how its environment has changed.
    pub fn compare(&self, run: &mut Run) -> Result<()> {
        let known = |entry: &Entry| self.counterpart(&entry.name, &entry.findings.as_ref()?.check);
        if run.checks.iter().all(|entry| known(entry).is_none()) {
            return Err(usage!("{NOTHING_SHARED}"));
        }
        run.checks.iter_mut().for_each(|entry| self.judge(entry));
        run.changes = self.changes(run);
        Ok(())
    }

    /// Adds to a check's verdict what got worse, and notes what else changed.
    pub fn judge(&self, entry: &mut Entry) {
        let Some(new) = entry.findings.as_ref().filter(|findings| findings.has_results()) else {
            return;
        };
        let Some((_, old)) = self.counterpart(&entry.name, &new.check) else {
            if entry.verdict.status == Status::Measured {
                entry
                    .verdict
                    .extend([undecided(new, "It has no limit and is not in the baseline.")]);
            } else {
                entry.changes.push("It is not in the baseline.".into());
            }
            return;
        };
        let (objections, changes) = match (&old.results, &new.results) {
            (Results::Audit(before), Results::Audit(after)) => audit::compare(before, after, new),
            _ => compare_rows(old, new, entry.verdict.status),
        };
        entry.add_comparison(objections, changes);
    }

    /// How the environment and the list of checks have changed.
    pub fn changes(&self, run: &Run) -> Vec<String> {
        let (old, new) = (self.run.settings(), run.settings());
        let shown =
            |value: Option<&String>| value.map_or("unset".into(), |value| format!("{value:?}"));
        let changed = distinct(old.keys().chain(new.keys())).into_iter();
        // Most settings are known only from a check that ran.
        let has_run = run.findings().next().is_some();
        let changed =
            changed.filter(|&name| has_run && old.get(name) != new.get(name)).map(|name| {
                format!(
                    "Environment: {name} was {} and is {}.",
                    shown(old.get(name)),
                    shown(new.get(name))
                )
            });
        let used =
            |entry: &Entry| Some(self.counterpart(&entry.name, &entry.findings.as_ref()?.check)?.0);
        let used: HashSet<_> =
            run.checks.iter().map(|entry| used(entry).unwrap_or(&entry.name)).collect();
        let gone = self
            .run
            .checks
            .iter()
            .filter(|entry| !used.contains(entry.name.as_str()) && !run.partial);
        changed
            .chain(gone.map(|entry| format!("The baseline's check {} did not run.", entry.name)))
            .collect()
    }
}

impl Entry {
    fn add_comparison(&mut self, objections: Vec<Objection>, changes: Vec<String>) {
        if self.verdict.status == Status::Measured {
            self.verdict.status = Status::Passed;
        }
        self.verdict.extend(objections);
        self.changes.extend(distinct(changes));
    }
}

/// What fails against `old`, and what else has changed. `status` is that under the check's limits.
fn compare_rows(old: &Findings, new: &Findings, status: Status) -> (Vec<Objection>, Vec<String>) {
    let (before, after) = (old.scores(), new.scores());
    let same_inputs = same_inputs(old, new);
    let same_setup = old.device == new.device && old.check.own == new.check.own;
    let same_rules = old.rules == new.rules;
    let (mut objections, mut changes, mut compared) = (Vec::new(), Vec::new(), false);
    let mut added = Vec::new();
    for score in &after {
        let Some(earlier) = row_like(score, &before, after.len()) else {
            added.push(score.name());
            continue;
        };
        let varied = before.iter().any(|row| row.label == earlier.label && row.varies());
        let pair =
            rows::Pair { old: earlier, new: score, same_inputs, same_setup, varied, same_rules };
        objections.extend(pair.objection());
        changes.extend(pair.changes());
        compared = true;
    }
    // An array check may gain hundreds of rows at once.
    if added.len() > MOST_NAMED {
        changes.push(format!(
            "{} rows are not in the baseline, such as {}.",
            added.len(),
            added[0]
        ));
    } else {
        changes.extend(added.iter().map(|name| format!("{name} is not in the baseline.")));
    }
    for gone in before.iter().filter(|&score| row_like(score, &after, before.len()).is_none()) {
        let text = format!("{} is in the baseline, but has no row now.", gone.name());
        if essence(&old.check) == essence(&new.check) {
            objections.push(undecided(new, text));
        } else {
            changes.push(text);
        }
    }
    if !compared && status == Status::Measured {
        objections.push(undecided(new, "It has no limit, and no row in common with the baseline."));
    }
    if !same_rules {
        changes.push("The baseline was scored by other rules: make a new one.".into());
    }
    if !same_inputs {
        changes.push(
            "Its inputs are not the baseline's, so its errors were not compared by count.".into(),
        );
    }
    (objections, changes)
}

fn undecided(findings: &Findings, text: impl Into<String>) -> Objection {
    Objection::new(Status::Undecided, text).replayed(&Command(findings.check.clone()))
}

/// What a check may share with its counterpart, the best match first.
fn likenesses(name: &str, check: &Check) -> [Likeness; 3] {
    let task = (check.audit.audit, check.function.clone(), check.dtype);
    let (options, name) = (Some(format!("{:?}", essence(check))), Some(name.to_owned()));
    [
        (task.clone(), options.clone(), name.clone()),
        (task.clone(), options, None),
        (task, None, name),
    ]
}

/// A check without what cannot change its rows' names or results.
fn essence(check: &Check) -> Check {
    let mut check =
        Check { limits: Limits::default(), device: DeviceChoice::Auto, ..check.clone() };
    check.elementwise.also.clear();
    check.elementwise.accuracy_only = false;
    check
}

/// Whether two checks ask for the same inputs. A search follows the errors, so it never repeats.
fn draws_alike(old: &Check, new: &Check) -> bool {
    let inputs = |check: &Check| {
        let mut options = check.elementwise.clone();
        (options.accuracy_only, options.budget) = (false, None);
        (check.seed, check.data.clone(), check.array.condition, options)
    };
    inputs(old) == inputs(new) && new.elementwise.search.is_none()
}

fn same_inputs(old: &Findings, new: &Findings) -> bool {
    let alike = draws_alike(&old.check, &new.check);
    let (Results::Elementwise(before), Results::Elementwise(after)) = (&old.results, &new.results)
    else {
        return alike;
    };
    let ranges = |check: &Check| Some(Selection::of(check).ok()?.ranges);
    let all_of_one_range =
        before.exhaustive && after.exhaustive && ranges(&old.check) == ranges(&new.check);
    (alike || all_of_one_range) && before.coverage == after.coverage
}

/// The row with this one's name; or the only row, where a lone subject of the user's was renamed.
fn row_like<'a>(score: &Score, others: &'a [Score], siblings: usize) -> Option<&'a Score> {
    let renamed = |other: &&Score| {
        (siblings, others.len()) == (1, 1)
            && other.setting == score.setting
            && (other.label.option.is_some() || score.label.option.is_some())
    };
    others.iter().find(|other| other.name() == score.name()).or(others.first().filter(renamed))
}

fn worst_inputs(findings: &Findings) -> Vec<String> {
    let scores = findings.scores();
    let cases = scores.iter().filter(|score| score.input_format.is_some()).flat_map(Score::cases);
    let text = |input: &[Value]| input.iter().map(Value::to_string).collect::<Vec<_>>().join(",");
    cases.map(|(_, _, case)| text(&case.input)).collect()
}

/// Whether an input lies in a check's `--range`, outside which its limits promise nothing.
fn in_range(check: &Check, input: &str) -> bool {
    let holds = || -> Result<bool> {
        let Selection { function, ranges, .. } = Selection::of(check)?;
        let input = input.split(',').map(|text| function.input.parse(text));
        Ok(ranges.hold(&input.collect::<Result<Vec<_>>>()?))
    };
    holds().unwrap_or(false)
}
