//! Long Taylor series, which let the screen follow a formula whose leading terms cancel.

use rug::Float;

use super::{Expr, Primitive};

/// The highest power in `long_series`, in `kernels/screen/enclose.cuh`.
const DEGREE: usize = 16;
/// The series is that of the polynomial through points 2^-SPACING apart.
const SPACING: u32 = 100;
const PRECISION: u32 = SPACING * (DEGREE as u32 + 2);

impl Expr {
    /// Whether it is a sum or difference that is far smaller than its parts at a small input.
    pub(super) fn cancels_near_zero(&self) -> bool {
        let Expr::Call(operation, parts) = self else { return false };
        let exponent = |expr: &Expr| expr.enclose(&[1e-4; 3], 128)?.low.get_exp();
        let lost_bits = || Some(exponent(&parts[0])?.saturating_sub(exponent(self)?));
        ["add", "sub"].contains(&operation.name) && lost_bits() > Some(8)
    }
}

impl Primitive {
    /// The Taylor coefficients of `x^2` and up, for a function that starts as `x`.
    pub(super) fn long_series(&self) -> Option<Vec<f64>> {
        self.near_zero.filter(|terms| terms[..2] == [0.0, 1.0])?;
        let value_at = |point: usize| {
            let x = Float::with_val(PRECISION, point) >> SPACING;
            self.rounded_toward_zero(&[&x], PRECISION).0
        };
        let mut differences: Vec<Float> = (0..=DEGREE).map(value_at).collect();
        let coefficient = |order: usize| {
            let divided = |pair: &[Float]| ((pair[1].clone() - &pair[0]) << SPACING) / order as u32;
            differences = differences.windows(2).map(divided).collect();
            // What is left of a zero is of the size of the spacing.
            Some(differences[0].to_f64()).filter(|term| term.abs() > 1e-24).unwrap_or(0.0)
        };
        Some((1..=DEGREE).map(coefficient).skip(1).collect())
    }
}

#[cfg(test)]
mod tests {
    use crate::catalog::{self, Function, Names};
    use crate::format::Format;
    use crate::truth::{Expr, Vocabulary};

    #[test]
    fn a_long_series_has_the_known_terms_and_none_over_one() {
        let terms = |name| Names.primitive(name).long_series().unwrap();
        let alternating = |power: i32| -(-1f64).powi(power) / f64::from(power);
        assert_eq!(terms("log1p"), Vec::from_iter((2..=16).map(alternating)));
        assert_eq!(terms("tanh")[..6], [0.0, -1.0 / 3.0, 0.0, 2.0 / 15.0, 0.0, -17.0 / 315.0]);
        assert_eq!(terms("sin")[13..], [-1.0 / 1_307_674_368_000.0, 0.0]);
        for listing in catalog::elementwise(Format::F32) {
            let truth = Function::resolve(listing.name, Format::F32).unwrap().truth;
            assert!(!truth.nodes().into_iter().any(Expr::cancels_near_zero), "{}", listing.name);
            let Expr::Call(primitive, _) = truth else { continue };
            let terms = primitive.long_series().unwrap_or_default();
            assert!(terms.iter().all(|term| term.abs() <= 1.0), "{}", listing.name);
        }
    }
}
