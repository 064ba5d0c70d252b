//! Taylor series of primitives, for limits and for a screen whose leading terms cancel.

use rug::Float;

use super::{Expr, Formula, Primitive};

/// The highest power in `long_series`, in `kernels/screen/enclose.cuh`.
const DEGREE: usize = 16;

impl Expr {
    /// Whether it is a sum or difference that is far smaller than its parts at a small input.
    pub(super) fn cancels_near_zero(&self) -> bool {
        let Expr::Call(operation, parts) = self else { return false };
        let exponent = |expr: &Expr| {
            Formula::without_limits(expr.clone()).enclose(&[1e-4; 3], 128)?.low.get_exp()
        };
        let lost_bits = || Some(exponent(&parts[0])?.saturating_sub(exponent(self)?));
        ["add", "sub"].contains(&operation.name) && lost_bits() > Some(8)
    }
}

impl Primitive {
    /// The Taylor coefficients of `x^2` and up, for a function that starts as `x`.
    pub(super) fn long_series(&self) -> Option<Vec<f64>> {
        self.near_zero.filter(|terms| terms[..2] == [0.0, 1.0])?;
        let terms = self.taylor(&Float::new(2), DEGREE + 1, 128)?;
        Some(terms[2..].iter().map(Float::to_f64).collect())
    }

    /// The first `count` Taylor coefficients of a function of one argument, by divided differences.
    /// They are NaN outside its domain, and `None` at the edge of it or at a pole.
    pub(super) fn taylor(&self, centre: &Float, count: usize, bits: u32) -> Option<Vec<Float>> {
        let exponent = Some(centre.get_exp().unwrap_or(0)).filter(|it| it.abs() < 4_000)?;
        let spacing = bits - 64 + (-exponent).max(0) as u32;
        let precision = spacing * count as u32 + bits + 64;
        let value_at = |step: i32| {
            let aside = Float::with_val(precision + exponent.unsigned_abs(), step) >> spacing;
            self.rounded_toward_zero(&[&(aside + centre)], precision).0
        };
        let mut differences: Vec<Float> = (-1..=count as i32).map(value_at).collect();
        if differences.iter().all(Float::is_nan) {
            return Some(differences);
        }
        differences.iter().all(Float::is_finite).then_some(())?;
        differences.remove(0);
        let mut terms = vec![differences[0].clone()];
        for order in 1..=count as u32 {
            let divided = |pair: &[Float]| ((pair[1].clone() - &pair[0]) << spacing) / order;
            differences = differences.windows(2).map(divided).collect();
            terms.push(differences[0].clone());
        }
        // Where the function is this flat, its values have not shown its slope.
        let size = |term: &Float| term.get_exp().map_or(i64::MIN / 2, i64::from);
        if size(&terms[1]).max(size(&terms[2]))
            < size(&terms[0]) - i64::from(spacing) / 2 - i64::from(exponent.max(0))
        {
            return None;
        }
        // What is left of a zero is the next coefficient times the spacing.
        let kept = |pair: &[Float]| match size(&pair[0]) < size(&pair[1]) - i64::from(spacing) + 24
        {
            true => Float::new(bits),
            false => Float::with_val(bits, &pair[0]),
        };
        Some(terms.windows(2).map(kept).collect())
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
            let Expr::Call(primitive, _) = **truth else { continue };
            let terms = primitive.long_series().unwrap_or_default();
            assert!(terms.iter().all(|term| term.abs() <= 1.0), "{}", listing.name);
        }
    }
}
