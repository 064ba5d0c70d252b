//! The limit of a formula at a point where it has no value.
//!
//! The formula is expanded along paths to the point, and has a limit if they all agree. With one
//! argument there are just two. With more, a limit is claimed only where no divisor can hide a
//! pole between the paths.

mod expansion;
mod path;

pub(super) use path::Definitions;

use rug::Float;

use super::Expr;
use expansion::{Algebra, Expansion, NOISY_BITS, Scale, cancels};
use path::Walker;

/// A limit is right to so many bits, with room to spare.
pub(super) const LIMIT_BITS: u32 = 200;

#[derive(Debug, Clone)]
pub(super) enum Limit {
    Is(Float),
    None,
    Unknown,
}

/// Each argument moves by a multiple of a power of `t`.
type Heading = [(f64, f64); 3];

pub(super) struct Approach<'a> {
    pub expr: &'a Expr,
    pub definitions: &'static Definitions,
    pub point: &'a [f64],
    /// The arguments that are real numbers, and that the formula uses.
    pub moving: &'a [usize],
}

impl Approach<'_> {
    pub fn limit(&self) -> Limit {
        // An argument far from 1 makes terms that differ only in their last bits.
        let sizes = self.point.iter().filter(|value| value.is_normal() || value.is_subnormal());
        let spread: f64 = sizes.map(|value| 2.0 * value.abs().log2().abs()).sum();
        let spread = if self.expr.is_costly() { 0 } else { spread as u32 };
        let precision = LIMIT_BITS + NOISY_BITS + spread;
        let with =
            |terms| self.along_all(Walker::new(Algebra { terms, precision }, self.definitions));
        // With several arguments, very many inputs can be infinite, and there NaN is right anyway.
        let is_one_of_many = self.moving.len() > 1 && self.point.iter().any(|it| it.is_infinite());
        let tries = 3 - usize::from(self.expr.is_costly()) - usize::from(is_one_of_many);
        [2, 4, 10].into_iter().take(tries).find_map(with).unwrap_or(Limit::Unknown)
    }

    /// `None` if some path needs more terms.
    fn along_all(&self, mut walker: Walker) -> Option<Limit> {
        walker.may_run_along_gaps = self.moving.len() > 1 && walker.algebra.terms > 2;
        let (mut found, mut is_sure) = (None::<Float>, true);
        for (is_needed_on_a_gap, heading) in self.headings() {
            if walker.ran_along_a_gap && !is_needed_on_a_gap {
                break;
            }
            (walker.has_swung, walker.has_divided_by_zero) = (false, false);
            let value = walker.expand(self.expr, &self.path(heading, walker.algebra));
            let limit = value.as_ref().and_then(|value| walker.algebra.limit(value));
            let Some(limit) = limit else {
                if value.is_some() && walker.has_swung && walker.algebra.terms > 2 {
                    return Some(Limit::None);
                }
                is_sure = false;
                continue;
            };
            // A path that lies on a pole has no sign.
            let is_pole = limit.is_infinite() && walker.has_divided_by_zero;
            match &found {
                _ if limit.is_nan() => {}
                Some(found) if is_pole && found.is_infinite() => {}
                Some(found) if *found == limit || cancels(found, &-limit.clone()) => {}
                Some(_) => return Some(Limit::None),
                None => found = Some(limit),
            }
        }
        let hides_poles = self.moving.len() > 1
            && walker.divisors.values().any(|sides| *sides == [true, false, true]);
        is_sure.then(|| match found {
            Some(_) if hides_poles => Limit::Unknown,
            Some(limit) => Limit::Is(limit),
            None => Limit::None,
        })
    }

    /// Lines in every direction, along each axis and along the diagonals. Unless the formula has no
    /// value along one of those, the line from the origin and some curves follow.
    fn headings(&self) -> Vec<(bool, Heading)> {
        let signed = |speeds: [f64; 3], powers: [f64; 3]| {
            (0..1 << self.moving.len()).map(move |signs: usize| {
                let mut heading = [(0.0, 1.0); 3];
                for (at, &position) in self.moving.iter().enumerate() {
                    let sign = if signs >> at & 1 == 0 { 1.0 } else { -1.0 };
                    heading[position] = (sign * speeds[at], powers[at]);
                }
                heading
            })
        };
        let mut lines: Vec<_> = signed([1.0, 0.618, 1.371], [1.0; 3]).collect();
        let mut others = Vec::new();
        if self.moving.len() > 1 {
            let axis = |at| std::array::from_fn(|other| f64::from(u8::from(other == at)));
            lines.extend((0..self.moving.len()).flat_map(|at| signed(axis(at), [1.0; 3])));
            lines.extend(signed([1.0; 3], [1.0; 3]));
            let outward = |at| self.point.get(at).copied().filter(|it: &f64| it.is_finite());
            others.push(std::array::from_fn(|at| {
                (outward(at).filter(|_| self.moving.contains(&at)).unwrap_or(0.0), 1.0)
            }));
            let curves = [[1.0, 2.0, 3.0], [2.0, 1.0, 1.0], [1.0, 3.0, 2.0], [3.0, 1.0, 2.0]];
            others.extend(curves.into_iter().flat_map(|powers| signed([1.0; 3], powers)));
        }
        let all = lines.into_iter().map(|it| (true, it));
        let mut headings = Vec::new();
        for (is_line, mut heading) in all.chain(others.into_iter().map(|it| (false, it))) {
            for (step, value) in heading.iter_mut().zip(self.point) {
                step.0 = if value.is_infinite() { step.0.copysign(*value) } else { step.0 };
            }
            let moves = heading.iter().any(|step| step.0 != 0.0);
            if moves && !headings.iter().any(|(_, known)| *known == heading) {
                headings.push((is_line, heading));
            }
        }
        headings
    }

    fn path(&self, heading: Heading, algebra: Algebra) -> Vec<Expansion> {
        let argument = |(&value, (speed, power)): (&f64, (f64, f64))| {
            let step = |power| Expansion::term(Scale::t_to(power), algebra.number(speed));
            match value.is_infinite() && speed != 0.0 {
                true => step(-power),
                false => algebra.add(Expansion::constant(algebra.number(value)), step(power)),
            }
        };
        self.point.iter().zip(heading).map(argument).collect()
    }

    /// The lowest power of `t`, and `count` coefficients from there on, if the formula is a power
    /// series on the side of the point that its sign names. `t` is `|x|`, or `1/|x|` at infinity.
    pub fn power_series(&self, count: usize) -> Option<(i32, Vec<Float>)> {
        let algebra = Algebra { terms: count + 6, precision: LIMIT_BITS + NOISY_BITS };
        let path = self.path([(self.point[0].signum(), 1.0); 3], algebra);
        let series = Walker::new(algebra, self.definitions).expand(self.expr, &path)?;
        let lowest = series.terms.first()?.0.as_power()?;
        let mut coefficients = vec![algebra.number(0.0); count];
        for (scale, coefficient) in series.terms {
            let power = scale.as_power().filter(|power| power.fract() == 0.0)?;
            let coefficient = Some(coefficient).filter(Float::is_finite)?;
            if let Some(place) = coefficients.get_mut((power - lowest) as usize) {
                *place = coefficient;
            }
        }
        (series.rest <= Some(Scale::t_to(lowest + count as f64)))
            .then_some((lowest as i32, coefficients))
    }
}
