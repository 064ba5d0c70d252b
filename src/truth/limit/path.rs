//! Expands an expression along one path to a point.

use std::collections::HashMap;
use std::sync::OnceLock;

use rug::Float;

use super::expansion::{Algebra, Expansion, NOISY_BITS, Scale};
use crate::truth::{Expr, Primitive, Vocabulary, parse};

/// Where a definition stands in for a function's Taylor series.
#[derive(Clone, Copy, PartialEq)]
enum When {
    Always,
    /// At a pole or a branch point, and at either infinity.
    Singular,
    /// At +inf, to within a factor of `1 + O(x^-n)`.
    Large(u8),
}
use When::{Always, Large, Singular};

const DEFINITIONS: &[(&str, When, &str)] = &[
    ("sqrt", Always, "x^0.5"),
    ("rsqrt", Always, "x^-0.5"),
    ("cbrt", Always, "x*abs(x)^(-2/3)"),
    ("rcbrt", Always, "1/cbrt(x)"),
    ("hypot", Always, "sqrt(x*x+y*y)"),
    ("rhypot", Always, "rsqrt(x*x+y*y)"),
    ("fma", Always, "x*y+z"),
    ("fdim", Always, "max(x-y,0)"),
    ("fmod", Always, "x-y*trunc(x/y)"),
    ("remainder", Always, "x-y*rint(x/y)"),
    ("powr", Always, "exp(y*log(x))"),
    ("powm1", Always, "x^y-1"),
    ("pown", Always, "x^trunc(y)"),
    ("ldexp", Always, "x*2^trunc(y)"),
    ("exp2", Always, "exp(x*log(2))"),
    ("exp10", Always, "exp(x*log(10))"),
    ("log2", Always, "log(x)/log(2)"),
    ("log10", Always, "log(x)/log(10)"),
    ("tan", Always, "sin(x)/cos(x)"),
    ("atan2", Always, "2*atan(x/(hypot(x,y)+y))"),
    ("unsigned", Always, "sqrt(x)*sqrt(x)"),
    ("lbeta", Always, "lgamma(x)+lgamma(y)-lgamma(x+y)"),
    ("expm1", Singular, "exp(x)-1"),
    ("log1p", Singular, "log(1+x)"),
    ("sinh", Singular, "(exp(x)-exp(-x))/2"),
    ("cosh", Singular, "(exp(x)+exp(-x))/2"),
    ("tanh", Singular, "sinh(x)/cosh(x)"),
    ("asinh", Singular, "abs(x)/x*log(abs(x)+sqrt(x*x+1))"),
    ("acosh", Singular, "log(x+sqrt(x-1)*sqrt(x+1))"),
    ("atanh", Singular, "log((1+x)/(1-x))/2"),
    ("asin", Singular, "2*atan(x/(1+sqrt(1-x*x)))"),
    ("acos", Singular, "pi/2-asin(x)"),
    ("atan", Singular, "abs(x)/x*pi/2-atan(1/x)"),
    ("erf", Singular, "1-erfc(x)"),
    ("erfc", Large(6), "exp(-x*x)*erfcx(x)"),
    ("erfc", Singular, "2-erfc(-x)"),
    ("erfcx", Large(6), "(1-0.5/x^2+0.75/x^4)/(x*sqrt(pi))"),
    ("erfcx", Singular, "2*exp(x*x)-erfcx(-x)"),
    ("lgamma", Large(4), "(x-0.5)*log(x)-x+log(2*pi)/2+1/(12*x)"),
    ("lgamma", Singular, "log(pi/abs(sinpi(x)))-lgamma(1-x)"),
    ("tgamma", Large(4), "exp(lgamma(x))"),
    ("tgamma", Singular, "pi/(sinpi(x)*tgamma(1-x))"),
    ("rgamma", Singular, "1/tgamma(x)"),
    ("i0", Large(2), "exp(x)/sqrt(2*pi*x)*(1+1/(8*x))"),
    ("i0", Singular, "i0(-x)"),
    ("i1", Large(2), "exp(x)/sqrt(2*pi*x)*(1-3/(8*x))"),
    ("i1", Singular, "-i1(-x)"),
];

#[derive(Debug)]
pub struct Definitions(Vec<Expr>);

impl Definitions {
    pub fn get(vocabulary: &dyn Vocabulary) -> &'static Definitions {
        static PARSED: OnceLock<Definitions> = OnceLock::new();
        let read = |it: &(_, _, &str)| parse(it.2, vocabulary).expect("a definition is a formula");
        PARSED.get_or_init(|| Definitions(DEFINITIONS.iter().map(read).collect()))
    }
}

