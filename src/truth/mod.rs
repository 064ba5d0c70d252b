//! What the right answer is: MPFR and formulas.
//!
//! Truth is an expression tree over [`Primitive`]s, of which a catalog function is the smallest
//! case. The same tree is evaluated in MPFR here, and printed as the device's screen.

mod enclosure;
mod ends;
mod evaluate;
mod formula;
pub(crate) mod gamma;
mod growth;
mod limit;
pub(crate) mod mpfr;
mod parse;
mod rewrite;
mod screen;
mod series;
pub(crate) mod special;
mod written;
mod zeros;

pub use evaluate::Truth;
pub use formula::{Formula, Limits};
pub use parse::{Vocabulary, parse};
pub use rewrite::stabilise;

use std::cmp::Ordering;

use rug::Float;

/// Sets its first argument to the function's value rounded toward zero, and says on which side
/// of the true value that fell.
pub type Exact = fn(&mut Float, &[&Float]) -> Ordering;

/// How far values at the corners of a box of arguments bound a function within it. The numbers
/// are shared with `kernels/screen/enclose.cuh`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Monotone in each argument.
    Monotone = 0,
    /// Monotone in each argument on either side of zero.
    Sided = 1,
    /// As `Sided`, if the first argument is positive or the second is exact.
    Power = 2,
    /// Analytic between its poles.
    Smooth = 3,
    /// Known only at exact arguments.
    Rough = 4,
    /// Monotone in the first argument, and in the second on either side of zero.
    Quotient = 5,
}

/// How the device encloses a primitive, in the words of `kernels/screen/`.
#[derive(Debug, Clone, Copy)]
pub enum Screen {
    /// There is none: MPFR scores every input.
    None,
    /// The name of a function from balls to a ball.
    Arithmetic(&'static str),
    /// A ball around the value at the exact doubles `x` and `y`.
    Point(&'static str),
}

#[derive(Debug, Clone)]
pub struct Primitive {
    pub name: &'static str,
    pub arity: usize,
    pub exact: Exact,
    pub shape: Shape,
    /// Whether it has corners, steps, or poles too narrow to show in samples, away from zero.
    pub kinked: bool,
    /// Whether one value at thousands of bits can take seconds.
    pub costly: bool,
    pub screen: Screen,
    /// The first four Taylor coefficients at zero, for `series`.
    pub near_zero: Option<[f64; 4]>,
    /// A bound on the slope near `x`, where the value is the ball `v` and the argument is within
    /// `r`. It spares an inexact argument the evaluation of its corners.
    pub slope: Option<&'static str>,
    /// The call in a kernel, with `$` for the `f` of a float function and `x`, `y`, `z` in braces.
    pub call: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Constant {
    /// The real number that this decimal or hex text names.
    Literal(String),
    Pi,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Expr {
    Argument(usize),
    Constant(Constant),
    Call(&'static Primitive, Vec<Expr>),
}

impl PartialEq for Primitive {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Expr {
    /// This expression and all within it.
    pub fn nodes(&self) -> Vec<&Expr> {
        let mut nodes = vec![self];
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            if let Expr::Call(_, arguments) = node {
                nodes.extend(arguments);
            }
            next += 1;
        }
        nodes
    }

    /// Whether it calls more than one primitive.
    pub fn is_compound(&self) -> bool {
        self.nodes().into_iter().filter(|node| matches!(node, Expr::Call(..))).count() > 1
    }

    /// Whether each part is analytic wherever its arguments keep clear of zero, so that nothing
    /// can hide between samples that fit a cubic.
    pub fn is_smooth(&self) -> bool {
        let is_zero = |node: &Expr| matches!(node, Expr::Constant(constant) if constant.rounded_to_odd(8).is_zero());
        // A high power turns a gentle crest into a peak between samples that all underflow.
        let is_modest = |power: &Expr| power.as_number().is_some_and(|power| power.abs() <= 64.0);
        let smooth = |node: &Expr| match node {
            Expr::Call(primitive, arguments) => match primitive.shape {
                Shape::Rough => false,
                Shape::Power => is_modest(&arguments[1]),
                _ => !primitive.kinked || arguments.iter().any(is_zero),
            },
            _ => true,
        };
        // A lone function of one argument shows its steps at the ends of any run.
        let is_lone =
            matches!(self, Expr::Call(_, arguments) if arguments[..] == [Expr::Argument(0)]);
        is_lone || self.nodes().into_iter().all(smooth)
    }

    fn is_costly(&self) -> bool {
        self.nodes().iter().any(|node| matches!(node, Expr::Call(primitive, _) if primitive.costly))
    }

    /// About its value, if it is a constant.
    pub fn as_number(&self) -> Option<f64> {
        let value = (self.arity() == 0).then(|| self.enclose_constant(256))??;
        Some(value.low.to_f64())
    }

    /// One more than the position of the last argument used.
    pub fn arity(&self) -> usize {
        let count =
            |node: &Expr| if let Expr::Argument(position) = node { position + 1 } else { 0 };
        self.nodes().into_iter().map(count).max().unwrap_or(0)
    }
}

#[cfg(test)]
mod tests;
