//! The options of elementwise functions.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, usage};
use crate::format::{parse_count, parse_seconds, stored_as_text};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Elementwise functions")]
pub struct ElementwiseOptions {
    /// How many random and subnormal inputs to draw, such as 1e6 or 2^30
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub samples: Option<u64>,

    /// Judge at most 2^28 inputs; a GPU otherwise takes 2^32
    #[arg(long)]
    pub brief: bool,

    /// Judge every input (the default on a GPU, where there are at most 2^32)
    #[arg(long)]
    pub exhaustive: bool,

    /// Keep inputs within LOW..HIGH, ends included; one range for each of x, y, z
    #[arg(long, value_name = "LOW..HIGH", value_delimiter = ',', allow_hyphen_values = true)]
    pub range: Vec<String>,

    /// Judge one input and explain it, such as --at=-4,2
    #[arg(long, value_name = "X[,Y[,Z]]", value_delimiter = ',', allow_hyphen_values = true)]
    pub at: Vec<String>,

    /// Also judge this input, such as --also=-4,2; may be repeated
    #[arg(long, value_name = "X[,Y[,Z]]", allow_hyphen_values = true)]
    pub also: Vec<String>,

    /// Hunt for the worst case, for a time (10s) or a number of inputs (1e11)
    #[arg(long, value_name = "TIME|N")]
    pub search: Option<Effort>,

    /// Judge only part I of N, counting from 1
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,

    /// How many inputs the screen may hand to MPFR; those left over are undecided [default: 2^21]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub budget: Option<u64>,

    /// Skip the timing and the repeat check
    #[arg(long)]
    pub accuracy_only: bool,
}

/// How long a search goes on. A number of inputs makes it repeatable.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Effort {
    Seconds(f64),
    Inputs(u64),
}

impl FromStr for Effort {
    type Err = Error;

    fn from_str(text: &str) -> Result<Effort> {
        match (parse_seconds(text), parse_count(text)) {
            (Some(seconds), _) if seconds > 0.0 && seconds.is_finite() => {
                Ok(Effort::Seconds(seconds))
            }
            (None, Ok(count)) if count >= 1_000 => Ok(Effort::Inputs(count)),
            _ => Err(usage!(
                "{text:?} is neither a time (500ms, 10s, 5m, 1h) nor a count of 1000 or more (1e11)"
            )),
        }
    }
}

impl std::fmt::Display for Effort {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Effort::Seconds(seconds) => write!(out, "{seconds}s"),
            Effort::Inputs(count) => write!(out, "{count}"),
        }
    }
}

/// One of several equal parts of a check's inputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    /// From 1 to `count`.
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 1, count: 1 };

    /// This shard's part of `0..total`.
    pub fn of(self, total: u64) -> std::ops::Range<u64> {
        let cut =
            |part: u32| (u128::from(total) * u128::from(part) / u128::from(self.count)) as u64;
        cut(self.index - 1)..cut(self.index)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Shard> {
        let parts =
            text.split_once('/').and_then(|(i, n)| Some((i.parse().ok()?, n.parse().ok()?)));
        match parts {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Shard { index, count }),
            _ => Err(usage!("{text:?} is not a shard: write I/N, with I from 1 to N")),
        }
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}/{}", self.index, self.count)
    }
}

stored_as_text!(Effort, Shard);