/// Follows any number of paths to one point, and notes what it meets on them.
pub struct Walker {
    pub algebra: Algebra,
    definitions: &'static Definitions,
    series: Vec<(&'static str, Float, Option<Vec<Float>>)>,
    /// Whether something on the last path swung without end.
    pub has_swung: bool,
    pub has_divided_by_zero: bool,
    /// Whether a quotient of two expansions with no terms is taken for 0/0.
    pub may_run_along_gaps: bool,
    /// Whether some path had an indeterminate form at every point.
    pub ran_along_a_gap: bool,
    /// For each divisor that tends to zero, whether it was negative, zero and positive on the way.
    pub divisors: HashMap<*const Expr, [bool; 3]>,
    depth: u32,
}

impl Walker {
    pub fn new(algebra: Algebra, definitions: &'static Definitions) -> Walker {
        Walker {
            algebra,
            definitions,
            series: Vec::new(),
            has_swung: false,
            has_divided_by_zero: false,
            may_run_along_gaps: false,
            ran_along_a_gap: false,
            divisors: HashMap::new(),
            depth: 0,
        }
    }

    pub fn expand(&mut self, expr: &Expr, path: &[Expansion]) -> Option<Expansion> {
        let (primitive, arguments) = match expr {
            Expr::Argument(position) => return Some(path[*position].clone()),
            Expr::Constant(constant) => {
                let (value, _) = constant.rounded_toward_zero(self.algebra.precision);
                return Some(Expansion::constant(value));
            }
            Expr::Call(primitive, arguments) => (*primitive, arguments),
        };
        let values = arguments.iter().map(|argument| self.expand(argument, path));
        let values: Vec<_> = values.collect::<Option<_>>()?;
        if primitive.name == "div" && self.depth == 0 && values[1].size() < Some(Scale::ONE) {
            let side = values[1].is_negative().map_or(1, |negative| if negative { 0 } else { 2 });
            self.divisors.entry(expr).or_default()[side] = true;
            self.has_divided_by_zero |= side == 1;
            let vanishes = |it: &Expansion| it.terms.is_empty() && it.rest < Some(Scale::t_to(3.0));
            if self.may_run_along_gaps && values.iter().all(vanishes) {
                self.ran_along_a_gap = true;
                return Some(Expansion::constant(self.algebra.number(f64::NAN)));
            }
        }
        match values.iter().any(Expansion::is_special) {
            true => self.at_special(primitive, values),
            false => self.call(primitive, values),
        }
    }

    /// A value of the size and sign that `a` has somewhere along the path.
    fn stand_in(&self, a: &Expansion) -> Float {
        let shift = |scale: &Scale| 99 * scale.partial_cmp(&Scale::ONE).map_or(0, |it| it as i32);
        let terms = a.terms.iter().take(if a.size() == Some(Scale::ONE) { 2 } else { 1 });
        let term = |(scale, coefficient): &(Scale, Float)| match shift(scale) {
            0 => coefficient.clone(),
            shift => coefficient.clone().signum() << shift,
        };
        let first =
            self.algebra.number(if a.terms.is_empty() && !a.is_special() { 0.5 } else { 0.0 });
        terms.map(term).fold(first, |sum, term| sum + term)
    }

    /// An argument is zero, infinite or NaN all along the path, which often decides the result.
    fn at_special(
        &mut self,
        primitive: &'static Primitive,
        all: Vec<Expansion>,
    ) -> Option<Expansion> {
        let values: Vec<_> = all.iter().map(|it| self.stand_in(it)).collect();
        let (value, _) =
            primitive.rounded_toward_zero(&Vec::from_iter(&values), self.algebra.precision);
        let has_signs = all.iter().all(|it| it.is_special() || !it.terms.is_empty());
        let is_decided = has_signs || value.is_nan() || primitive.name == "mul";
        self.ran_along_a_gap |= value.is_nan() && !values.iter().any(Float::is_nan);
        if (is_decided && !value.is_normal()) || all.iter().all(Expansion::is_constant) {
            Some(Expansion::constant(value))
        } else if values.iter().all(Float::is_finite) {
            self.call(primitive, all)
        } else {
            // As `max(x, -inf)` is `x`.
            all.into_iter().zip(values).find(|(_, own)| *own == value).map(|(it, _)| it)
        }
    }

