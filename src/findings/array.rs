//! The findings of an array operation.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Label, Repeat, Timing};
use crate::format::{Format, Value};
use crate::lists::shape_text;
use crate::tensor::Layout;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Array {
    /// The catalog's name for the operation.
    pub function: String,
    pub format: Format,
    /// What the built-in variants accumulate in.
    pub accumulator: Format,
    /// The version of each library and compiler behind a row.
    pub libraries: BTreeMap<String, String>,
    /// Outputs that MPFR computed, to decide them or as a check on the device's reference.
    pub scored_by_mpfr: u64,
    /// What the GPU's own copy reaches, counting bytes read and written.
    pub copy_gb_per_s: Option<f64>,
    /// A subject that left an output unwritten or wrote outside it has no row for that case: it is
    /// in `Findings::failed`.
    pub rows: Vec<Row>,
    /// One for each case, if a limit bounds the errors.
    #[serde(default)]
    pub yardsticks: Vec<Yardstick>,
}

/// The scores that a sound limit lies between.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Yardstick {
    pub case: Case,
    pub correct: Score,
    pub zeros: Score,
}

/// One subject on one case. Its label and its case together tell it from every other row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub label: Label,
    pub case: Case,
    /// Of a subject that varies: the worst of all its runs.
    pub score: Score,
    /// A digest of the first run's outputs, in hex.
    pub digest: String,
    /// `None` for recorded results, as is `cost`.
    pub repeat: Option<Repeat>,
    pub cost: Option<Cost>,
    /// Whether its shape is one of the edge shapes, which have no cost and are shown together.
    #[serde(default)]
    pub is_edge: bool,
}

/// The inputs of a row.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// As `--shape` takes it.
    pub shape: Vec<u64>,
    pub axis: Option<usize>,
    pub layout: Layout,
    /// Minkowski's p.
    pub power: Option<f64>,
    /// A kind that `--data` takes, or `file`.
    pub data: String,
}

/// Errors too large for an `f64` are `f64::MAX`. Both zeros are one value.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// Outputs that were scored: all but the undecided.
    pub scored: u64,
    /// Outputs that neither the screen nor MPFR settled. They are in no other count.
    pub undecided: u64,
    pub flushed: Faults,
    pub wrong_nan: Faults,
    pub wrong_inf: Faults,
    /// Infinities for a finite value in the format's last binade. They are measured too.
    #[serde(default)]
    pub early_inf: Faults,
    /// The largest errors; `None` if no output was measured.
    pub ulp: Option<Peak>,
    pub absolute: Option<Peak>,
    /// Relative to the true value, or to the smallest normal number if that is larger.
    pub relative: Option<Peak>,
    pub max_steps: u64,
    /// Measured outputs that are not correctly rounded.
    #[serde(default)]
    pub misrounded: u64,
    /// The sum of their steps, which stops at `u64::MAX`.
    #[serde(default)]
    pub total_steps: u64,
    /// The largest `|got - t| / (2^-p * scale + half the smallest subnormal)`.
    pub error_ratio: f64,
    /// The most significant bits that any measured result has.
    pub result_bits: u32,
    /// The same of the correctly rounded results.
    pub wanted_bits: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Faults {
    pub count: u64,
    pub first: Option<Output>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Output {
    /// Its place in row-major order.
    pub index: u64,
    pub got: Value,
    pub want: Value,
    /// `scale / |t|`.
    pub condition: f64,
}

/// Ties go to the lowest index.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Peak {
    pub error: f64,
    pub output: Output,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// Milliseconds for a call; on a GPU, with a cold L2 cache.
    pub ms: Timing,
    /// Microseconds until the call returns to the host; known for built-in variants.
    pub host_us: Option<f64>,
    /// The bytes of the inputs and outputs, each counted once.
    pub bytes: u64,
    /// Temporary memory, where it is known.
    pub extra_bytes: Option<u64>,
}

impl Cost {
    pub fn gb_per_s(&self) -> f64 {
        self.bytes as f64 / self.ms.median / 1e6
    }
}

impl Score {
    /// The first output that is a wrong NaN or infinity, or else the worst, or else a flushed one.
    pub fn example(&self) -> Option<Output> {
        let worst = self.ulp.map(|peak| peak.output);
        let wrong = self.wrong_nan.first.or(self.wrong_inf.first).or(self.early_inf.first);
        wrong.or(worst).or(self.flushed.first)
    }

    /// The outputs with a NaN or an infinity that is wrong, or without one that is right.
    pub fn wrong_in_kind(&self) -> u64 {
        self.wrong_nan.count + self.wrong_inf.count + self.early_inf.count
    }

    pub fn faults(&self) -> u64 {
        self.wrong_in_kind() + self.flushed.count
    }

    pub fn max_ulp(&self) -> f64 {
        self.ulp.map_or(0.0, |peak| peak.error)
    }
}

impl Case {
    /// `1024x512`.
    pub fn shape_text(&self) -> String {
        shape_text(&self.shape)
    }

    /// Where `mathcheck export` puts its inputs: `uniform-1024x512`.
    pub fn folder_name(&self) -> String {
        let power = self.power.map(|power| format!("-p{power}")).unwrap_or_default();
        format!("{}-{}{power}", self.data, self.shape_text())
    }

    /// All but the data: `1024x512 axis 1 strided`.
    pub fn geometry(&self) -> String {
        let axis = self.axis.map(|axis| format!("axis {axis}"));
        let layout = (self.layout != Layout::Contiguous).then(|| self.layout.to_string());
        let power = self.power.map(|power| format!("p={power}"));
        let parts = [Some(self.shape_text()), axis, layout, power];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{}, {} data", self.geometry(), self.data))
    }
}
