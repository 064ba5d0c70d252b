//! The checks that one command runs.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use super::{Entry, Objection, Part, Status, Verdict, expected, group, meaningful};
use crate::catalog;
use crate::device::DeviceChoice;
use crate::error::{Result, usage};
use crate::findings::{Findings, Results};
use crate::request::{Check, Command, Shard};
use crate::run;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Plan {
    pub checks: Vec<Planned>,
    pub part: Option<Part>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Planned {
    pub name: String,
    pub check: Check,
    pub expected_failure: Option<String>,
    /// Whether a group such as `all` brought it in, so that it may lack a variant on this device.
    pub in_group: bool,
    /// Whether a gate file asks for it, so that its limits must make sense.
    pub in_gate: bool,
}

impl Plan {
    /// The checks that a command line asks for, each validated: one, or those of a group.
    pub fn of(check: &Check) -> Result<Plan> {
        let plan = Plan { checks: Planned::expand(check)?, part: None };
        let part = check.elementwise.shard.map(|shard| plan.part(shard));
        Ok(Plan { part, ..plan })
    }

    /// One shard of the plan: a part of each sweep, and a share of the checks that cannot be split.
    pub fn shard(mut self, shard: Shard) -> Plan {
        self.part = Some(self.part(shard));
        let mut turns = (1..=shard.count).cycle();
        self.checks.retain_mut(|planned| {
            let mut split = planned.check.clone();
            split.elementwise.shard = Some(shard);
            if run::resolve(&split).is_ok() {
                planned.check = split;
                return true;
            }
            turns.next() == Some(shard.index)
        });
        self
    }

    /// The files that its checks name.
    pub fn files(&self) -> Vec<PathBuf> {
        let files = self.checks.iter().flat_map(|planned| planned.check.files());
        BTreeSet::from_iter(files).into_iter().collect()
    }

    fn part(&self, shard: Shard) -> Part {
        let mut digest = blake3::Hasher::new();
        for Planned { name, check, expected_failure, .. } in &self.checks {
            let mut check = Check { device: DeviceChoice::Auto, ..check.clone() };
            check.elementwise.shard = None;
            digest.update(format!("{name:?} {} {expected_failure:?}\n", Command(check)).as_bytes());
        }
        // A pipe can be read only once, and a file that cannot be read is the run's to report.
        for path in self.files().iter().filter(|path| path.is_file()) {
            let mut contents = blake3::Hasher::new();
            if File::open(path).and_then(|file| contents.update_reader(file).map(drop)).is_ok() {
                digest.update(contents.finalize().as_bytes());
            }
        }
        let of_gate = self.checks.iter().any(|planned| planned.in_gate);
        let names = self.checks.iter().map(|planned| planned.name.clone()).collect();
        Part { shard, plan: digest.finalize().to_hex()[..16].to_owned(), names, of_gate }
    }
}

impl Planned {
    /// The check itself, or each function of the group that it names.
    pub(super) fn expand(check: &Check) -> Result<Vec<Planned>> {
        let planned = |check: Check, in_group| Planned {
            name: match check.audit.audit {
                true => format!("audit {}", check.function).trim_end().to_owned(),
                false => check.function.clone(),
            },
            check,
            expected_failure: None,
            in_group,
            in_gate: false,
        };
        let Some(functions) = catalog::group(&check.function, check.dtype) else {
            return run::resolve(check).map(|_| vec![planned(check.clone(), false)]);
        };
        if check.own.any() || !check.recorded.is_empty() {
            let group = &check.function;
            return Err(usage!(
                "{group} is several functions; name the one that your code computes"
            ));
        }
        check.limits.validate()?;
        let members = group::members(check, &functions)?;
        Ok(members.into_iter().map(|check| planned(check, true)).collect())
    }

    /// Holds the outcome of the check to its limits.
    pub fn judge(&self, outcome: Result<Findings>) -> Entry {
        let verdict = match &outcome {
            Ok(findings) => self.verdict(findings),
            Err(error) => Verdict::of_error(&self.check, error),
        };
        Entry {
            name: self.name.clone(),
            expected_failure: self.expected_failure.clone(),
            verdict,
            changes: Vec::new(),
            findings: outcome.ok(),
        }
    }

    fn verdict(&self, findings: &Findings) -> Verdict {
        let is_unavailable = findings.results == Results::None && findings.failed.is_empty();
        if self.in_group && is_unavailable && !self.check.asks_for_verdict() {
            return Verdict { status: Status::Measured, objections: Vec::new() };
        }
        let mut verdict = Verdict::of(findings);
        if self.in_gate
            && let Err(error) = meaningful::check_findings(findings)
        {
            verdict.extend([Objection::new(Status::Refused, error.to_string())]);
        }
        match &self.expected_failure {
            Some(reason) => expected::excuse(verdict, findings, reason),
            None => verdict,
        }
    }
}
