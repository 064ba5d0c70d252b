//! A run as terminal text.

use super::{Sentence, Table, WIDTH};
use crate::gate::Run;
use crate::words::printable;

/// `text` wrapped to the terminal, after `lead` and then under its end.
pub fn paragraph(lead: &str, text: &str) -> String {
    let indent = " ".repeat(lead.len());
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines: Vec<_> = text.lines().map(printable).collect();
    textwrap::fill(&lines.join("\n"), options) + "\n"
}

pub fn bullets(sentences: &[Sentence]) -> String {
    let bullet = |sentence: &Sentence| {
        let code = sentence.code.iter().map(|line| format!("    {}\n", printable(line)));
        paragraph("- ", &sentence.text) + &code.collect::<String>()
    };
    sentences.iter().map(bullet).collect()
}

impl Run {
    /// What differs from the baseline, without the results themselves.
    pub fn comparison(&self) -> String {
        let changes = bullets(&self.objections());
        let conclusion = match self.status().is_green() {
            true if changes.is_empty() => "Every result is the same in both runs.".to_owned(),
            true => "PASS: nothing got worse.".to_owned(),
            false => self.conclusion().unwrap_or_default(),
        };
        paragraph("", &self.title()) + "\n" + &changes + &paragraph("", &conclusion)
    }

    pub fn text(&self) -> String {
        // A run of many checks has too many rows to list twice.
        let tables: Vec<_> = match self.checks.len() {
            1 => self.tables().iter().map(Table::text).collect(),
            _ => self
                .tables_by(|view, found| view.brief(found))
                .iter()
                .map(Table::first_part)
                .collect(),
        };
        let conclusion = self.conclusion().map(|conclusion| paragraph("", &conclusion));
        let verdict = bullets(&self.objections()) + &conclusion.unwrap_or_default();
        let parts = [paragraph("", &self.title())].into_iter().chain(tables);
        let parts = parts.chain([bullets(&self.sentences()), verdict]);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
    }
}
