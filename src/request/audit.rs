//! The options of audits.

use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Declaration;
use crate::error::{Error, Result, usage};
use crate::format::{parse_count, stored_as_text};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Audits")]
pub struct AuditOptions {
    /// Whether the check is an audit, as `mathcheck audit` makes it
    #[arg(long, hide = true)]
    pub audit: bool,

    /// Let the exit status rest on these checks too, beside repeat, load and process
    #[arg(long, value_enum, value_name = "CHECK", value_delimiter = ',')]
    pub require: Vec<Probe>,

    /// Leave these checks out
    #[arg(long, value_enum, value_name = "CHECK", value_delimiter = ',')]
    pub skip: Vec<Probe>,

    /// Audit under this setting, and compare it with the first: env:NAME=VALUE, env:NAME (unset)
    /// or flags:FLAGS
    #[arg(long, value_name = "SETTING")]
    pub vary: Vec<Setting>,

    /// Let the settings of --vary differ by up to this many ULP
    #[arg(long, value_name = "ULP", allow_negative_numbers = true)]
    pub max_diff: Option<f64>,

    /// How many fresh processes to compare [default: 8]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub processes: Option<u64>,

    /// Find and draw the order in which a sum or dot product adds its terms
    #[arg(long)]
    pub explain: bool,

    /// With no function named, one input, such as 'x=bf16[M,64]'; a named axis gets several lengths
    #[arg(long, value_name = "NAME=DTYPE[AXES]")]
    pub tensor: Vec<Declaration>,

    /// With no function named, the shape of each output of --kernel or --lib [default: that of x]
    #[arg(long, value_name = "AxB", value_delimiter = ',')]
    pub out_shape: Vec<String>,

    #[arg(skip)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) child_task: Option<ChildTask>,
}

/// What an audit asks of a process that it starts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ChildTask {
    /// Where to leave each result, under its digest; `None` if only the rows are wanted.
    pub folder: Option<PathBuf>,
    /// The digests of results that the parent has already.
    pub known: Vec<String>,
    /// Whether to run each subject just once on each case.
    pub once: bool,
}

/// One position of a switch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Setting {
    /// A variable's name, and its value unless it is unset.
    Variable(String, Option<String>),
    Flags(String),
}

impl AuditOptions {
    pub(crate) fn refuse_outside_audits(&self) -> Result<()> {
        match self.audit || *self == AuditOptions::default() {
            true => Ok(()),
            false => Err(usage!(
                "--require, --skip, --vary, --max-diff, --processes, --explain, --tensor and \
                 --out-shape are for `mathcheck audit`, or `audit = true` in a gate file"
            )),
        }
    }

    pub fn runs(&self, probe: Probe) -> bool {
        !self.skip.contains(&probe)
    }

    /// Whether the exit status rests on this check.
    pub fn requires(&self, probe: Probe) -> bool {
        self.require.contains(&probe) || (probe.is_run_to_run() && self.runs(probe))
    }
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(text: &str) -> Result<Setting> {
        let variable = text.strip_prefix("env:").map(|rest| match rest.split_once('=') {
            Some((name, value)) => (name, Some(value.to_owned())),
            None => (rest, None),
        });
        let is_name = |name: &str| !name.is_empty() && !name.contains(char::is_whitespace);
        match (variable, text.strip_prefix("flags:")) {
            (Some((name, value)), _) if is_name(name) => Ok(Setting::Variable(name.into(), value)),
            (_, Some(flags)) => Ok(Setting::Flags(flags.to_owned())),
            _ => Err(usage!("{text:?} is not env:NAME=VALUE, env:NAME or flags:FLAGS")),
        }
    }
}

impl std::fmt::Display for Setting {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Setting::Variable(name, Some(value)) => write!(out, "env:{name}={value}"),
            Setting::Variable(name, None) => write!(out, "env:{name}"),
            Setting::Flags(flags) => write!(out, "flags:{flags}"),
        }
    }
}

stored_as_text!(Setting);

/// One check of an audit.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Probe {
    Repeat,
    Load,
    Process,
    Alignment,
    Layout,
    Batch,
    Launch,
    /// This setting against the first.
    #[value(skip)]
    Vary,
}

impl Probe {
    pub const ARRANGEMENTS: [Probe; 4] =
        [Probe::Alignment, Probe::Layout, Probe::Batch, Probe::Launch];

    /// Whether it repeats the very same call.
    pub fn is_run_to_run(self) -> bool {
        self <= Probe::Process
    }
}

impl std::fmt::Display for Probe {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}
