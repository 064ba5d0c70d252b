//! Interval arithmetic in MPFR, at one precision.

use std::cmp::Ordering;

use rug::Float;
use rug::float::Round;
use rug::ops::AssignRound;

use super::mpfr::{make_odd, step_outward};
use super::{Constant, Expr, Primitive, Shape};
use crate::format::parse_exact;

/// The true value is `low` if the ends are equal, and lies between them if not.
#[derive(Debug, Clone)]
pub(super) struct Enclosure {
    pub low: Float,
    pub high: Float,
}

impl Enclosure {
    pub fn exactly(value: Float) -> Enclosure {
        Enclosure { low: value.clone(), high: value }
    }

    /// Around a finite `value` that is right to so many bits.
    pub fn to_within(value: &Float, bits: u32) -> Enclosure {
        let margin = value.clone().abs() >> bits;
        Enclosure { low: value.clone() - &margin, high: margin + value }
    }

    /// The f64 that lies within, if one does.
    pub fn or_double(self) -> Enclosure {
        let double = self.low.to_f64();
        let is_within = self.low <= double && double <= self.high;
        if is_within { Enclosure::exactly(Float::with_val(53, double)) } else { self }
    }

    /// From a result that was rounded toward zero.
    fn around(inner: Float, direction: Ordering) -> Enclosure {
        let mut outer = inner.clone();
        if direction != Ordering::Equal && !inner.is_nan() {
            step_outward(&mut outer);
        }
        if inner.is_sign_negative() {
            Enclosure { low: outer, high: inner }
        } else {
            Enclosure { low: inner, high: outer }
        }
    }

    pub fn is_exact(&self) -> bool {
        self.low.is_nan() || self.low.total_cmp(&self.high).is_eq()
    }

    pub fn has_sign(&self) -> bool {
        self.low.is_sign_negative() == self.high.is_sign_negative()
    }

    pub fn width(&self) -> Float {
        Float::with_val_round(32, &self.high - &self.low, Round::Up).0
    }

    /// Whether the width is at most `2^-bits` of the size.
    pub fn agrees_to(&self, bits: u32) -> bool {
        self.has_sign()
            && self.width().is_finite()
            && (self.width() << bits).cmp_abs(&self.low).is_some_and(Ordering::is_le)
    }

    fn hull(self, other: Enclosure) -> Option<Enclosure> {
        (self.low.is_nan() == other.low.is_nan()).then(|| Enclosure {
            low: std::cmp::min_by(self.low, other.low, Float::total_cmp),
            high: std::cmp::max_by(self.high, other.high, Float::total_cmp),
        })
    }

    /// The ends are not reached, so one that is zero takes the sign of all within.
    fn with_signed_zero(mut self) -> Enclosure {
        if self.low.is_zero() != self.high.is_zero() {
            let (zero, other) = if self.low.is_zero() {
                (&mut self.low, &self.high)
            } else {
                (&mut self.high, &self.low)
            };
            zero.copysign_mut(other);
        }
        self
    }

    fn holds_no_integer(&self) -> bool {
        self.low.clone().ceil() > self.high
    }
}

impl Constant {
    pub(super) fn rounded_toward_zero(&self, precision: u32) -> (Float, Ordering) {
        let mut value = Float::new(precision);
        let direction = match self {
            Constant::Pi => value.assign_round(rug::float::Constant::Pi, Round::Zero),
            Constant::Literal(text) => {
                let exact = parse_exact(text, precision).expect("the parser read this number");
                value.assign_round(exact, Round::Zero)
            }
        };
        (value, direction)
    }

    pub(super) fn rounded_to_odd(&self, precision: u32) -> Float {
        rounded_to_odd(self.rounded_toward_zero(precision))
    }
}

pub(super) fn rounded_to_odd((mut value, direction): (Float, Ordering)) -> Float {
    if direction != Ordering::Equal && !value.is_nan() {
        make_odd(&mut value);
    }
    value
}

impl Primitive {
    pub(super) fn rounded_toward_zero(
        &self,
        arguments: &[&Float],
        precision: u32,
    ) -> (Float, Ordering) {
        let mut value = Float::new(precision);
        let direction = (self.exact)(&mut value, arguments);
        (value, direction)
    }

    /// Whether it is a remainder whose quotient rounds to one integer over all of its arguments.
    /// It is then monotone.
    fn stays_within_a_step(&self, arguments: &[&Enclosure], precision: u32) -> bool {
        let (round, &[x, y]): (fn(Float) -> Float, _) = (
            match self.name {
                "fmod" => Float::trunc,
                "remainder" => Float::round_even,
                _ => return false,
            },
            arguments,
        ) else {
            return false;
        };
        let mut wholes = [&x.low, &x.high].into_iter().flat_map(|x| {
            [&y.low, &y.high].into_iter().flat_map(move |y| {
                [Round::Down, Round::Up]
                    .map(|way| round(Float::with_val_round(precision, x / y, way).0))
            })
        });
        let first = wholes.next();
        let is_undefined = y.low.is_nan() || (x.is_exact() && !x.low.is_finite());
        is_undefined || (y.has_sign() && wholes.all(|whole| Some(whole) == first))
    }

