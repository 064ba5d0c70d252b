//! What a run was of, and where and with what it ran.

use std::collections::BTreeMap;

use super::Run;
use crate::device::DeviceChoice;
use crate::findings::{Findings, Results};
use crate::lists::distinct;
use crate::words::{counted, list};

impl Run {
    pub fn title(&self) -> String {
        let mut title = match &self.checks[..] {
            [only] => only.name.clone(),
            many => counted(many.len() as u64, "check"),
        };
        let formats = distinct(self.findings().flat_map(Findings::dtypes));
        let places = distinct(self.findings().flat_map(|findings| {
            findings.scores().into_iter().map(|score| match score.label.device.as_str() {
                "cpu" if findings.device.id == DeviceChoice::Cpu => {
                    format!("on the CPU ({})", findings.device.name)
                }
                "recorded" => "as recorded".to_owned(),
                device => format!("on {device}"),
            })
        }));
        if !formats.is_empty() {
            title += &format!(" in {} {}", list(formats), list(places));
        }
        let part = self.part.as_ref().map(|part| format!(", shard {}", part.shard));
        title.trim_end().to_owned() + &part.unwrap_or_default()
    }

    /// The whole environment, by name.
    pub fn settings(&self) -> BTreeMap<String, String> {
        let of_checks =
            |value: fn(&Findings) -> String| distinct(self.findings().map(value)).join("; ");
        let environment = &self.environment;
        let settings = [
            ("mathcheck", environment.mathcheck.clone()),
            ("MPFR", environment.mpfr.clone()),
            ("system", environment.system.clone()),
            (
                "device",
                of_checks(|found| format!("{} ({})", found.device.name, found.device.architecture)),
            ),
            ("processors", of_checks(|findings| findings.device.processors.to_string())),
            ("driver", of_checks(|findings| findings.device.driver.clone())),
            ("compiler", of_checks(|findings| findings.device.compiler.clone())),
            ("seed", of_checks(|findings| findings.check.seed.to_string())),
        ];
        let settings = settings.into_iter().map(|(name, value)| (name.to_owned(), value));
        // Checks may use different copies of one library.
        let used = self.findings().flat_map(libraries);
        let mut libraries = BTreeMap::<String, String>::new();
        for (name, version) in distinct(used) {
            let add = |known: &mut String| *known += &format!("; {version}");
            libraries.entry(name).and_modify(add).or_insert(version.clone());
        }
        settings.chain(libraries).chain(environment.variables.clone()).collect()
    }
}

/// The versions of the libraries behind a check's rows, by name.
fn libraries(findings: &Findings) -> BTreeMap<String, String> {
    match &findings.results {
        Results::Array(results) => results.libraries.clone(),
        Results::Audit(audit) => audit.libraries.clone(),
        Results::None | Results::Elementwise(_) => BTreeMap::new(),
    }
}
