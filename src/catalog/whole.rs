//! Arguments that are integers, though they are passed as floats.

use super::entry::Regions;
use super::entry_named;
use crate::error::{Result, usage};
use crate::truth::Expr;

/// MPFR's time grows with the square of a Bessel function's order.
const MOST_ORDER: i32 = 1_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Whole {
    pub position: usize,
    /// The values that matter most.
    pub everyday: [i32; 2],
    /// Whether it is the order of a Bessel function.
    pub is_order: bool,
}

impl Whole {
    /// The values that can be judged. Kernels differ, fairly, on what is not an `int`.
    pub fn domain(self) -> [i32; 2] {
        if self.is_order { [-MOST_ORDER, MOST_ORDER] } else { [i32::MIN, i32::MAX] }
    }

    /// The values that are judged unasked. CUDA documents NaN for a negative order.
    pub fn usual(self) -> [i32; 2] {
        if self.is_order { self.everyday } else { self.domain() }
    }

    pub fn holds(self, value: f64) -> bool {
        let [low, high] = self.domain().map(f64::from);
        value.fract() == 0.0 && (low..=high).contains(&value)
    }

    pub fn in_words(self) -> String {
        let [low, high] = self.domain();
        format!("an integer from {low} to {high}")
    }

    /// The argument that `formula` passes as an integer, if there is one.
    pub(super) fn of_formula(formula: &Expr) -> Result<Option<Whole>> {
        let calls = formula.nodes().into_iter().filter_map(|node| {
            let Expr::Call(primitive, arguments) = node else { return None };
            let Regions::Whole(whole) = entry_named(primitive.name)?.regions else { return None };
            Some((primitive.name, whole, &arguments[whole.position]))
        });
        let mut calls: Vec<_> = calls.collect();
        calls.sort_by_key(|(_, whole, _)| !whole.is_order);
        let mut found = None;
        for (name, whole, given) in calls {
            let fits = match *given {
                Expr::Argument(position) => {
                    let first = found.get_or_insert(Whole { position, ..whole });
                    first.position == position || !whole.is_order
                }
                _ if given.arity() > 0 => !whole.is_order,
                _ => given.as_number().is_some_and(|value| whole.holds(value)),
            };
            if !fits {
                let (place, kind) = (["first", "second"][whole.position], whole.in_words());
                return Err(usage!(
                    "the {place} argument of {name} must be {kind}: write a number, or one of x, y and z"
                ));
            }
        }
        Ok(found)
    }
}
