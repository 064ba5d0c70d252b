//! The classes of fault, which findings count and limits allow.

use serde::{Deserialize, Serialize};

/// The classes of result that are wrong in kind. The numbers are shared with `kernels/screen/verdict.cuh`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Flushed = 0,
    WrongNan = 1,
    WrongInf = 2,
    WrongZeroSign = 3,
    /// Infinity where the rounded truth is finite, but in the format's last binade.
    EarlyInf = 4,
}

impl Fault {
    pub const ALL: [Fault; 5] =
        [Fault::Flushed, Fault::WrongNan, Fault::WrongInf, Fault::WrongZeroSign, Fault::EarlyInf];

    /// Its name in the CSV and in `--allow`.
    pub fn column(self) -> &'static str {
        ["flushed", "wrong_nan", "wrong_inf", "wrong_zero_sign", "early_inf"][self as usize]
    }

    /// What a row with this fault does.
    pub fn deed(self) -> &'static str {
        match self {
            Fault::Flushed => "flushes subnormals to zero",
            Fault::WrongNan => "gives or misses a NaN",
            Fault::WrongInf => "gives or misses an infinity",
            Fault::WrongZeroSign => "gives a zero of the wrong sign",
            Fault::EarlyInf => "gives infinity just short of overflow (class early_inf)",
        }
    }
}
