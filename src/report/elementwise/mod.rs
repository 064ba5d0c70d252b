//! What elementwise functions show.

mod diagnosis;
mod explained;
mod plots;
mod profile;
mod rows;
mod sentences;
mod summary;

use super::{Command, Plot, Sentence, Sheet, Table, View};
use crate::device::DeviceChoice;
use crate::findings::{Elementwise, Findings, Label, Row, Speed, Tally, Timing};
use crate::gate::Score;

/// A row with its tally decided.
struct Judged<'a> {
    row: &'a Row,
    tally: Tally,
}

impl Judged<'_> {
    /// How many results are wrong NaNs, infinities or zeros.
    fn wrong(&self) -> u64 {
        self.tally.wrong_nan.count + self.tally.wrong_inf.count + self.tally.wrong_zero_sign.count
    }
}

impl Elementwise {
    fn judged(&self) -> Vec<Judged<'_>> {
        self.rows.iter().map(|row| Judged { row, tally: row.tally.decided() }).collect()
    }

    /// An earlier row that ran the same code to the same results.
    fn twin_of(&self, row: &Row) -> Option<&Label> {
        let mut earlier = self.rows.iter().take_while(|&other| !std::ptr::eq(other, row));
        let same = |other: &&Row| {
            other.label.code == row.label.code && other.tally.digest == row.tally.digest
        };
        earlier.find(same).map(|twin| &twin.label).filter(|twin| twin.code.is_some())
    }
}

impl Speed {
    /// The time of the call itself where it is known, and otherwise that with its memory traffic.
    pub fn per_call(&self) -> Timing {
        self.in_registers.unwrap_or(self.streaming)
    }
}

/// The unit that suits a device's calls, and how many of it make a nanosecond.
fn time_unit(findings: &Findings) -> (&'static str, f64) {
    if findings.device.id == DeviceChoice::Cpu { ("ns", 1.0) } else { ("ps", 1e3) }
}

impl View for Elementwise {
    fn table(&self, findings: &Findings) -> Table {
        match &self.explained {
            Some(account) => explained::table(self, account),
            None => rows::table(self, findings),
        }
    }

    fn brief(&self, findings: &Findings) -> Table {
        if self.explained.is_some() { self.table(findings) } else { rows::brief(self, findings) }
    }

    fn sentences(&self, findings: &Findings) -> Vec<Sentence> {
        match &self.explained {
            Some(account) => explained::sentences(self, account, findings),
            None => [sentences::of_rows(self, findings), summary::all(self, findings)].concat(),
        }
    }

    fn headlines(&self, findings: &Findings) -> Vec<Sentence> {
        summary::headlines(self, findings)
    }

    fn sheet(&self, findings: &Findings) -> Sheet {
        rows::sheet(self, findings)
    }

    fn plots(&self, findings: &Findings) -> Vec<Plot> {
        plots::plots(self, findings)
    }

    fn details(&self, findings: &Findings) -> Vec<(String, Table)> {
        vec![("Worst cases".to_owned(), rows::worst_cases(&self.scores(findings)))]
    }

    fn scores(&self, findings: &Findings) -> Vec<Score> {
        let score = |Judged { row, tally }| Score {
            input_format: Some(self.input_format),
            bound: row.bound.as_ref().map(|bound| bound.text.clone()),
            bound_is_idle: row.bound_is_idle,
            repeat: row.repeat,
            time: row.speed.map(|speed| speed.per_call()),
            streaming: row.speed.map(|speed| speed.streaming),
            ..Score::new(&row.label, Command::of_row(findings, &row.label), self.format, tally)
        };
        self.judged().into_iter().map(score).collect()
    }
}
