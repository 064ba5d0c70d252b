//! Takes the exponential growth out of a quotient, a product or a logarithm, where it cancels.
//!
//! `exp(3*x)/(1+exp(x))^2` is modest where its parts pass any range. Each part is written as a
//! factor that does not grow exponentially, times `exp(p*max(u,0) + q*max(-u,0))` for one `u`.

use super::parse::MOST_NODES;
use super::{Constant, Expr, Vocabulary, parse};

const EXPONENTIALS: [&str; 4] = ["exp", "expm1", "sinh", "cosh"];

/// `p` and `q`.
type Rates = [f64; 2];

pub(super) fn without_growth(expr: &Expr, vocabulary: &dyn Vocabulary) -> Expr {
    let Expr::Call(primitive, arguments) = expr else { return expr.clone() };
    let bases = expr.nodes().into_iter().filter_map(|node| match node {
        Expr::Call(primitive, arguments) if EXPONENTIALS.contains(&primitive.name) => {
            Some(as_multiple(&arguments[0]).1).filter(|base| base.arity() > 0)
        }
        _ => None,
    });
    let tamed = bases.take(4).find_map(|base| Growth { base, vocabulary }.tamed(expr));
    let tamed = of_many_exponentials(expr, vocabulary).or(tamed);
    tamed.filter(|tamed| tamed.nodes().len() <= MOST_NODES).unwrap_or_else(|| {
        Expr::Call(primitive, arguments.iter().map(|it| without_growth(it, vocabulary)).collect())
    })
}

/// An entry of a softmax, or a log-sum-exp, whose terms grow in different arguments.
fn of_many_exponentials(expr: &Expr, vocabulary: &dyn Vocabulary) -> Option<Expr> {
    let Expr::Call(operation, parts) = expr else { return None };
    let powers = powers_in(parts.last()?)?;
    let mut bases = powers.iter().filter(|it| it.arity() > 0).map(|it| as_multiple(it).1);
    let first = bases.next()?;
    bases.any(|base| base != first).then_some(())?;
    let call = |text, a: &Expr, b: &Expr| written(text, &[a.clone(), b.clone()], vocabulary);
    let sum_less = |shift: &Expr| {
        let term = |it| call(if it == shift { "max(1,min(x,1))" } else { "exp(x-y)" }, it, shift);
        powers.iter().map(term).reduce(|sum, term| call("x+y", &sum, &term))
    };
    match (operation.name, powers_in(&parts[0]).as_deref()) {
        ("div", Some([own])) => Some(written("1/x", &[sum_less(own)?], vocabulary)),
        ("log", _) => {
            let largest = powers.iter().cloned().reduce(|a, b| call("max(x,y)", &a, &b))?;
            Some(call("x+log(y)", &largest, &sum_less(&largest)?))
        }
        _ => None,
    }
}

/// The powers of e that `expr` is the sum of.
fn powers_in(expr: &Expr) -> Option<Vec<Expr>> {
    match expr {
        Expr::Call(it, parts) if it.name == "exp" => Some(parts.clone()),
        Expr::Call(it, parts) if it.name == "add" => {
            Some([powers_in(&parts[0])?, powers_in(&parts[1])?].concat())
        }
        _ => (as_short(expr)? == 1.0).then(|| vec![Expr::Constant(Constant::Literal("0".into()))]),
    }
}

fn written(text: &str, arguments: &[Expr], vocabulary: &dyn Vocabulary) -> Expr {
    parse(text, vocabulary).expect("this is a formula").substitute(arguments)
}

/// A constant that f64 can add and multiply exactly.
fn as_short(expr: &Expr) -> Option<f64> {
    let value = (expr.arity() == 0).then(|| expr.enclose_constant(64))??;
    let short = value.low.to_f64();
    (value.is_exact() && value.low == short && short.abs() <= 64.0 && (short * 16.0).fract() == 0.0)
        .then_some(short)
}

fn as_multiple(expr: &Expr) -> (f64, &Expr) {
    let Expr::Call(operation, parts) = expr else { return (1.0, expr) };
    let scaled = match (operation.name, as_short(&parts[0]), parts.get(1).and_then(as_short)) {
        ("neg", _, _) => (-1.0, &parts[0]),
        ("mul", Some(factor), _) => (factor, &parts[1]),
        ("mul", _, Some(factor)) => (factor, &parts[0]),
        ("div", _, Some(divisor @ (2.0 | 4.0))) => (1.0 / divisor, &parts[0]),
        _ => return (1.0, expr),
    };
    let (factor, base) = as_multiple(scaled.1);
    (scaled.0 * factor, base)
}

