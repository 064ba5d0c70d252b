//! An expression made ready for MPFR: each distinct part is a step, which is evaluated once.

use std::ops::Deref;
use std::sync::OnceLock;

use rug::Float;

use super::enclosure::Enclosure;
use super::limit::{Approach, Definitions, Limit};
use super::{Expr, Primitive, Shape, Vocabulary, stabilise};

/// Where an expression that has no value stands for its limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limits {
    /// IEEE 754's rules hold, down to the sign of each zero.
    Never,
    /// It has a value at every finite input.
    AtInfinity,
    /// `whole` is an argument that takes only integers, and so cannot approach anything.
    Anywhere { whole: Option<usize> },
}

#[derive(Debug, Clone, PartialEq)]
enum Step {
    Argument(usize),
    Constant(Expr),
    /// With the steps that give its arguments.
    Call(&'static Primitive, Vec<usize>, Gaps),
}

#[derive(Debug, Clone)]
pub struct Formula {
    /// After [`stabilise`].
    expr: Expr,
    /// As it was before, if that differs. An identity can bring in an indeterminate form.
    pub(super) original: Option<Box<Formula>>,
    pub(super) limits: Limits,
    definitions: Option<&'static Definitions>,
    moving: Vec<usize>,
    pub(super) is_costly: bool,
    steps: Vec<Step>,
    /// The values of the constant steps, by the logarithm of the precision.
    constants: [OnceLock<Vec<Option<Enclosure>>>; 16],
    /// The limit where every argument is zero, as flushed inputs often are.
    pub(super) at_origin: OnceLock<Limit>,
    pub(super) screen: OnceLock<Option<String>>,
}

impl Deref for Formula {
    type Target = Expr;

    fn deref(&self) -> &Expr {
        &self.expr
    }
}

/// Says that a step was `0/0`, `inf-inf`, `1^inf` or the like.
pub(super) struct Indeterminate;

impl Formula {
    pub fn new(written: &Expr, limits: Limits, vocabulary: &dyn Vocabulary) -> Formula {
        let mut formula =
            Formula { limits, ..Formula::without_limits(stabilise(written, vocabulary)) };
        let original = || Box::new(Formula { limits, ..Formula::without_limits(written.clone()) });
        formula.original = (formula.expr != *written).then(original);
        formula.definitions = (limits != Limits::Never).then(|| Definitions::get(vocabulary));
        formula.moving.retain(|&position| limits != Limits::Anywhere { whole: Some(position) });
        formula
    }

    pub(super) fn without_limits(expr: Expr) -> Formula {
        let mut steps = Vec::new();
        add_step(&expr, &mut steps);
        Formula {
            moving: (0..3).filter(|&position| steps.contains(&Step::Argument(position))).collect(),
            is_costly: expr.is_costly(),
            expr,
            limits: Limits::Never,
            original: None,
            definitions: None,
            steps,
            constants: Default::default(),
            at_origin: OnceLock::new(),
            screen: OnceLock::new(),
        }
    }

    pub(super) fn approach<'a>(&'a self, point: &'a [f64]) -> Option<Approach<'a>> {
        let is_point = self.moving.iter().all(|&position| !point[position].is_nan());
        let definitions = self.definitions.filter(|_| is_point)?;
        Some(Approach { expr: &self.expr, definitions, point, moving: &self.moving })
    }

    /// By IEEE 754's rules, or `None` if the precision is too low.
    pub(super) fn enclose(&self, input: &[f64], precision: u32) -> Option<Enclosure> {
        self.run(input, precision, false).ok()?
    }

    /// The same, but it may be asked to stop at an indeterminate form.
    pub(super) fn run(
        &self,
        input: &[f64],
        precision: u32,
        stops: bool,
    ) -> Result<Option<Enclosure>, Indeterminate> {
        let level = (precision - 1).ilog2() + 1;
        let constants = self.constants[level as usize].get_or_init(|| {
            let value = |step: &Step| match step {
                Step::Constant(constant) => constant.enclose_constant(1 << level),
                _ => None,
            };
            self.steps.iter().map(value).collect()
        });
        let mut values: Vec<Option<Enclosure>> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let value = match step {
                Step::Argument(position) => {
                    Some(Enclosure::exactly(Float::with_val(53, input[*position])))
                }
                Step::Constant(_) => None,
                Step::Call(primitive, operands, gaps) => {
                    let known = |&at: &usize| constants[at].as_ref().or(values[at].as_ref());
                    let arguments: Option<Vec<_>> = operands.iter().map(known).collect();
                    let Some(arguments) = arguments else { return Ok(None) };
                    let value = self
                        .of_equal_operands(primitive, operands, arguments[0], input)
                        .or_else(|| primitive.over(&arguments, precision));
                    let is_gap = || {
                        value.as_ref().is_some_and(|it| primitive.is_indeterminate(&arguments, it))
                            || (precision > 512 && primitive.seems_indeterminate(&arguments))
                            || (primitive.name == "div"
                                && self.has_lost_its_sign(operands[1], arguments[1], input))
                    };
                    if stops && is_gap() && gaps.include(input) {
                        return Err(Indeterminate);
                    }
                    value
                }
            };
            values.push(value);
        }
        Ok(values.pop().flatten().or_else(|| constants.last()?.clone()))
    }

