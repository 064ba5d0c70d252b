//! What each kind of result shows of itself. Every output format is built from this.

use super::{Plot, Sheet, Table};
use crate::findings::{Findings, Results};
use crate::gate::Objection;
use crate::request::Command;

pub trait View {
    /// A row for each result. [`Table::text`] fits it to the terminal.
    fn table(&self, findings: &Findings) -> Table;

    /// The table for a terminal that shows many checks, which has no room for spare columns.
    fn brief(&self, findings: &Findings) -> Table {
        self.table(findings)
    }

    /// What a person should take from the results, most useful first.
    fn sentences(&self, findings: &Findings) -> Vec<Sentence>;

    /// The CSV rows.
    fn sheet(&self, findings: &Findings) -> Sheet;

    fn plots(&self, findings: &Findings) -> Vec<Plot>;

    /// What a run of many checks says of this one beside their joint table.
    fn headlines(&self, findings: &Findings) -> Vec<Sentence> {
        self.sentences(findings)
    }

    /// Further titled tables for the HTML report, such as the worst cases.
    fn details(&self, _findings: &Findings) -> Vec<(String, Table)> {
        Vec::new()
    }
}

impl Results {
    pub(super) fn view(&self) -> Option<&dyn View> {
        match self {
            Results::None => None,
            Results::Elementwise(results) => Some(results),
            Results::Array(results) => Some(results),
            Results::Audit(results) => Some(results),
        }
    }
}

impl Findings {
    /// `None` if no subject got as far as a result.
    pub fn view(&self) -> Option<&dyn View> {
        self.results.view()
    }
}

/// One finding in words.
#[derive(Debug, Clone, PartialEq)]
pub struct Sentence {
    pub text: String,
    /// Lines to paste, which are never wrapped: a command, or a reproducer.
    pub code: Vec<String>,
}

impl Sentence {
    pub fn new(text: impl Into<String>) -> Sentence {
        Sentence { text: text.into(), code: Vec::new() }
    }

    pub fn with_command(self, command: &Command) -> Sentence {
        self.with_code(&command.to_string())
    }

    pub fn with_code(mut self, code: &str) -> Sentence {
        self.code.extend(code.lines().map(|line| line.replace('\t', "    ")));
        self
    }
}

impl From<&Objection> for Sentence {
    fn from(objection: &Objection) -> Sentence {
        // Further lines are a traceback or a compiler's output, which must keep their shape.
        let (text, rest) = objection.text.split_once('\n').unwrap_or((&objection.text, ""));
        let sentence =
            Sentence::new(format!("{}: {text}", objection.status.word())).with_code(rest);
        objection.replay.iter().fold(sentence, |sentence, line| sentence.with_code(line))
    }
}
