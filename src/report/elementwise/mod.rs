//! What elementwise functions show.

mod diagnosis;
mod explained;
mod plots;
mod profile;
mod rows;
mod sentences;
mod summary;

use super::{Plot, Sentence, Sheet, Table, View};
use crate::device::DeviceChoice;
use crate::findings::{Case, Elementwise, Fault, Findings, Label, Row};

/// The classes of wrong NaNs, infinities and zeros, the gravest first.
const WRONG: [Fault; 4] = [Fault::WrongNan, Fault::WrongInf, Fault::EarlyInf, Fault::WrongZeroSign];

impl Row {
    fn wrong(&self) -> u64 {
        WRONG.iter().map(|&fault| self.tally[fault].count).sum()
    }

    /// Its first fault of a class or its worst result, if only a call of another length gave that.
    fn in_another_call(&self) -> Option<&Case> {
        let faults = Fault::ALL.iter().filter_map(|&it| Some(&self.tally[it].first.as_ref()?.case));
        faults.chain(&self.tally.measured.ulp.case).find(|case| case.call.is_some())
    }
}

impl Elementwise {
    /// An earlier row that ran the same code to the same results.
    fn twin_of(&self, row: &Row) -> Option<&Label> {
        let mut earlier = self.rows.iter().take_while(|&other| !std::ptr::eq(other, row));
        let same = |other: &&Row| {
            other.label.code == row.label.code && other.tally.digest == row.tally.digest
        };
        earlier.find(same).map(|twin| &twin.label).filter(|twin| twin.code.is_some())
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
        vec![("Worst cases".to_owned(), rows::worst_cases(&findings.scores()))]
    }
}
