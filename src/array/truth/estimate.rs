//! The device's bounded numbers; mirrors `kernels/array/truth/ball.cuh`.

use bytemuck::{Pod, Zeroable};
use rug::Float;

use crate::format::{power_of_two, same_value};

/// Holds the sum of any two doubles exactly.
const EXACT: u32 = 2200;

/// `(high + low, give or take radius) * 2^exponent`.
#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct Ball {
    high: f64,
    low: f64,
    radius: f64,
    exponent: i64,
}

#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct Estimate {
    pub value: Ball,
    pub scale: Ball,
}

impl Ball {
    /// `value`, with no radius. What two doubles cannot hold of it is too little to change how
    /// it rounds, and still tells which side of `high` it is on.
    pub fn of(value: &Float) -> Ball {
        let Some(exponent) = Float::with_val(53, value).get_exp().map(|exponent| exponent - 1)
        else {
            let exponent = if value.is_zero() { -1 << 40 } else { 0 };
            return Ball { high: value.to_f64(), exponent, ..Ball::zeroed() };
        };
        let mantissa = value.clone() >> exponent;
        let high = mantissa.to_f64();
        let rest = mantissa - high;
        let least = if rest.is_zero() { 0.0 } else { power_of_two(-400) };
        let low = rest.to_f64().abs().max(least).copysign(rest.to_f64());
        Ball { high, low, radius: 0.0, exponent: exponent.into() }
    }

    fn scaled(&self, part: Float) -> Float {
        part << self.exponent.clamp(-1 << 28, 1 << 28) as i32
    }

    pub fn centre(&self) -> Float {
        self.scaled(Float::with_val(EXACT, self.high) + self.low)
    }
}

impl Estimate {
    /// Whether `value`, which MPFR gave to 256 bits or more, is within the bound.
    pub fn holds(&self, value: &Float) -> bool {
        if !self.value.high.is_finite() || !value.is_finite() {
            return !value.is_finite() && same_value(self.value.high, value.to_f64());
        }
        let radius = self.value.scaled(Float::with_val(64, self.value.radius));
        (self.value.centre() - value).abs() <= radius + (self.scale.centre().abs() >> 160)
    }
}
