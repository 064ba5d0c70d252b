//! Functions that exist only within formulas. Their names hide those of the catalog there.

use crate::catalog::entry::{Entry, operator};
use crate::truth::mpfr;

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
    ]
}
