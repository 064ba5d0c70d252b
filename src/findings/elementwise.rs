//! The findings of an elementwise function.

use serde::{Deserialize, Serialize};

use super::{Bound, Case, Fault, Label, Repeat, Tally, Timing};
use crate::format::{Format, Value};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Elementwise {
    pub arity: usize,
    /// The format of the arguments, which differs from the results' only in a cast.
    pub input_format: Format,
    pub format: Format,
    pub coverage: Vec<Covered>,
    /// Whether every input (within the check's range) was judged. If not, each maximum is a lower
    /// bound on the function's.
    pub exhaustive: bool,
    /// Inputs that MPFR scored because the screen nominated them, or because there is no screen.
    pub scored_by_mpfr: u64,
    /// Inputs that MPFR scored again as a check on the screen.
    pub self_checked: u64,
    /// The time to generate, run and judge all rows, without compiling and timing them.
    pub seconds: f64,
    pub rows: Vec<Row>,
    /// The account of `--at`.
    pub explained: Option<Explained>,
}

/// How many inputs of one kind each row was judged on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Covered {
    /// `exhaustive`, `random`, `subnormal`, `edge`, `corpus`, `search`, `file` or `given`.
    pub data: String,
    pub inputs: u64,
}

impl Covered {
    /// Counts more inputs of a kind, which `coverage` lists only once.
    pub(crate) fn add(coverage: &mut Vec<Covered>, data: &str, inputs: u64) {
        match coverage.iter_mut().find(|covered| covered.data == data) {
            Some(covered) => covered.inputs += inputs,
            None => coverage.push(Covered { data: data.into(), inputs }),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub label: Label,
    pub tally: Tally,
    /// The bound whose breaches the tally counts: that of `--documented`, or else CUDA's.
    pub bound: Option<Bound>,
    /// Whether no measured result was seen where the bound promises anything.
    #[serde(default)]
    pub bound_is_idle: bool,
    /// Whether its `flushed` results look like cancellation or an overflow inside, and not like a
    /// flush: they are all zeros for tiny values, and it has subnormal results or other wrong zeros.
    #[serde(default)]
    pub loses_tiny_results: bool,
    /// For a subject with a loop of its own: the longest call that its results were compared in.
    #[serde(default)]
    pub longest_call: Option<u64>,
    pub repeat: Option<Repeat>,
    pub speed: Option<Speed>,
    /// The approximate instructions in the code, such as `ex2.approx.ftz.f32`.
    pub approximations: Vec<String>,
    /// For a fast-math row: each single flag that alone changes results from the default build's.
    pub causes: Vec<Cause>,
    #[serde(default)]
    pub quirks: Vec<Quirk>,
}

/// A fault that matters beyond its size, and how many round edge inputs show it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Quirk {
    pub kind: QuirkKind,
    pub count: u64,
    pub first: Case,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QuirkKind {
    /// The true value is itself a float, and the result is another.
    LostExactness,
    /// A flushed result is a zero of the wrong sign.
    FlushChangesSign,
}

/// Nanoseconds for each call, with the whole device busy.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Speed {
    /// Arguments and results in registers; only for code that mathcheck built the loop around.
    pub in_registers: Option<Timing>,
    /// Arguments and results in memory.
    pub streaming: Timing,
}

impl Speed {
    /// The time of the call itself where it is known, and otherwise that with its memory traffic.
    pub fn per_call(&self) -> Timing {
        self.in_registers.unwrap_or(self.streaming)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    /// `ftz`, `prec-div`, `prec-sqrt`, `fmad` or `intrinsics`.
    pub flag: String,
    /// On how many of `inputs` sampled inputs the flag changed the result.
    pub changed: u64,
    pub inputs: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Explained {
    pub input: Vec<Value>,
    /// The true value to 30 digits, or `undecided`.
    pub truth: String,
    /// One for each row, in the rows' order.
    pub readings: Vec<Reading>,
}

/// How one result scores. With both `fault` and `ulp`, it reads either as a flush or as an error.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub got: Value,
    pub want: Option<Value>,
    pub fault: Option<Fault>,
    pub ulp: Option<f64>,
    pub steps: Option<u64>,
    pub absolute: Option<f64>,
    pub relative: Option<f64>,
    /// For a flush that is not exact: the error in ULP that is left when the flush is allowed for.
    #[serde(default)]
    pub ulp_if_flushed: Option<f64>,
}
