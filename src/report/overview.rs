//! What a run says as a whole, in any output format.

use super::{Axis, Mark, Plot, Sentence, Series, Table, View};
use crate::device::Mode;
use crate::findings::Findings;
use crate::gate::{Entry, Run, Status};
use crate::lists::distinct;
use crate::words::list;

/// A sentence that more checks than this share gives their number, not their names.
const MOST_NAMES: usize = 12;

/// An array check can have hundreds of rows, and as many things to say.
const MOST_SENTENCES: usize = 24;

fn foremost(sentences: impl ExactSizeIterator<Item = Sentence>) -> Vec<Sentence> {
    let more = sentences.len().saturating_sub(MOST_SENTENCES);
    let rest = (more > 0).then(|| Sentence::new(format!("The JSON holds {more} more of these.")));
    sentences.take(MOST_SENTENCES).chain(rest).collect()
}

impl Entry {
    pub fn table(&self) -> Option<Table> {
        self.table_by(|view, findings| view.table(findings))
    }

    fn table_by(&self, kind: Tabulate) -> Option<Table> {
        let findings = self.findings.as_ref()?;
        Some(kind(findings.view()?, findings)).filter(|table| !table.rows.is_empty())
    }
}

type Tabulate = fn(&dyn View, &Findings) -> Table;

impl Run {
    /// One table for each kind of check.
    pub fn tables(&self) -> Vec<Table> {
        self.tables_by(|view, findings| view.table(findings))
    }

    pub(super) fn tables_by(&self, kind: Tabulate) -> Vec<Table> {
        let mut tables: Vec<Table> = Vec::new();
        for entry in &self.checks {
            let Some(mut table) = entry.table_by(kind) else { continue };
            if self.checks.len() > 1 {
                table = table.prefixed("check", &entry.name);
            }
            match tables.iter_mut().find(|other| other.columns == table.columns) {
                Some(same_kind) => same_kind.rows.extend(table.rows),
                None => tables.push(table),
            }
        }
        tables
    }

    /// All that is to be said of a single check, or the headlines of many.
    pub fn sentences(&self) -> Vec<Sentence> {
        let said = |findings: &Findings| match findings.view() {
            Some(view) if self.checks.len() > 1 => view.headlines(findings),
            Some(view) => view.sentences(findings),
            None => Vec::new(),
        };
        let mut sentences = self.of_each(|entry| entry.findings.iter().flat_map(said).collect());
        sentences.extend(self.unavailable());
        let notes = distinct(self.findings().flat_map(|findings| &findings.notes));
        sentences.extend(notes.into_iter().map(Sentence::new));
        sentences
    }

    fn unavailable(&self) -> Vec<Sentence> {
        let absent = || self.findings().flat_map(|findings| &findings.unavailable);
        let sentence = |reason: &String| {
            let variants = absent().filter(|absent| &absent.reason == reason);
            let variants = list(distinct(variants.map(|absent| &absent.variant)));
            Sentence::new(format!("Unavailable here: {variants} ({reason})."))
        };
        distinct(absent().map(|absent| &absent.reason)).into_iter().map(sentence).collect()
    }

    /// Why the run is not green, with the commands that show it; then what else has changed
    /// since its baseline.
    pub fn objections(&self) -> Vec<Sentence> {
        let objections = self.of_each(|entry| {
            let mut gravest: Vec<_> = entry.verdict.objections.iter().collect();
            gravest.sort_by_key(|objection| std::cmp::Reverse(objection.status));
            foremost(gravest.into_iter().map(Sentence::from))
        });
        let changes = self.of_each(|entry| foremost(entry.changes.iter().map(Sentence::new)));
        [objections, changes, self.changes.iter().map(Sentence::new).collect()].concat()
    }

    /// Sentences about each check, which name it if there are several.
    fn of_each(&self, sentences: impl Fn(&Entry) -> Vec<Sentence>) -> Vec<Sentence> {
        let mut shared: Vec<(Sentence, Vec<&str>)> = Vec::new();
        for entry in &self.checks {
            for sentence in sentences(entry) {
                match shared.iter_mut().find(|(earlier, _)| earlier.text == sentence.text) {
                    Some((earlier, names)) => {
                        earlier.code.extend(sentence.code);
                        names.push(&entry.name);
                    }
                    None => shared.push((sentence, vec![&entry.name])),
                }
            }
        }
        shared.sort_by_key(|(_, names)| names.len() > 1);
        let named = |(sentence, names): (Sentence, Vec<&str>)| {
            let names = match names.len() {
                _ if self.checks.len() == 1 => return sentence,
                all if all == self.checks.len() => "every check".to_owned(),
                ..=MOST_NAMES => names.join(", "),
                many => format!("{many} checks"),
            };
            Sentence { text: format!("[{names}] {}", sentence.text), ..sentence }
        };
        shared.into_iter().map(named).collect()
    }

    /// The verdict in one line, if one was asked for or the run is not green.
    pub fn conclusion(&self) -> Option<String> {
        let status = self.status();
        if status == Status::Measured {
            return None;
        }
        let counts = Status::ALL.into_iter().filter_map(|status| {
            let count = self.checks.iter().filter(|entry| entry.verdict.status == status).count();
            (count > 0).then(|| format!("{count} {}", status.outcome()))
        });
        let detail = match self.checks.len() {
            1 if status == Status::Passed
                && self.findings().any(|found| found.check.audit.audit) =>
            {
                "no check that the audit requires found a fault".to_owned()
            }
            0 | 1 => status.meaning().to_owned(),
            all => format!("of {all} checks, {}", list(counts)),
        };
        let caveat = match &self.part {
            _ if self.partial => "; the run was interrupted, and is partial",
            Some(_) => ", in this shard; `mathcheck merge` gives the verdict",
            None => "",
        };
        Some(format!("{}: {detail}{caveat}.", status.word()))
    }

    /// The plots of a single check, or one of how the errors of many are spread.
    pub fn plots(&self) -> Vec<Plot> {
        if self.checks.len() == 1 {
            let plots = |findings: &Findings| findings.view().map(|view| view.plots(findings));
            return self.findings().filter_map(plots).flatten().collect();
        }
        let scores: Vec<_> = self.findings().flat_map(Findings::scores).collect();
        let series = |mode: Mode| {
            let rows = scores.iter().filter(|score| score.has_truth && score.label.mode == mode);
            let mut errors: Vec<_> = rows.map(|score| score.tally.measured.ulp.error).collect();
            errors.sort_by(f64::total_cmp);
            let points = (1..).map(f64::from).zip(errors.into_iter().map(|error| error.max(0.1)));
            Some(Series { name: mode.to_string(), points: points.collect() })
                .filter(|series| !series.points.is_empty())
        };
        let plot = Plot {
            name: "errors-ranked",
            title: "Largest error of each row".into(),
            x: Axis::Linear("rows, from the most accurate".into()),
            y: Axis::Log("ULP (at least 0.1)".into()),
            mark: Mark::Dot,
            series: Mode::ALL.into_iter().filter_map(series).collect(),
        };
        [plot].into_iter().filter(|plot| !plot.series.is_empty()).collect()
    }
}
