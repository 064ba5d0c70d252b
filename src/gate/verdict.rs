//! Whether a check is green, and if not, why.

use serde::{Deserialize, Serialize};

use super::rules;
use crate::error::Error;
use crate::findings::{Findings, Label};
use crate::request::{Check, Command};

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// There was no limit.
    Measured,
    /// It failed, as its gate says that it will.
    ExpectedFailure,
    Passed,
    /// It could not run, or its results do not settle a limit.
    Undecided,
    Failed,
    /// The request must change.
    Refused,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub status: Status,
    pub objections: Vec<Objection>,
}

/// One reason why a check is not green.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Objection {
    pub status: Status,
    /// The name of the row that it is against, as [`Label::name`] gives it, if it is against one.
    #[serde(default)]
    pub row: Option<String>,
    pub text: String,
    /// Commands that show it again.
    pub replay: Vec<String>,
}

impl Status {
    pub const ALL: [Status; 6] = [
        Status::Passed,
        Status::ExpectedFailure,
        Status::Measured,
        Status::Failed,
        Status::Undecided,
        Status::Refused,
    ];

    /// Exit status, headline word, what a check did, and what that means.
    const fn about(self) -> (u8, &'static str, &'static str, &'static str) {
        match self {
            Status::Measured => (0, "MEASURED", "had no limit", "there was no limit"),
            Status::ExpectedFailure => (0, "XFAIL", "failed as expected", "it failed as expected"),
            Status::Passed => (0, "PASS", "passed", "every row is within the limits"),
            Status::Undecided => (3, "UNDECIDED", "could not be decided", "there is no verdict"),
            Status::Failed => (1, "FAIL", "failed", "the check failed"),
            Status::Refused => (2, "REFUSED", "cannot be run as asked", "the request must change"),
        }
    }

    pub const fn exit_status(self) -> u8 {
        self.about().0
    }

    pub const fn is_green(self) -> bool {
        self.exit_status() == 0
    }

    pub const fn word(self) -> &'static str {
        self.about().1
    }

    pub const fn outcome(self) -> &'static str {
        self.about().2
    }

    pub const fn meaning(self) -> &'static str {
        self.about().3
    }
}

impl Verdict {
    /// Holds findings to the limits of their check.
    pub fn of(findings: &Findings) -> Verdict {
        let green =
            if findings.check.asks_for_verdict() { Status::Passed } else { Status::Measured };
        let mut verdict = Verdict { status: green, objections: Vec::new() };
        verdict.extend(rules::objections(findings));
        verdict
    }

    /// The verdict on a check that gave no findings.
    pub fn of_error(check: &Check, error: &Error) -> Verdict {
        let status = match error {
            Error::Usage(_) => Status::Refused,
            Error::CannotRun(_) => Status::Undecided,
        };
        let objection = Objection::new(status, error.to_string()).replayed(&Command(check.clone()));
        Verdict { status, objections: vec![objection] }
    }

    pub fn extend(&mut self, objections: impl IntoIterator<Item = Objection>) {
        for objection in objections {
            self.status = self.status.max(objection.status);
            self.objections.push(objection);
        }
    }
}

impl Objection {
    pub fn new(status: Status, text: impl Into<String>) -> Objection {
        Objection { status, row: None, text: text.into(), replay: Vec::new() }
    }

    pub fn against(self, row: &Label) -> Objection {
        Objection { row: Some(row.name()), ..self }
    }

    pub fn replayed(mut self, command: &Command) -> Objection {
        self.replay.push(command.to_string());
        self
    }
}
