//! All that one command found, and its versioned JSON.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::migrate;
use crate::error::{Error, Result, usage};
use crate::findings::Findings;
use crate::gate::{Status, Verdict};
use crate::request::Shard;
use crate::text_file::{self, TextFile};
use crate::words::shell_line;

/// Raised whenever a file of this version would be misread by the release before.
pub const SCHEMA_VERSION: u32 = 2;

/// The name of the JSON in a run's folder.
pub const RUN_FILE: &str = "run.json";

const SAVED_RUN: TextFile = TextFile { kind: "a run's JSON", most_mib: 1024 };

/// Environment variables that start with one of these can change a result or its speed.
const SETTINGS: [&str; 10] = [
    "CUBLAS_EMULAT",
    "CUBLAS_WORKSPACE_CONFIG",
    "CUDA_VISIBLE_DEVICES",
    "CUPY_ACCELERATORS",
    "CUPY_TF32",
    "GLIBC_TUNABLES",
    "NVIDIA_TF32_OVERRIDE",
    "OMP_NUM_THREADS",
    "TORCH_ALLOW_TF32",
    "XLA_FLAGS",
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub command: String,
    /// When it started, in UTC.
    pub started: String,
    pub environment: Environment,
    /// Whether it was interrupted, and so lacks some of its checks.
    pub partial: bool,
    /// Which shard it is, if it is one.
    pub part: Option<Part>,
    /// How its environment and its list of checks differ from its baseline's.
    pub changes: Vec<String>,
    pub checks: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub shard: Shard,
    /// A digest of all the checks that were split, which every shard of them shares.
    pub plan: String,
    /// Their names, in order.
    pub names: Vec<String>,
    /// Whether they are a gate's, each of which needs a limit or a baseline.
    #[serde(default)]
    pub of_gate: bool,
}

/// What a run records of its machine; each check's findings add the device and the flags.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Environment {
    pub mathcheck: String,
    pub mpfr: String,
    pub system: String,
    pub variables: BTreeMap<String, String>,
}

/// One check of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    /// Why its gate expects it to fail.
    pub expected_failure: Option<String>,
    pub verdict: Verdict,
    /// How it differs from its baseline, other than for the worse.
    pub changes: Vec<String>,
    /// `None` if the check could not run; the verdict then says why.
    pub findings: Option<Findings>,
}

impl Environment {
    pub fn here() -> Environment {
        use gmp_mpfr_sys::mpfr::{VERSION_MAJOR, VERSION_MINOR, VERSION_PATCHLEVEL};
        let variables = std::env::vars_os()
            .map(|(name, value)| (name.display().to_string(), value.display().to_string()))
            .filter(|(name, _)| SETTINGS.iter().any(|start| name.starts_with(start)));
        Environment {
            mathcheck: env!("CARGO_PKG_VERSION").to_owned(),
            mpfr: format!("{VERSION_MAJOR}.{VERSION_MINOR}.{VERSION_PATCHLEVEL}"),
            system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
            variables: variables.collect(),
        }
    }
}

impl Run {
    pub fn findings(&self) -> impl Iterator<Item = &Findings> {
        self.checks.iter().filter_map(|entry| entry.findings.as_ref())
    }

    /// A run that starts now, of the command with these arguments.
    pub fn start(arguments: &[String]) -> Run {
        Run {
            command: format!("mathcheck {}", shell_line(arguments)),
            started: format!("{:.0}", jiff::Timestamp::now()),
            environment: Environment::here(),
            partial: false,
            part: None,
            changes: Vec::new(),
            checks: Vec::new(),
        }
    }

    /// The worst status of its checks. A run that is partial or has no results is never green.
    pub fn status(&self) -> Status {
        let empty = self.findings().all(|found| !found.has_results()) && self.part.is_none();
        let unfinished = (self.partial || empty).then_some(Status::Undecided);
        let statuses = self.checks.iter().map(|entry| entry.verdict.status);
        statuses.chain(unfinished).max().unwrap_or(Status::Measured)
    }

    /// Reads a run's JSON file, or the one in a run's folder.
    pub fn open(path: &Path) -> Result<Run> {
        let path = if path.is_dir() { &path.join(RUN_FILE) } else { path };
        let text = text_file::open(path).and_then(|file| SAVED_RUN.read(file));
        let run = text.and_then(|text| Run::parse(&text));
        run.map_err(|error| error.within(path.display()))
    }

    pub fn parse(text: &str) -> Result<Run> {
        #[derive(Deserialize)]
        struct Versioned {
            schema_version: u32,
        }
        let damaged = |cause| Error::Usage(format!("it is damaged, or not a run's JSON: {cause}"));
        let run: serde_json::Result<Run> = match serde_json::from_str(text).map_err(damaged)? {
            Versioned { schema_version: SCHEMA_VERSION } => serde_json::from_str(text),
            Versioned { schema_version: 1 } => serde_json::from_str(text).and_then(|mut json| {
                migrate::from_schema_1(&mut json)?;
                serde_json::from_value(json)
            }),
            Versioned { schema_version } => {
                return Err(usage!(
                    "it has schema version {schema_version}, and this mathcheck reads versions 1 \
                     to {SCHEMA_VERSION}; a newer file needs a newer mathcheck"
                ));
            }
        };
        let run = run.map_err(damaged)?;
        if run.findings().all(|findings| findings.results.is_sound()) {
            Ok(run)
        } else {
            Err(usage!("it is damaged: a count or a bin is impossible, or rows are gone"))
        }
    }
}
