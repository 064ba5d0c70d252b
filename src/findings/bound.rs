//! A vendor's documented bound, in the vendor's own measure and domain.

use serde::{Deserialize, Serialize};

use crate::format::Value;
use crate::request::Vendor;

/// The numbers are shared with `kernels/screen/verdict.cuh`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    Ulp = 0,
    Absolute = 1,
    Relative = 2,
    /// What NVIDIA's tables call ULP: floats from the correctly rounded result.
    Steps = 3,
}

/// What a piece of a bound has its range on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    X,
    SizeOfX,
    SizeOfY,
    SizeOfYOverX,
}

/// A limit of `base`, or with a slope `floor(base + slope * |x|)`, wherever a quantity lies in
/// `low..=high`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub on: Quantity,
    pub low: Value,
    pub high: Value,
    pub measure: Measure,
    /// `None` where the vendor promises nothing.
    pub base: Option<f64>,
    pub slope: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    pub vendor: Vendor,
    /// The bound in a few words: `2 steps`, `2^-21.41 absolute on [-pi, pi]`.
    pub text: String,
    pub source: String,
    /// The first piece that holds an input decides; outside all of them nothing is promised.
    pub pieces: Vec<Piece>,
}

impl Bound {
    pub fn holds_everywhere(&self) -> bool {
        let is_endless = |piece: &Piece| piece.low.0.is_infinite() && piece.high.0.is_infinite();
        self.pieces.iter().all(|piece| piece.base.is_some()) && self.pieces.iter().any(is_endless)
    }

    /// The measure and the limit that hold at this input.
    pub fn at(&self, input: &[f64]) -> Option<(Measure, f64)> {
        let piece = self.pieces.iter().find(|piece| {
            let value = match piece.on {
                Quantity::X => input[0],
                Quantity::SizeOfX => input[0].abs(),
                Quantity::SizeOfY => input[1].abs(),
                Quantity::SizeOfYOverX => (input[1] / input[0]).abs(),
            };
            !(value < piece.low.0 || value > piece.high.0)
        })?;
        let base = piece.base?;
        let limit =
            if piece.slope == 0.0 { base } else { (base + piece.slope * input[0].abs()).floor() };
        Some((piece.measure, limit))
    }
}
