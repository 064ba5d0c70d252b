//! What a check found. Reports and gates read this, and nothing else.

pub mod array;
pub mod audit;
mod bound;
mod elementwise;
mod faults;
mod label;
mod measured;
mod observer;
mod replay;
mod soundness;
mod tally;

pub use bound::{Bound, Measure, Piece, Quantity};
pub use elementwise::{
    Cause, Covered, Elementwise, Explained, Quirk, QuirkKind, Reading, Row, Speed,
};
pub use faults::{Case, Example, Faults, Span};
pub use label::Label;
pub use measured::{Measured, Metric, Peak, STEP_BINS};
pub use observer::Observer;
pub use tally::Tally;

pub use crate::request::{Fault, Vendor};

use serde::{Deserialize, Serialize};

use crate::device::{Device, DeviceChoice, DeviceInfo};
use crate::error::Result;
use crate::request::{Check, Picks};

/// Raised whenever the same results can score otherwise than in the release before.
pub const RULES: u32 = 2;

fn first_rules() -> u32 {
    1
}

/// What to do about undecided inputs, whether the budget ended or no precision settles them.
pub const UNDECIDED_ADVICE: &str = "try a larger --budget, or a --range that leaves them out";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    pub check: Check,
    /// The version of the scoring rules that the results were judged by.
    #[serde(default = "first_rules")]
    pub rules: u32,
    /// Where the check was judged; each row's label says where its subject ran.
    pub device: DeviceInfo,
    /// Sentences about the run itself, such as why it took the CPU.
    pub notes: Vec<String>,
    /// Variants that cannot run here, each with how to get it.
    pub unavailable: Vec<Absent>,
    /// Subjects that crashed, hung or raised an error. A check with any is never green.
    pub failed: Vec<Absent>,
    pub results: Results,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Results {
    /// No subject got as far as a result.
    None,
    Elementwise(Elementwise),
    Array(array::Array),
    Audit(audit::Audit),
}

/// [`Findings::start`] for a job, which no longer has its check.
pub type Start<'a> = &'a dyn Fn(&Picks) -> Result<(Device, Findings)>;

impl Findings {
    /// The `--dtype`, or the types of an audit's inputs if they have their own.
    pub(crate) fn dtypes(&self) -> Vec<&'static str> {
        match &self.results {
            Results::Audit(audit) if !audit.inputs.is_empty() => {
                crate::lists::distinct(audit.inputs.iter().map(|input| input.element.name()))
            }
            _ => vec![self.check.dtype.name()],
        }
    }

    /// Opens a check's device, and starts the findings of a run of these `picks` on it.
    pub fn start(
        check: &Check,
        picks: &Picks,
        observer: &dyn Observer,
    ) -> Result<(Device, Findings)> {
        let places_subjects = picks.has_built_ins() || check.own.any_on_device();
        let only_recorded = !places_subjects && !check.own.any();
        let choice = match check.device {
            DeviceChoice::Auto if only_recorded => DeviceChoice::Cpu,
            choice => choice,
        };
        let selection = Device::select(choice, !(places_subjects && check.asks_for_verdict()))?;
        let mut findings = Findings::new(check, &selection.device);
        if let Some(cause) = selection.fallback.filter(|_| places_subjects) {
            let note = format!("No usable GPU: {cause}. These rows test the CPU's math instead.");
            observer.note(&note);
            findings.notes.push(note);
        }
        Ok((selection.device, findings))
    }

    /// Whether any subject got as far as a result.
    pub fn has_results(&self) -> bool {
        self.results != Results::None
    }

    pub fn new(check: &Check, device: &Device) -> Findings {
        Findings {
            check: check.clone(),
            rules: RULES,
            device: device.info().clone(),
            notes: Vec::new(),
            unavailable: Vec::new(),
            failed: Vec::new(),
            results: Results::None,
        }
    }
}

/// A variant that has no row, and why.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Absent {
    pub variant: String,
    pub reason: String,
}

/// How many different results some runs on the same inputs gave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repeat {
    pub runs: u32,
    pub distinct: u32,
}

/// Repeated measurements of one time.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub median: f64,
    /// The interquartile range, as a fraction of the median.
    pub spread: f64,
}

impl Timing {
    /// # Panics
    /// If there are no samples.
    pub fn of(mut samples: Vec<f64>) -> Timing {
        samples.sort_by(f64::total_cmp);
        let quartile = |which: usize| samples[((samples.len() - 1) * which + 2) / 4];
        let median = quartile(2);
        Timing {
            median,
            spread: if median > 0.0 { (quartile(3) - quartile(1)) / median } else { 0.0 },
        }
    }
}