    /// Whether a divisor is a zero that is only approached, from a side that its sign need not tell.
    fn has_lost_its_sign(&self, step: usize, divisor: &Enclosure, input: &[f64]) -> bool {
        matches!(self.steps[step], Step::Call(..))
            && divisor.is_exact()
            && divisor.low.is_zero()
            && input.iter().any(|value| value.is_infinite())
    }

    /// `f(x)-f(y)` and `f(x)/f(y)` where `x` is `y`, which no interval shows to be exact.
    fn of_equal_operands(
        &self,
        primitive: &Primitive,
        operands: &[usize],
        first: &Enclosure,
        input: &[f64],
    ) -> Option<Enclosure> {
        let value = match primitive.name {
            "sub" => 0,
            "div" if first.has_sign() => 1,
            _ => return None,
        };
        (!first.is_exact() && self.are_equal(operands[0], operands[1], input))
            .then(|| Enclosure::exactly(Float::with_val(2, value)))
    }

    fn are_equal(&self, a: usize, b: usize, input: &[f64]) -> bool {
        a == b
            || match (&self.steps[a], &self.steps[b]) {
                (Step::Argument(a), Step::Argument(b)) => input[*a].total_cmp(&input[*b]).is_eq(),
                (Step::Call(f, a, _), Step::Call(g, b, _)) => {
                    f == g && a.iter().zip(b).all(|(&a, &b)| self.are_equal(a, b, input))
                }
                _ => false,
            }
    }
}

fn add_step(expr: &Expr, steps: &mut Vec<Step>) -> usize {
    let step = match expr {
        Expr::Argument(position) => Step::Argument(*position),
        Expr::Call(primitive, arguments) if expr.arity() > 0 => {
            let operands = arguments.iter().map(|argument| add_step(argument, steps)).collect();
            Step::Call(primitive, operands, Gaps::of(primitive, arguments))
        }
        _ => Step::Constant(expr.clone()),
    };
    steps.iter().position(|known| *known == step).unwrap_or_else(|| {
        steps.push(step);
        steps.len() - 1
    })
}

/// The inputs at which an indeterminate call stands for a limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Gaps {
    /// For a function with endless steps or poles, such as a remainder.
    AtInfinity,
    /// For a call that can be indeterminate over whole stretches, as `floor(x)/floor(y)` is.
    AtZeroOrInfinity,
    Anywhere,
}

impl Gaps {
    pub fn of(primitive: &Primitive, arguments: &[Expr]) -> Gaps {
        let is_step = |node: &&Expr| matches!(node, Expr::Call(it, _) if it.kinked || it.shape == Shape::Rough);
        let has_steps = |part: &Expr| part.arity() == 0 || part.nodes().iter().any(is_step);
        match primitive.shape {
            Shape::Rough => Gaps::AtInfinity,
            _ if arguments.iter().all(has_steps) => Gaps::AtZeroOrInfinity,
            _ => Gaps::Anywhere,
        }
    }

    fn include(self, input: &[f64]) -> bool {
        self == Gaps::Anywhere
            || input.iter().any(|value| value.is_infinite())
            || (self == Gaps::AtZeroOrInfinity && input.contains(&0.0))
    }
}

impl Primitive {
    /// Whether it is `0/0` or `0*inf`, if what cannot be told from zero is zero.
    fn seems_indeterminate(&self, arguments: &[&Enclosure]) -> bool {
        let is_tiny = |width: Float| width.is_finite() && width.get_exp() < Some(-400);
        let is_blurred = |it: &Enclosure| !it.has_sign() && is_tiny(it.width());
        let is_zero = |it: &Enclosure| it.is_exact() && it.low.is_zero();
        let is_infinite = |it: &Enclosure| it.is_exact() && it.low.is_infinite();
        match (self.name, arguments) {
            ("div", [a, b]) => (is_blurred(a) && is_zero(b)) || (is_zero(a) && is_blurred(b)),
            ("mul", [a, b]) => {
                (is_blurred(a) && is_infinite(b)) || (is_infinite(a) && is_blurred(b))
            }
            _ => false,
        }
    }

    /// `unless_indeterminate` in `kernels/screen/formulas.cuh` must hold wherever this does.
    fn is_indeterminate(&self, arguments: &[&Enclosure], value: &Enclosure) -> bool {
        let is_special = |it: &&Enclosure| it.is_exact() && !it.low.is_normal();
        if value.low.is_nan() {
            return arguments.iter().any(is_special) && !arguments.iter().any(|it| it.low.is_nan());
        }
        let &[base, power] = arguments else { return false };
        self.shape == Shape::Power
            && is_special(&power)
            && base.is_exact()
            && if power.low.is_zero() { is_special(&base) } else { base.low == 1 }
    }
}
