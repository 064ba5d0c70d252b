//! The results that are wrong in kind, and the examples that a tally keeps.

use serde::{Deserialize, Serialize};

use crate::format::{Format, Value};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Faults {
    pub count: u64,
    pub first: Option<Example>,
    /// Where `x` lay, for `x` with and without a sign bit; a NaN is in neither.
    pub negative: Option<Span>,
    pub positive: Option<Span>,
    /// Whether `x` was NaN for any.
    #[serde(default)]
    pub at_nan: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub low: Value,
    pub high: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub input: Vec<Value>,
    pub got: Value,
    pub want: Value,
    /// The length of the call, if the subject gave another result for this input in another call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<u64>,
}

/// A case and its place among the check's inputs; of two examples, the earlier is kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub position: u64,
    pub case: Case,
}

impl Faults {
    pub fn merge(&mut self, other: &Faults) {
        self.count += other.count;
        self.at_nan |= other.at_nan;
        if let Some(example) = &other.first
            && self.first.as_ref().is_none_or(|first| example.position < first.position)
        {
            self.first = Some(example.clone());
        }
        for span in other.negative.iter().chain(&other.positive) {
            self.reach(span.low.0);
            self.reach(span.high.0);
        }
    }

    /// Widens the span of this sign to hold `x`.
    pub fn reach(&mut self, x: f64) {
        self.at_nan |= x.is_nan();
        if !x.is_nan() {
            let side = if x.is_sign_negative() { &mut self.negative } else { &mut self.positive };
            let span = side.get_or_insert(Span { low: Value(x), high: Value(x) });
            *span = Span { low: Value(span.low.0.min(x)), high: Value(span.high.0.max(x)) };
        }
    }
}

impl Case {
    /// Orders cases by their input bits, which f64 orders as every narrower format does.
    pub fn key(&self) -> [u64; 3] {
        std::array::from_fn(|index| {
            self.input.get(index).map_or(0, |value| Format::F64.encode(value.0))
        })
    }
}