    /// The four operations on ordinary numbers, which need only two corners.
    fn arithmetic(&self, arguments: &[&Enclosure], precision: u32) -> Option<Enclosure> {
        let &[a, b] = arguments else { return None };
        let is_ordinary =
            |it: &Enclosure| it.low.is_normal() && it.high.is_normal() && it.has_sign();
        if !is_ordinary(a) || !is_ordinary(b) {
            return None;
        }
        // Whether the result rises with each argument.
        let rises = match self.name {
            "add" => [true, true],
            "sub" => [true, false],
            "mul" => [b.low > 0, a.low > 0],
            "div" => [b.low > 0, a.low < 0],
            _ => return None,
        };
        let end = |upper: bool| {
            let corner = [(a, rises[0]), (b, rises[1])]
                .map(|(it, rises)| if rises == upper { &it.high } else { &it.low });
            let (mut value, side) = self.rounded_toward_zero(&corner, precision);
            if side != Ordering::Equal && value.is_sign_negative() != upper {
                step_outward(&mut value);
            }
            value
        };
        Some(Enclosure { low: end(false), high: end(true) }.with_signed_zero())
    }

    pub(super) fn over(&self, arguments: &[&Enclosure], precision: u32) -> Option<Enclosure> {
        if let Some(value) = self.arithmetic(arguments, precision) {
            return Some(value);
        }
        let at = |point: &[&Float]| {
            let (value, direction) = self.rounded_toward_zero(point, precision);
            Enclosure::around(value, direction)
        };
        let loose = |position: &usize| !arguments[*position].is_exact();
        let inexact: Vec<usize> = (0..arguments.len()).filter(loose).collect();
        // Near zero nothing swings, and only the corners tell that cos(x) is under 1.
        let is_small = |end: &Float| end.is_finite() && end.get_exp() < Some(-8);
        let shape = match (self.shape, self.near_zero) {
            (Shape::Smooth, Some(terms))
                if is_small(&arguments[0].low) && is_small(&arguments[0].high) =>
            {
                if terms[1] == 0.0 { Shape::Sided } else { Shape::Monotone }
            }
            (shape, _) => shape,
        };
        let fits = |&position: &usize| {
            let argument = &arguments[position];
            match shape {
                Shape::Monotone => true,
                Shape::Sided => argument.has_sign(),
                Shape::Power => {
                    argument.has_sign()
                        && (position == 0 || arguments[0].low > 0 || argument.holds_no_integer())
                }
                Shape::Smooth => argument.agrees_to(64) && argument.width() < 1e-20,
                Shape::Rough => self.stays_within_a_step(arguments, precision),
                Shape::Quotient => position == 0 || argument.has_sign(),
            }
        };
        // Reducing an angle takes as many bits of pi as the angle has before its point.
        let vast = self.shape == Shape::Smooth && arguments[0].low.get_exp() > Some(1 << 14);
        if vast || !inexact.iter().all(fits) {
            return None;
        }
        let mut corner: Vec<&Float> = arguments.iter().map(|argument| &argument.low).collect();
        let mut all = at(&corner);
        for choice in 1..1 << inexact.len() {
            for (bit, &position) in inexact.iter().enumerate() {
                let argument = &arguments[position];
                corner[position] =
                    if choice >> bit & 1 == 0 { &argument.low } else { &argument.high };
            }
            all = all.hull(at(&corner))?;
        }
        if inexact.is_empty() {
            return Some(all);
        }
        if all.low.is_nan() {
            // Both ends can lie outside a domain that the middle lies within.
            let given_nan = arguments.iter().any(|argument| argument.low.is_nan());
            return (given_nan || arguments.iter().all(|it| it.has_sign())).then_some(all);
        }
        if shape != Shape::Smooth {
            return Some(all.with_signed_zero());
        }
        // Between the points lies at most an extremum, if they agree well, or else perhaps a pole.
        let middle = Float::with_val(precision + 1, &arguments[0].low + &arguments[0].high) >> 1u32;
        all = all.hull(at(&[&middle]))?;
        let margin = all.width();
        all.agrees_to(32).then(|| Enclosure {
            low: Float::with_val_round(precision, &all.low - &margin, Round::Down).0,
            high: Float::with_val_round(precision, &all.high + &margin, Round::Up).0,
        })
    }
}

impl Expr {
    /// For an expression with no argument.
    pub(super) fn enclose_constant(&self, precision: u32) -> Option<Enclosure> {
        match self {
            Expr::Argument(_) => None,
            Expr::Constant(constant) => {
                let (value, direction) = constant.rounded_toward_zero(precision);
                Some(Enclosure::around(value, direction))
            }
            Expr::Call(primitive, arguments) => {
                let values = arguments.iter().map(|argument| argument.enclose_constant(precision));
                let values: Vec<_> = values.collect::<Option<_>>()?;
                primitive.over(&Vec::from_iter(&values), precision)
            }
        }
    }
}
