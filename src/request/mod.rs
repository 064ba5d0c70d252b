//! One request, as the command line, a gate file and the library all build it.

mod allowance;
mod array;
mod audit;
mod command;
mod declaration;
mod elementwise;
mod fault;
pub(crate) mod file_name;
mod limits;
mod own;
mod rows;
mod subject_kind;

pub use allowance::{Allowance, Extent};
pub use array::ArrayOptions;
pub(crate) use audit::ChildTask;
pub use audit::{AuditOptions, Probe, Setting};
pub use command::Command;
pub use declaration::Declaration;
pub(crate) use declaration::{Axis, Lengths, is_identifier};
pub use elementwise::{Effort, ElementwiseOptions, Shard};
pub use fault::Fault;
pub use limits::{Limits, Vendor};
pub use own::{ArrayKind, OwnSubjects};
pub use rows::{Picks, plain_name, split_name};
pub(crate) use subject_kind::SubjectKind;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::device::DeviceChoice;
use crate::format::Format;

pub(crate) const DEFAULT_SEED: u64 = 1;

/// Each field is the command-line option of the same name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    /// What should be computed: a name from `mathcheck list`, or a formula in x, y and z
    pub function: String,

    /// Where to run: auto, cuda, cuda:N or cpu
    #[arg(long, default_value_t)]
    pub device: DeviceChoice,

    /// The floating-point format
    #[arg(long, value_enum, default_value_t)]
    pub dtype: Format,

    /// Run only these built-in variants; NAME:MODE picks one row, such as pow:ftz
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub variant: Vec<String>,

    /// Add rows built to flush subnormals to zero
    #[arg(long)]
    pub ftz: bool,

    /// Add rows built with fast math
    #[arg(long)]
    pub fast_math: bool,

    /// Seed of the generated inputs
    #[arg(long, default_value_t = DEFAULT_SEED)]
    pub seed: u64,

    /// Kinds of input; elementwise: random, subnormal, edge, corpus
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    pub data: Vec<String>,

    /// Take the inputs from a file
    #[arg(long, value_name = "FILE")]
    pub input: Vec<PathBuf>,

    /// Score results that were computed elsewhere
    #[arg(long, value_name = "FILE")]
    pub recorded: Vec<PathBuf>,

    /// A folder to search for C++ headers
    #[arg(long, value_name = "DIR")]
    pub include_dir: Vec<PathBuf>,

    #[command(flatten)]
    pub elementwise: ElementwiseOptions,

    #[command(flatten)]
    pub array: ArrayOptions,

    #[command(flatten)]
    pub own: OwnSubjects,

    #[command(flatten)]
    pub audit: AuditOptions,

    #[command(flatten)]
    pub limits: Limits,
}

/// The command line's defaults, with no function.
impl Default for Check {
    fn default() -> Check {
        Check {
            function: String::new(),
            device: DeviceChoice::default(),
            dtype: Format::default(),
            variant: Vec::new(),
            ftz: false,
            fast_math: false,
            seed: DEFAULT_SEED,
            data: Vec::new(),
            input: Vec::new(),
            recorded: Vec::new(),
            include_dir: Vec::new(),
            elementwise: ElementwiseOptions::default(),
            array: ArrayOptions::default(),
            own: OwnSubjects::default(),
            audit: AuditOptions::default(),
            limits: Limits::default(),
        }
    }
}

impl Check {
    /// The check that `mathcheck FUNCTION` runs.
    pub fn new(function: &str) -> Check {
        Check { function: function.to_owned(), ..Check::default() }
    }

    /// Whether it can pass or fail, rather than only measure.
    pub fn asks_for_verdict(&self) -> bool {
        self.limits.any() || self.audit.audit
    }

    /// The files of data and code that its options name.
    pub fn files(&self) -> Vec<PathBuf> {
        let header = |name: &PathBuf| find_header(name, &self.include_dir).unwrap_or(name.clone());
        let data = self.input.iter().chain(&self.recorded).cloned();
        let code = self.own.code_files().map(PathBuf::from);
        data.chain(code).chain(self.own.include.iter().map(header)).collect()
    }

    /// Keeps a check with no limit from moving to the CPU unasked, as a limit would.
    pub fn stay_on_gpu(&mut self) {
        if self.device == DeviceChoice::Auto
            && (Picks::of(self).has_built_ins() || self.own.any_on_device())
        {
            self.device = DeviceChoice::Cuda(0);
        }
    }
}

/// Where an `--include` is: from here, or in one of the `folders` of `--include-dir`.
pub fn find_header(name: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    let places = folders.iter().map(|folder| folder.join(name));
    [name.to_owned()].into_iter().chain(places).find(|path| path.is_file())
}

#[cfg(test)]
mod tests {
    use super::Check;

    #[test]
    fn every_way_to_make_a_check_has_the_same_defaults() {
        let typed: Check = "exp".parse().unwrap();
        assert_eq!(typed, Check { function: "exp".into(), ..Check::default() });
        assert_eq!(typed, serde_json::from_str(r#"{"function": "exp"}"#).unwrap());
    }

    #[test]
    fn a_misspelt_key_is_refused() {
        let groups = ["elementwise", "array", "own", "audit", "limits"];
        let nested = groups.map(|group| format!(r#"{{"{group}": {{"max_upl": 1}}}}"#));
        for text in nested.iter().map(String::as_str).chain([r#"{"max_upl": 1}"#]) {
            let error = serde_json::from_str::<Check>(text).unwrap_err();
            assert!(error.to_string().contains("max_upl"), "{error}");
        }
    }
}
