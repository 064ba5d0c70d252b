//! A run's CSV rows and its JSON.

use serde::Serialize;

use super::Sheet;
use crate::findings::Findings;
use crate::gate::{Entry, Run, SCHEMA_VERSION, Status};

impl Entry {
    pub fn sheet(&self) -> Sheet {
        let sheet = |findings: &Findings| Some(findings.view()?.sheet(findings));
        self.findings.as_ref().and_then(sheet).unwrap_or_default()
    }
}

impl Run {
    pub fn sheet(&self) -> Sheet {
        Sheet { rows: self.checks.iter().flat_map(|entry| entry.sheet().rows).collect() }
    }

    pub fn json(&self) -> String {
        #[derive(Serialize)]
        struct Document<'a> {
            schema_version: u32,
            status: Status,
            rows: Sheet,
            #[serde(flatten)]
            run: &'a Run,
        }
        let (status, rows) = (self.status(), self.sheet());
        let document = Document { schema_version: SCHEMA_VERSION, status, rows, run: self };
        serde_json::to_string(&document).unwrap_or_default() + "\n"
    }
}
