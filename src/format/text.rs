//! Numbers as text: exact hex floats out, and hex or decimal in with one rounding.

use std::cmp::Ordering;
use std::fmt;

use rug::Float;
use rug::float::Round;
use serde::{Deserialize, Serialize};

use super::{Format, Rounding, exponent_of, power_of_two, same_value};
use crate::error::{Result, usage};

/// Lets serde store these types as the text that `Display` writes and `FromStr` reads.
macro_rules! stored_as_text {
    ($($kind:ty),+) => {$(
        impl From<$kind> for String {
            fn from(value: $kind) -> String {
                value.to_string()
            }
        }

        impl TryFrom<String> for $kind {
            type Error = $crate::error::Error;

            fn try_from(text: String) -> $crate::error::Result<Self> {
                text.parse()
            }
        }
    )+};
}
pub(crate) use stored_as_text;

/// An exact decimal f64 has under 1,100 characters; longer text is not a number anyone meant.
pub const LONGEST_NUMBER: usize = 2_000;

/// A value of any format. It is shown and stored as an exact hex float, and compared by its
/// bits, all NaNs being equal.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Value(pub f64);

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        same_value(self.0, other.0)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0.is_sign_negative() { "-" } else { "" };
        let text = match self.0.abs() {
            magnitude if magnitude.is_nan() => "nan".to_owned(),
            f64::INFINITY => format!("{sign}inf"),
            0.0 => format!("{sign}0x0p+0"),
            magnitude => {
                let lift = if magnitude.is_subnormal() { 64 } else { 0 };
                let normal = magnitude * power_of_two(lift);
                let digits = format!(".{:013x}", normal.to_bits() & ((1 << 52) - 1));
                let digits = digits.trim_end_matches('0').trim_end_matches('.');
                format!("{sign}0x1{digits}p{:+}", exponent_of(normal) - lift)
            }
        };
        out.pad(&text)
    }
}

impl std::str::FromStr for Value {
    type Err = crate::error::Error;

    fn from_str(text: &str) -> Result<Self> {
        Format::F64.parse(text).map(Value)
    }
}

stored_as_text!(Value);

impl Format {
    /// Reads decimal or hex-float text, `inf` or `nan`, to the nearest value of this format.
    pub fn parse(self, text: &str) -> Result<f64> {
        let number = parse_exact(text, 128)?;
        let value = self.round(&number, Rounding::Nearest);
        if !number.is_nan() && value.is_finite() != number.is_finite() {
            return Err(usage!("{} is too large for {self}", text.trim()));
        }
        Ok(value)
    }

    /// Whether `value` is one of this format's own.
    pub fn holds(self, value: f64) -> bool {
        same_value(self.nearest(value), value)
    }

    /// The shortest decimal text that reads back as `value` in this format, or in f32 if that is
    /// wider: in e4m3, 448 would otherwise show as 450.
    pub fn decimal(self, value: f64) -> String {
        if !value.is_finite() {
            return Value(value).to_string();
        }
        let format = if self == Format::F64 { self } else { Format::F32 };
        let shortest = (0..17)
            .filter_map(|digits| format!("{value:.digits$e}").parse().ok())
            .find(|&short: &f64| format.nearest(short) == value)
            .unwrap_or(value);
        if shortest == 0.0 || (1e-4..1e9).contains(&shortest.abs()) {
            shortest.to_string()
        } else {
            format!("{shortest:e}")
        }
    }

    /// Reads text as [`Format::parse`] does, but rounds as asked and lets values overflow.
    pub fn parse_rounded(self, text: &str, rounding: Rounding) -> Result<f64> {
        Ok(self.round(&parse_exact(text, 128)?, rounding))
    }
}

/// The number that `text` names, rounded to odd past `precision` bits, so that any shorter
/// format can round it.
pub fn parse_exact(text: &str, precision: u32) -> Result<Float> {
    let not_a_number = || {
        let shown: String = text.trim().chars().take(40).collect();
        usage!("{shown:?} is not a number (write it like 1.5, -2e-3, 0x1.8p+1, inf or nan)")
    };
    if text.len() > LONGEST_NUMBER {
        return Err(usage!("a number has more than {LONGEST_NUMBER} characters"));
    }
    let lower = text.trim().to_ascii_lowercase();
    // rug skips spaces and underscores, which would join two numbers into one.
    if lower.contains(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c)) {
        return Err(not_a_number());
    }
    let unsigned = lower.strip_prefix(['+', '-']).unwrap_or(&lower);
    let (digits, radix, scale) = match unsigned.strip_prefix("0x") {
        Some(hex) => {
            let (digits, scale) = hex.split_once('p').unwrap_or((hex, "0"));
            if !digits.chars().all(|c| c == '.' || c.is_ascii_hexdigit()) {
                return Err(not_a_number());
            }
            (digits, 16, scale.parse::<i32>().map_err(|_| not_a_number())?)
        }
        None if unsigned.starts_with(['+', '-']) => return Err(not_a_number()),
        None => (unsigned, 10, 0),
    };
    let parsed = Float::parse_radix(digits, radix).map_err(|_| not_a_number())?;
    let (mut number, direction) = Float::with_val_round(precision, parsed, Round::Zero);
    if direction != Ordering::Equal {
        number.set_prec(precision + 1);
        number.next_up();
    }
    number <<= scale.clamp(-1 << 20, 1 << 20);
    Ok(if lower.starts_with('-') { -number } else { number })
}

/// Reads a positive count such as `1000000`, `1e6` or `2^20`.
pub fn parse_count(text: &str) -> Result<u64> {
    let digits = text.trim().replace('_', "");
    let count = match digits.split_once('^') {
        Some((base, power)) => {
            base.parse::<u64>().ok().zip(power.parse().ok()).and_then(|(b, p)| b.checked_pow(p))
        }
        None => digits.parse().ok().or_else(|| {
            let real = digits.parse::<f64>().ok()?;
            (real.fract() == 0.0 && real < u64::MAX as f64).then_some(real as u64)
        }),
    };
    count
        .filter(|&count| count > 0)
        .ok_or_else(|| usage!("{text:?} is not a positive whole number such as 4096, 1e6 or 2^20"))
}

/// Reads a time with its unit, such as `500ms` or `5m`.
pub fn parse_seconds(text: &str) -> Option<f64> {
    let units = [("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("m", 60.0), ("h", 3_600.0)];
    units.into_iter().find_map(|(unit, seconds)| {
        Some(text.trim().strip_suffix(unit)?.trim().parse::<f64>().ok()? * seconds)
    })
}
