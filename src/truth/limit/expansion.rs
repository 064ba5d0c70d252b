//! Asymptotic expansions in a variable `t` that falls to zero. `None` means that one is not known.

use std::cmp::Ordering;

use rug::Float;
use rug::ops::Pow;

/// Coefficients carry so many bits more than are trusted. A sum that cancels into them is zero.
pub const NOISY_BITS: u32 = 112;
/// Past this, `exp` of a constant is kept as a scale, since MPFR's range ends.
const VAST: f64 = (1 << 26) as f64;

/// The powers of `exp(t^-3)`, `exp(t^-2)`, `exp(1/t)`, `1/t`, `log(1/t)`, its logarithm, and e.
/// Each outgrows any power of those after it.
#[derive(Debug, Clone, Copy)]
pub struct Scale([f64; 7]);

impl Scale {
    pub const ONE: Scale = Scale([0.0; 7]);

    fn of(slot: usize, power: f64) -> Scale {
        Scale(std::array::from_fn(|at| if at == slot { power } else { 0.0 }))
    }

    pub fn t_to(power: f64) -> Scale {
        Scale::of(3, -power)
    }

    /// The power of `t`, if there is nothing else to it.
    pub fn as_power(self) -> Option<f64> {
        (self == Scale::t_to(-self.0[3])).then_some(-self.0[3])
    }

    /// The logarithm of what a slot holds the power of.
    fn logarithm(slot: usize) -> Option<Scale> {
        match slot {
            0..3 => Some(Scale::of(3, 3.0 - slot as f64)),
            3 | 4 => Some(Scale::of(slot + 1, 1.0)),
            5 => None,
            _ => Some(Scale::ONE),
        }
    }

    fn times(mut self, other: Scale) -> Option<Scale> {
        for (a, b) in self.0.iter_mut().zip(other.0).filter(|(_, b)| *b != 0.0) {
            // A power that is lost in a sum could decide a limit.
            if *a != 0.0 && !(1e-10..1e10).contains(&(*a / b).abs()) {
                return None;
            }
            *a = if is_same(*a, -b) { 0.0 } else { *a + b };
        }
        (self.0[6] == 0.0 || self.0[6].abs() > VAST).then_some(self)
    }

    pub fn to(self, power: f64) -> Scale {
        Scale(self.0.map(|own| own * power))
    }
}

fn is_same(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-14 * a.abs()
}

impl PartialEq for Scale {
    fn eq(&self, other: &Scale) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Scale {
    fn partial_cmp(&self, other: &Scale) -> Option<Ordering> {
        let unlike = self.0.iter().zip(&other.0).find(|(a, b)| !is_same(**a, **b));
        unlike.map_or(Some(Ordering::Equal), |(a, b)| a.partial_cmp(b))
    }
}

fn larger(a: Option<Scale>, b: Option<Scale>) -> Option<Scale> {
    if a > b { a } else { b }
}

/// A power as an f64, unless that would pass for a rounder number than it is.
fn as_power(value: &Float) -> Option<f64> {
    let round = Float::with_val(20, value);
    let is_near = is_same(value.to_f64(), round.to_f64());
    let power = if is_near { round.to_f64() } else { value.to_f64() };
    (power.is_normal() && (!is_near || cancels(value, &-round))).then_some(power)
}

/// Whether `a + b` is zero but for noise.
pub fn cancels(a: &Float, b: &Float) -> bool {
    let trusted = (a.prec() - NOISY_BITS) as i32;
    let sum = Float::with_val(8, a + b);
    sum.is_zero() || sum.get_exp().zip(a.get_exp()).is_some_and(|(sum, a)| sum < a - trusted)
}

#[derive(Debug, Clone, Default)]
pub struct Expansion {
    /// The largest first. No coefficient is zero, and only a constant is NaN or infinite.
    pub terms: Vec<(Scale, Float)>,
    /// What is left is at most some multiple of this.
    pub rest: Option<Scale>,
}

impl Expansion {
    pub fn term(scale: Scale, coefficient: Float) -> Expansion {
        let terms = if coefficient.is_zero() { Vec::new() } else { vec![(scale, coefficient)] };
        Expansion { terms, rest: None }
    }

