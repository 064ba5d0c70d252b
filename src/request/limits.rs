//! The limits that a check can be held to.

use serde::{Deserialize, Serialize};

use super::{Allowance, Extent, Fault};
use crate::error::{Result, usage};
use crate::format::Format;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Limits")]
pub struct Limits {
    /// Fail if any result is more than this many ULP from the true value
    #[arg(long, value_name = "ULP", value_parser = parse_limit, allow_negative_numbers = true)]
    pub max_ulp: Option<f64>,

    /// Fail if any result is more than this many floats from the correctly rounded one
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,

    /// Fail if any absolute error is larger than this
    #[arg(long, value_name = "ERROR", value_parser = parse_limit, allow_negative_numbers = true)]
    pub max_abs: Option<f64>,

    /// Fail if any relative error is larger than this
    #[arg(long, value_name = "ERROR", value_parser = parse_limit, allow_negative_numbers = true)]
    pub max_rel: Option<f64>,

    /// Fail if an array result's error ratio is larger than this
    #[arg(long, value_name = "RATIO", value_parser = parse_limit, allow_negative_numbers = true)]
    pub max_error_ratio: Option<f64>,

    /// Fail if any result breaks the vendor's documented bound
    #[arg(long, value_name = "VENDOR")]
    pub documented: Option<Vendor>,

    /// Let a class of result pass the other limits: flushed, wrong_nan, wrong_inf, wrong_zero_sign
    /// or early_inf. A bound is a count, a range of x, or nan
    #[arg(long, value_name = "CLASS[:BOUND]", value_delimiter = ',')]
    pub allow: Vec<Allowance>,

    /// Fail if repeated runs give different bits
    #[arg(long)]
    pub repeatable: bool,

    /// Fail if a row takes more than this many times as long as the row of --relative-to
    #[arg(long, value_name = "RATIO", value_parser = parse_limit, requires = "relative_to")]
    pub max_time_ratio: Option<f64>,

    /// The row that --max-time-ratio compares with, as NAME or NAME:MODE
    #[arg(long, value_name = "VARIANT", requires = "max_time_ratio")]
    pub relative_to: Option<String>,
}

impl Limits {
    /// Whether the check asks for a verdict.
    pub fn any(&self) -> bool {
        *self != Limits::default()
    }

    /// Whether any limit bounds the size of an error.
    pub fn bound_errors(&self) -> bool {
        self.reals().any(|(name, _)| name != "max-time-ratio")
            || self.max_steps.is_some()
            || self.documented.is_some()
    }

    /// Which faults of a class may pass, in a row that was `built_to_flush` or was not.
    pub(crate) fn allowed(&self, fault: Fault, built_to_flush: bool) -> Vec<Extent> {
        let of_class = |class| self.allow.iter().filter(move |it| it.class == class);
        let asked: Vec<_> = of_class(fault).map(|allowance| allowance.extent).collect();
        let is_implied = match fault {
            Fault::Flushed => built_to_flush,
            // A vendor's bound judges it by its size, and it is the mildest of wrong infinities.
            Fault::EarlyInf => {
                (self.documented.is_some()
                    && !Limits { documented: None, ..self.clone() }.bound_errors())
                    || of_class(Fault::WrongInf).map(|it| it.extent).eq([Extent::All])
            }
            _ => false,
        };
        if asked.is_empty() && is_implied { vec![Extent::All] } else { asked }
    }

    fn reals(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let limits = [
            ("max-ulp", self.max_ulp),
            ("max-abs", self.max_abs),
            ("max-rel", self.max_rel),
            ("max-error-ratio", self.max_error_ratio),
            ("max-time-ratio", self.max_time_ratio),
        ];
        limits.into_iter().filter_map(|(name, limit)| Some((name, limit?)))
    }

    /// Refuses limits that mean nothing.
    pub fn validate(&self) -> Result<()> {
        for (name, limit) in self.reals() {
            checked(limit).map_err(|error| error.within(format!("--{name}")))?;
        }
        if self.max_time_ratio.is_some() != self.relative_to.is_some() {
            return Err(usage!("--max-time-ratio and --relative-to need each other"));
        }
        if !self.allow.is_empty() && !(Limits { allow: Vec::new(), ..self.clone() }).any() {
            return Err(usage!("--allow has no effect without a limit, such as --max-ulp"));
        }
        Ok(())
    }
}

/// Reads a limit such as `2`, `1e-6`, `0x1p-21` or `2^-21.41`.
fn parse_limit(text: &str) -> Result<f64> {
    let parse = |text| Format::F64.parse(text);
    checked(match text.strip_prefix("2^") {
        Some(exponent) => parse(exponent)?.exp2(),
        None => parse(text)?,
    })
}

fn checked(limit: f64) -> Result<f64> {
    if limit.is_finite() && limit >= 0.0 {
        Ok(limit)
    } else {
        Err(usage!("a limit must be finite and at least 0, and {limit} is not"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Vendor {
    Cuda,
    Opencl,
}