    fn call(
        &mut self,
        primitive: &'static Primitive,
        mut all: Vec<Expansion>,
    ) -> Option<Expansion> {
        let algebra = self.algebra;
        if let Some(definition) = self.definition(primitive, Always) {
            return self.defined(definition, &all);
        }
        let (a, b) = (all.swap_remove(0), all.pop().unwrap_or_default());
        match primitive.name {
            "neg" => Some(a.negated()),
            "fabs" => Some(if a.is_negative() == Some(true) { a.negated() } else { a }),
            "add" => Some(algebra.add(a, b)),
            "sub" => Some(algebra.add(a, b.negated())),
            "mul" => algebra.mul(&a, &b),
            "div" => algebra.mul(&a, &algebra.pow(&b, &algebra.number(-1.0))?),
            "exp" => algebra.exp(&a),
            "log" => algebra.log(&a),
            "pow" if b.is_special() => Some(Expansion::constant(algebra.number(1.0))),
            "pow" if b.is_constant() => algebra.pow(&a, &algebra.limit(&b)?),
            "pow" if a.is_negative()? => Some(Expansion::constant(algebra.number(f64::NAN))),
            "pow" => algebra.exp(&algebra.mul(&b, &algebra.log(&a)?)?),
            "max" | "fmax" | "min" | "fmin" => {
                let lead = algebra.add(a.clone(), b.clone().negated());
                Some(match lead.is_negative() {
                    Some(is_less) if is_less == primitive.name.ends_with("max") => b,
                    Some(_) => a,
                    None => algebra.add(a, lead),
                })
            }
            "floor" | "ceil" | "trunc" | "round" | "rint" => self.stepped(primitive, a),
            _ if primitive.arity == 1 => self.analytic(primitive, a),
            _ => None,
        }
    }

    fn definition(&self, primitive: &Primitive, when: When) -> Option<&'static Expr> {
        let at = DEFINITIONS.iter().position(|it| (it.0, it.1) == (primitive.name, when))?;
        Some(&self.definitions.0[at])
    }

    fn defined(&mut self, definition: &Expr, arguments: &[Expansion]) -> Option<Expansion> {
        self.depth += 1;
        let value = (self.depth < 8).then(|| self.expand(definition, arguments));
        self.depth -= 1;
        value?
    }

    fn swinging(&mut self, size: Scale) -> Expansion {
        self.has_swung = true;
        Expansion::at_most(size)
    }

    fn stepped(&mut self, primitive: &Primitive, a: Expansion) -> Option<Expansion> {
        let Some(centre) = self.algebra.limit(&a).filter(Float::is_finite) else {
            return Some(self.algebra.add(a, self.swinging(Scale::ONE)));
        };
        let (small, precision) = (a.vanishing()?, self.algebra.precision);
        let beside = |negative: bool| {
            let sign = if small.is_special() { 0.0 } else { 1.0 - 2.0 * f64::from(negative) };
            let aside = self.algebra.number(sign) >> (precision - NOISY_BITS);
            primitive.rounded_toward_zero(&[&(aside + &centre)], precision).0
        };
        let [below, above] = [true, false].map(|side| beside(small.is_negative().unwrap_or(side)));
        (below == above).then(|| Expansion::constant(below))
    }

    fn analytic(&mut self, primitive: &'static Primitive, a: Expansion) -> Option<Expansion> {
        let (algebra, centre) = (self.algebra, self.algebra.limit(&a));
        if let Some(centre) = centre.as_ref().filter(|centre| centre.is_finite()) {
            if let Some(series) = self.taylor(primitive, centre) {
                return match series[0].is_nan() {
                    true => Some(Expansion::constant(series[0].clone())),
                    false => algebra.compose(&series, &a.vanishing()?),
                };
            }
        } else {
            match primitive.name {
                "sin" | "cos" | "sinpi" | "cospi" if centre.is_some() => {
                    return Some(self.swinging(Scale::ONE));
                }
                "j0" | "j1" if centre.is_some() => return Some(self.swinging(a.size()?.to(-0.5))),
                "sin" | "cos" | "sinpi" | "cospi" | "atan" | "tanh" | "erf" if centre.is_none() => {
                    return Some(Expansion::at_most(Scale::ONE));
                }
                _ => {}
            }
        }
        let is_large = centre? == f64::INFINITY;
        let large = |order| Some((order, self.definition(primitive, Large(order))?));
        if let Some((order, definition)) = (1..=6).find_map(large).filter(|_| is_large) {
            let rest = Some(a.size()?.to(-f64::from(order)));
            let about_one = Expansion { rest, ..Expansion::constant(algebra.number(1.0)) };
            return algebra.mul(&self.defined(definition, &[a])?, &about_one);
        }
        self.defined(self.definition(primitive, Singular)?, &[a])
    }

    fn taylor(&mut self, primitive: &'static Primitive, centre: &Float) -> Option<Vec<Float>> {
        let known = self.series.iter().find(|it| it.0 == primitive.name && it.1 == *centre);
        known.map(|it| it.2.clone()).unwrap_or_else(|| {
            let series = primitive.taylor(centre, self.algebra.terms, self.algebra.precision);
            self.series.push((primitive.name, centre.clone(), series.clone()));
            series
        })
    }
}
