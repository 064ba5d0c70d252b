//! Functions that exist only within formulas. Their names hide those of the catalog there.

use crate::catalog::entry::{Entry, operator};
use crate::truth::{Shape, gamma, mpfr, special};

pub fn parts() -> Vec<Entry> {
    vec![
        operator("max", 2, mpfr::extreme::<true>, "maximum({x}, {y})")
            .alias("maximum")
            .arithmetic("ball_maximum")
            .kinked(),
        operator("min", 2, mpfr::extreme::<false>, "minimum({x}, {y})")
            .alias("minimum")
            .arithmetic("ball_minimum")
            .kinked(),
        // The rest are what identities rewrite to.
        operator("unsigned", 1, mpfr::unsigned, "({x} < 0 ? sqrt$({x}) : fabs$({x}))")
            .arithmetic("ball_unsigned")
            .shape(Shape::Sided),
        operator("powm1", 2, special::powm1, "(pow$({x}, {y}) - 1)")
            .screen("power_less_one(x, y)")
            .shape(Shape::Power),
        operator("rgamma", 1, gamma::rgamma, "(1 / tgamma$({x}))")
            .screen("inverse_gamma(x)")
            .shape(Shape::Smooth)
            .costly(),
        operator("lbeta", 2, gamma::lbeta, "(lgamma$({x}) + lgamma$({y}) - lgamma$({x} + {y}))")
            .screen("log_beta(x, y)")
            .shape(Shape::Rough)
            .costly(),
    ]
}