    pub fn constant(value: Float) -> Expansion {
        Expansion::term(Scale::ONE, value)
    }

    pub fn at_most(scale: Scale) -> Expansion {
        Expansion { terms: Vec::new(), rest: Some(scale) }
    }

    /// `None` for an exact zero.
    pub fn size(&self) -> Option<Scale> {
        self.terms.first().map(|term| term.0).or(self.rest)
    }

    pub fn is_constant(&self) -> bool {
        self.rest.is_none() && self.terms.iter().all(|term| term.0 == Scale::ONE)
    }

    /// Whether it is exactly zero, infinite or NaN.
    pub fn is_special(&self) -> bool {
        self.is_constant() && self.terms.iter().all(|term| !term.1.is_finite())
    }

    pub fn is_negative(&self) -> Option<bool> {
        Some(self.terms.first()?.1.is_sign_negative())
    }

    pub fn negated(mut self) -> Expansion {
        self.terms.iter_mut().for_each(|term| term.1 *= -1);
        self
    }

    /// The part that vanishes with `t`, if the rest is known.
    pub fn vanishing(&self) -> Option<Expansion> {
        let terms = self.terms.iter().filter(|term| term.0 < Scale::ONE).cloned().collect();
        (self.rest < Some(Scale::ONE)).then_some(Expansion { terms, rest: self.rest })
    }
}

/// Arithmetic that keeps so many terms, with coefficients of so many bits.
#[derive(Clone, Copy)]
pub struct Algebra {
    pub terms: usize,
    pub precision: u32,
}

impl Algebra {
    pub fn number(self, value: f64) -> Float {
        Float::with_val(self.precision, value)
    }

    /// What `a` tends to.
    pub fn limit(self, a: &Expansion) -> Option<Float> {
        match a.terms.first() {
            _ if a.size() < Some(Scale::ONE) => Some(self.number(0.0)),
            Some((scale, lead)) if *scale == Scale::ONE => Some(lead.clone()),
            lead => Some(self.number(f64::INFINITY).copysign(&lead?.1)),
        }
    }

    fn collected(self, mut all: Vec<(Scale, Float)>, rest: Option<Scale>) -> Expansion {
        all.retain(|term| Some(term.0) > rest && !term.1.is_zero());
        let mut terms: Vec<(Scale, Float)> = Vec::new();
        for (scale, coefficient) in all {
            let at = terms.partition_point(|term| term.0 > scale);
            match terms.get_mut(at).filter(|term| term.0 == scale) {
                Some(term) if cancels(&term.1, &coefficient) => drop(terms.remove(at)),
                Some(term) => term.1 += coefficient,
                None => terms.insert(at, (scale, coefficient)),
            }
        }
        let rest = terms.get(self.terms).map(|dropped| dropped.0).or(rest);
        terms.truncate(self.terms);
        Expansion { terms, rest }
    }

    pub fn add(self, mut a: Expansion, b: Expansion) -> Expansion {
        a.terms.extend(b.terms);
        self.collected(a.terms, larger(a.rest, b.rest))
    }

    pub fn mul(self, a: &Expansion, b: &Expansion) -> Option<Expansion> {
        let mut rest = None;
        for (one, other) in [a.size().zip(b.rest), b.size().zip(a.rest)].into_iter().flatten() {
            rest = larger(rest, Some(one.times(other)?));
        }
        let mut products = Vec::new();
        for ((p, x), (q, y)) in a.terms.iter().flat_map(|a| b.terms.iter().map(move |b| (a, b))) {
            let scale = p.times(*q)?;
            if Some(scale) > rest {
                let product = Float::with_val(self.precision, x * y);
                products.push((scale, Some(product).filter(Float::is_normal)?));
            }
        }
        Some(self.collected(products, rest))
    }

    /// The Taylor series with these first coefficients, at `small`.
    pub fn compose(self, coefficients: &[Float], small: &Expansion) -> Option<Expansion> {
        coefficients.iter().try_rfold(Expansion::at_most(Scale::ONE), |sum, coefficient| {
            Some(self.add(Expansion::constant(coefficient.clone()), self.mul(&sum, small)?))
        })
    }

