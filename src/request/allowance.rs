//! The faults that a limit lets pass: a class, and how many or where.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Fault;
use crate::error::{Error, Result, usage};
use crate::format::Format;
use crate::words::list;

/// One item of `--allow`, such as `wrong_nan`, `wrong_nan:3` or `wrong_inf:88.7..inf`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Allowance {
    pub class: Fault,
    pub extent: Extent,
}

/// Which faults of its class an allowance covers. A class's counts all hold, and its places add up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Extent {
    All,
    AtMost(u64),
    /// Those whose `x` lies from one of these to the other.
    Between(f64, f64),
    /// Those whose `x` is NaN.
    AtNan,
}

impl FromStr for Allowance {
    type Err = Error;

    fn from_str(text: &str) -> Result<Allowance> {
        let (name, extent) = text.trim().split_once(':').unwrap_or((text.trim(), ""));
        let class = Fault::ALL.into_iter().find(|it| it.column() == name.replace('-', "_"));
        let classes = || list(Fault::ALL.map(Fault::column));
        let class = class.ok_or_else(|| usage!("the classes are {}", classes()))?;
        let end =
            |text: &str, open| if text.is_empty() { Ok(open) } else { Format::F64.parse(text) };
        let extent = match (extent, extent.split_once("..")) {
            ("", _) if !text.contains(':') => Extent::All,
            ("nan", _) => Extent::AtNan,
            (_, Some((low, high))) => {
                match (end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?) {
                    (low, high) if low <= high => Extent::Between(low, high),
                    _ => return Err(usage!("a range goes from its low end to its high one")),
                }
            }
            (number, None) => match Format::F64.parse(number) {
                Ok(most) if most >= 0.0 && most.fract() == 0.0 => Extent::AtMost(most as u64),
                _ => return Err(usage!("after the colon comes a count, LOW..HIGH or nan")),
            },
        };
        Ok(Allowance { class, extent })
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.class.column())?;
        match self.extent {
            Extent::All => Ok(()),
            Extent::AtMost(most) => write!(out, ":{most}"),
            Extent::Between(low, high) => {
                write!(out, ":{}..{}", Format::F64.decimal(low), Format::F64.decimal(high))
            }
            Extent::AtNan => out.write_str(":nan"),
        }
    }
}

impl TryFrom<String> for Allowance {
    type Error = Error;

    fn try_from(text: String) -> Result<Allowance> {
        text.parse()
    }
}

impl From<Allowance> for String {
    fn from(allowance: Allowance) -> String {
        allowance.to_string()
    }
}