struct Growth<'a> {
    base: &'a Expr,
    vocabulary: &'a dyn Vocabulary,
}

impl Growth<'_> {
    fn tamed(&self, expr: &Expr) -> Option<Expr> {
        let Expr::Call(operation, parts) = expr else { return None };
        let rates = |part: usize| self.rates(&parts[part]);
        let cancels = |sign: f64| (0..2).any(|side| sign * rates(0)[side] * rates(1)[side] < 0.0);
        // The logarithm of such a difference already keeps to the side where it is small.
        let is_difference = |node: &&Expr| matches!(node, Expr::Call(it, _) if it.name == "expm1");
        match operation.name {
            "mul" if cancels(1.0) => Some(self.scaled(expr, [0.0; 2])),
            "div" if cancels(-1.0) => Some(self.scaled(expr, [0.0; 2])),
            "log" if rates(0) != [0.0; 2] && !expr.nodes().iter().any(is_difference) => {
                Some(self.written("log(x)+y", &[self.factor(&parts[0]), self.exponent(rates(0))]))
            }
            _ => None,
        }
    }

    fn rates(&self, expr: &Expr) -> Rates {
        let Expr::Call(operation, parts) = expr else { return [0.0; 2] };
        let (multiple, base) = as_multiple(&parts[0]);
        let combined = |combine: fn(f64, f64) -> f64| {
            let [a, b] = [0, 1].map(|part| self.rates(&parts[part]));
            [combine(a[0], b[0]), combine(a[1], b[1])]
        };
        let times = |power: f64| self.rates(&parts[0]).map(|rate| rate * power);
        match operation.name {
            "exp" if base == self.base => [multiple, -multiple],
            "expm1" if base == self.base => [multiple.max(0.0), (-multiple).max(0.0)],
            "sinh" | "cosh" if base == self.base => [multiple.abs(); 2],
            "neg" | "fabs" | "unsigned" => times(1.0),
            "sqrt" => times(0.5),
            "pow" => times(as_short(&parts[1]).unwrap_or(0.0)),
            "add" | "sub" => combined(f64::max),
            "mul" => combined(|a, b| a + b),
            "div" => combined(|a, b| a - b),
            _ => [0.0; 2],
        }
    }

    /// `expr` less its growth.
    fn factor(&self, expr: &Expr) -> Expr {
        let Expr::Call(operation, parts) = expr else { return expr.clone() };
        let rates = self.rates(expr);
        let with =
            |part: &dyn Fn(&Expr) -> Expr| Expr::Call(operation, parts.iter().map(part).collect());
        match operation.name {
            "mul" | "div" => with(&|part| self.factor(part)),
            _ if rates == [0.0; 2] => without_growth(expr, self.vocabulary),
            // The maximum passes NaN on.
            "exp" => self.written("max(1,min(x,1))", parts),
            "expm1" => self.written("expm1(min(x,0))-expm1(-max(x,0))", parts),
            "sinh" => self.written("(expm1(2*min(x,0))-expm1(-2*max(x,0)))/2", parts),
            "cosh" => self.written("(1+exp(-2*abs(x)))/2", parts),
            "add" | "sub" => with(&|part| self.scaled(part, rates)),
            _ => with(&|part| self.factor(part)),
        }
    }

    /// `expr` over what grows at these rates.
    fn scaled(&self, expr: &Expr, by: Rates) -> Expr {
        let (own, factor) = (self.rates(expr), self.factor(expr));
        match [own[0] - by[0], own[1] - by[1]] {
            [0.0, 0.0] => factor,
            rates => self.written("x*exp(y)", &[factor, self.exponent(rates)]),
        }
    }

    fn exponent(&self, rates: Rates) -> Expr {
        let number = |rate: f64| Expr::Constant(Constant::Literal(format!("{rate:.60}")));
        let text = match rates {
            [_, 0.0] => "y*max(x,0)",
            [0.0, _] => "z*max(-x,0)",
            _ => "y*max(x,0)+z*max(-x,0)",
        };
        self.written(text, &[self.base.clone(), number(rates[0]), number(rates[1])])
    }

    fn written(&self, text: &str, arguments: &[Expr]) -> Expr {
        written(text, arguments, self.vocabulary)
    }
}