    /// The series whose coefficient `k` is the one before it, times `ratio(k)`.
    fn by_ratios(self, first: Float, ratio: impl Fn(u32) -> Float) -> Vec<Float> {
        let next = |(k, before): &(u32, Float)| Some((k + 1, ratio(k + 1) * before));
        std::iter::successors(Some((0, first)), next).take(self.terms).map(|it| it.1).collect()
    }

    /// `a` as its first term, times one plus the expansion that is given with it.
    fn factored(self, a: &Expansion) -> Option<(Scale, Float, Expansion)> {
        let (scale, lead) = a.terms.first()?.clone();
        let others = Expansion { terms: a.terms[1..].to_vec(), rest: a.rest };
        let small = self.mul(&others, &Expansion::term(scale.to(-1.0), lead.clone().recip()))?;
        Some((scale, lead, small))
    }

    pub fn pow(self, a: &Expansion, power: &Float) -> Option<Expansion> {
        if a.terms.is_empty() && power.is_integer() && *power > 0 {
            return Some(Expansion::at_most(a.rest?.to(as_power(power)?)));
        }
        let (scale, lead, small) = self.factored(a)?;
        let factor = lead.pow(power);
        if factor.is_nan() {
            return Some(Expansion::constant(factor));
        }
        let scale = if scale == Scale::ONE { scale } else { scale.to(as_power(power)?) };
        let binomials = self.by_ratios(self.number(1.0), |k| (power.clone() - (k - 1)) / k);
        let factor = Expansion::term(scale, Some(factor).filter(Float::is_normal)?);
        self.mul(&factor, &self.compose(&binomials, &small)?)
    }

    pub fn log(self, a: &Expansion) -> Option<Expansion> {
        let (scale, lead, small) = self.factored(a)?;
        if lead < 0 {
            return Some(Expansion::constant(lead.ln()));
        }
        let is_one = cancels(&lead, &self.number(-1.0));
        let mut sum = Expansion::constant(if is_one { self.number(0.0) } else { lead.ln() });
        for (slot, power) in scale.0.into_iter().enumerate().filter(|(_, power)| *power != 0.0) {
            // A power that fills an f64 was rounded, and is no coefficient.
            let power = Some(power).filter(|power| power.to_bits().trailing_zeros() >= 12)?;
            sum = self.add(sum, Expansion::term(Scale::logarithm(slot)?, self.number(power)));
        }
        let alternating =
            self.by_ratios(self.number(1.0), |k| self.number(-f64::from(k)) / (k + 1));
        Some(self.add(sum, self.mul(&small, &self.compose(&alternating, &small)?)?))
    }

    pub fn exp(self, a: &Expansion) -> Option<Expansion> {
        let exactly = || {
            let (mut scale, mut factor) = (Scale::ONE, self.number(1.0));
            for (size, coefficient) in a.terms.iter().filter(|term| term.0 >= Scale::ONE) {
                if *size == Scale::ONE && *coefficient.as_abs() <= VAST {
                    factor = coefficient.clone().exp();
                } else {
                    let slot = (0..7).find(|&slot| Scale::logarithm(slot) == Some(*size))?;
                    scale.0[slot] = as_power(coefficient)?;
                }
            }
            let series = self.by_ratios(factor, |k| self.number(1.0) / k);
            let lead = Expansion::term(scale, self.number(1.0));
            self.mul(&lead, &self.compose(&series, &a.vanishing()?)?)
        };
        exactly().or_else(|| match a.is_negative() {
            _ if a.size() <= Some(Scale::ONE) => Some(Expansion::at_most(Scale::ONE)),
            Some(true) if a.size() > Some(Scale::t_to(-3.0)) => {
                Some(Expansion::at_most(Scale::of(0, -1.0)))
            }
            Some(true) if a.size() > Some(Scale::of(4, 1.0)) => {
                Some(Expansion::at_most(Scale::t_to(64.0)))
            }
            _ => None,
        })
    }
}
