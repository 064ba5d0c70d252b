//! Exact identities that take the cancellation and the overflow out of a formula.

use std::sync::OnceLock;

use super::growth::without_growth;
use super::parse::MOST_NODES;
use super::{Constant, Expr, Vocabulary, parse};

/// In these, `x`, `y` and `z` stand for any expression, and sums and products match in either
/// order. The first that fits is used. Adding to 0 keeps the sign of a zero as it was written.
pub(super) const IDENTITIES: &[(&str, &str)] = &[
    ("--x", "x"),
    ("x^2", "x*x"),
    ("x^3", "x*x*x"),
    ("x^4", "(x*x)*(x*x)"),
    // The second term is NaN for a negative x, as the power is.
    ("x^(1/3)", "cbrt(abs(x))+0*atan(x^0.5)"),
    ("exp(1)^x", "exp(x)"),
    ("-1+x", "x-1"),
    ("1+erf(x)", "erfc(-x)"),
    ("1-erf(x)", "erfc(x)"),
    ("erf(x)-1", "0-erfc(x)"),
    ("1-erfc(x)", "erf(x)+0"),
    ("2-erfc(x)", "erfc(-x)"),
    ("exp(x*x)*erfc(x)", "erfcx(x)"),
    ("log(erfc(x))", "log(erfc(min(x,0))*erfcx(max(x,0)))-max(x,0)*max(x,0)"),
    ("log(erfc(x)/2)", "log1p(-erfc(max(-x,0))/2)+log(erfcx(max(x,0)))-max(x,0)*max(x,0)"),
    ("log(erfc(x)/y)", "log(erfc(min(x,0))*erfcx(max(x,0))/y)-max(x,0)*max(x,0)"),
    ("log(erfc(x)*y)", "log(erfc(min(x,0))*erfcx(max(x,0))*y)-max(x,0)*max(x,0)"),
    ("1-erfc(x)/2", "erfc(-x)/2"),
    ("2*(x/2)", "x"),
    ("erfinv(erf(x))", "x"),
    ("erfcinv(erfc(x))", "x"),
    ("atanh(tanh(x))", "x"),
    ("asinh(sinh(x))", "x"),
    ("acosh(cosh(x))", "abs(x)"),
    ("log2(exp2(x))", "x"),
    ("log2(2^x)", "x"),
    ("log10(exp10(x))", "x"),
    ("log10(10^x)", "x"),
    ("log1p(expm1(x))", "x"),
    // The product is NaN where `x` is.
    ("sin(x)*sin(x)+cos(x)*cos(x)", "1+0*atan(x)"),
    ("cosh(x)*cosh(x)-sinh(x)*sinh(x)", "1+0*atan(x)"),
    ("x^y-1", "powm1(x,y)"),
    ("x/gamma(y)", "x*rgamma(y)"),
    ("1+tanh(x)", "2/(1+exp(-2*x))"),
    ("1-tanh(x)", "2/(1+exp(2*x))"),
    ("tanh(x)-1", "0-2/(1+exp(2*x))"),
    ("1-tanh(x)*tanh(x)", "1/(cosh(x)*cosh(x))"),
    ("1-cos(x)", "2*(sin(x/2)*sin(x/2))"),
    ("cos(x)-1", "0-2*(sin(x/2)*sin(x/2))"),
    ("cosh(x)-1", "2*(sinh(x/2)*sinh(x/2))"),
    ("sin(pi*x)", "sinpi(x)"),
    ("cos(pi*x)", "cospi(x)"),
    ("sin((y*pi)*x)", "sinpi(y*x)"),
    ("cos((y*pi)*x)", "cospi(y*x)"),
    ("sinh(x)/cosh(x)", "tanh(x)"),
    // The minimum is there for an infinite x.
    ("sqrt(1+x)-1", "fmin(x/(sqrt(1+x)+1),sqrt(1+x))+0"),
    ("sqrt(1+x)-sqrt(x)", "1/(sqrt(1+x)+sqrt(x))"),
    ("log(x+sqrt(x*x+1))", "asinh(x)+0"),
    ("exp(x)/((1+exp(x))*(1+exp(x)))", "1/(2+2*cosh(x))"),
    ("log(expm1(x)+0)", "x+log(0-expm1(-x))"),
    ("exp(x)-1", "expm1(x)+0"),
    ("1-exp(x)", "0-expm1(x)"),
    ("exp(x)-x-1", "expm1(x)-x"),
    ("exp(x)-(1+x)", "expm1(x)-x"),
    ("(expm1(x)+0)/(exp(x)+1)", "tanh(x/2)+0"),
    ("exp(x)-exp(-x)", "2*sinh(x)+0"),
    ("(2*sinh(x)+0)/(exp(x)+exp(-x))", "tanh(x)+0"),
    ("exp(x)/(1+exp(x))", "1/(1+exp(-x))"),
    ("1-1/(1+exp(x))", "1/(1+exp(-x))"),
    ("exp(x)/(exp(x)+exp(y))", "1/(1+exp(y-x))"),
    ("exp(x)/exp(y)", "exp(x-y)"),
    ("exp(x)*exp(y)", "exp(x+y)"),
    ("log(exp(x))", "x+0"),
    ("log(exp(x)+exp(y))", "fmax(x,y)+log1p(exp(0-fdim(x,y)-fdim(y,x)))"),
    ("log(1+exp(x))", SOFTPLUS),
    ("log(1/(1+exp(x)))", "0-(fmax(x,0)+log1p(exp(-abs(x))))"),
    ("log(cosh(x))", LOG_COSH),
    ("log(2*cosh(x))", "abs(x)+log1p(exp(-2*abs(x)))"),
    ("log(sinh(x))", "x+log(0-expm1(-2*x)/2)"),
    ("log(1+x)", "log1p(x+0)"),
    ("log(1-x)", "log1p(0-x)"),
    ("log(1/(1+x))", "0-log1p(x)"),
    ("log1p(exp(x))", SOFTPLUS),
    ("log1p(-exp(x))", "-(0-log(0-expm1(x)))"),
    ("log(x)-log1p(0-x)", "log(x/(1-x))"),
    ("log(x)-log(y)", "log(unsigned(x)/unsigned(y))"),
];
/// These match what the identities above make of their left sides.
pub(super) const COMPOSED: &[(&str, &str)] = &[
    ("y*log(sigmoid(x))+(1-y)*log(1-sigmoid(x))", "x*y-max(x,0)-log1p(exp(-abs(x)))"),
    ("y*logsigmoid(x)+(1-y)*logsigmoid(-x)", "x*y-max(x,0)-log1p(exp(-abs(x)))"),
    ("-y*log(sigmoid(x))-(1-y)*log(1-sigmoid(x))", "max(x,0)-x*y+log1p(exp(-abs(x)))"),
    ("log(sigmoid(x)/(1-sigmoid(x)))", "x"),
    ("y*softplus(-x)+(1-y)*softplus(x)", "max(x,0)-x*y+log1p(exp(-abs(x)))"),
];
/// The first term holds up to |x| = 1, and the others, which are zero there, add the rest.
const LOG_COSH: &str = "log1p(2*(sinh(fmin(abs(x),1)/2)*sinh(fmin(abs(x),1)/2)))\
    +(fdim(abs(x),1)+log1p(expm1(-2*fdim(abs(x),1))/(1+exp(2))))";
const SOFTPLUS: &str = "fmax(x,0)+log1p(exp(-abs(x)))";

/// The same real function as `formula`, written so that a fixed precision can evaluate it.
pub fn stabilise(formula: &Expr, vocabulary: &dyn Vocabulary) -> Expr {
    static PARSED: OnceLock<Vec<[Expr; 2]>> = OnceLock::new();
    let read = |text| parse(text, vocabulary).expect("an identity is a formula");
    let identities = PARSED.get_or_init(|| {
        let mut all: Vec<_> = IDENTITIES.iter().map(|(from, to)| [read(from), read(to)]).collect();
        for (from, to) in COMPOSED {
            let from = Rewriter { identities: &all, vocabulary }.whole(&read(from));
            all.push([from, read(to)]);
        }
        all
    });
    without_growth(&Rewriter { identities, vocabulary }.whole(formula), vocabulary)
}

struct Rewriter<'a> {
    identities: &'a [[Expr; 2]],
    vocabulary: &'a dyn Vocabulary,
}

impl Rewriter<'_> {
    fn whole(&self, formula: &Expr) -> Expr {
        let Expr::Call(primitive, arguments) = formula else { return formula.clone() };
        let node =
            Expr::Call(primitive, arguments.iter().map(|argument| self.whole(argument)).collect());
        if node.arity() == 0 { node } else { self.top(node) }
    }

    fn top(&self, node: Expr) -> Expr {
        let rewritten = self.identities.iter().find_map(|[from, to]| {
            let bound = matches(from, &node, &[None; 3]).pop()?;
            Some(to.substitute(&bound.map(|value| value.unwrap_or(&node).clone())))
        });
        let small = |rewritten: &Expr| rewritten.nodes().len() <= MOST_NODES;
        rewritten
            .filter(small)
            .or_else(|| self.over_a_denominator(&node))
            .or_else(|| self.with_constant(&node))
            .or_else(|| self.as_log_beta(&node))
            .unwrap_or(node)
    }

    fn call(&self, name: &str, arguments: [&Expr; 2]) -> Expr {
        Expr::Call(self.vocabulary.primitive(name), arguments.map(Expr::clone).into())
    }

    /// The logarithm of the beta function, whose terms cancel where one argument is far larger.
    fn as_log_beta(&self, node: &Expr) -> Option<Expr> {
        let forms = [
            ("lgamma(x)+lgamma(y)-lgamma(x+y)", "lbeta(x,y)"),
            ("lgamma(x+y)-lgamma(x)-lgamma(y)", "-lbeta(x,y)"),
            ("lgamma(x+y)-(lgamma(x)+lgamma(y))", "-lbeta(x,y)"),
        ];
        let read = |text| parse(text, self.vocabulary).ok();
        forms.into_iter().filter(|_| node.is_costly()).find_map(|(from, to)| {
            let [x, y, _] = matches(&read(from)?, node, &[None; 3]).pop()?;
            let parts = [x?, y?].map(Expr::clone);
            // It takes only exact arguments.
            let is_exact = |part: &Expr| match part {
                Expr::Argument(_) => true,
                _ => part.arity() == 0 && !part.is_inexact_constant(53),
            };
            parts.iter().all(is_exact).then(|| Some(read(to)?.substitute(&parts)))?
        })
    }

    /// `1.1*u` as `(11*u)/10`, and `u/10 ± v/10` as `(u ± v)/10`. No interval around 1.1 can tell
    /// an exact tie, and such products have many.
    fn over_a_denominator(&self, node: &Expr) -> Option<Expr> {
        let Expr::Call(operation, arguments) = node else { return None };
        let [left, right] = &arguments[..] else { return None };
        match (operation.name, left, right) {
            ("mul", _, _) => {
                let ((whole, scale), factor) = left
                    .as_fraction()
                    .map(|fraction| (fraction, right))
                    .or_else(|| Some((right.as_fraction()?, left)))?;
                Some(self.call("div", [&self.call("mul", [&whole, factor]), &scale]))
            }
            ("div", _, _) => right.as_fraction().map(|(whole, scale)| {
                self.call("div", [&self.call("mul", [&scale, left]), &whole])
            }),
            ("fmod" | "remainder", _, _) => right.as_fraction().map(|(whole, scale)| {
                let rest = self.call(operation.name, [&self.call("mul", [&scale, left]), &whole]);
                self.call("div", [&rest, &scale])
            }),
            ("add" | "sub", Expr::Call(first, u), Expr::Call(second, v))
                if [first.name, second.name] == ["div"; 2] && u[1] == v[1] =>
            {
                let is_divisor =
                    matches!(&u[1], Expr::Constant(constant) if constant.rounded_to_odd(64) > 0);
                is_divisor
                    .then(|| self.call("div", [&self.call(operation.name, [&u[0], &v[0]]), &u[1]]))
            }
            _ => None,
        }
    }

    /// `c ± c*u` as `c*(1 ± u)`, which other identities may fit; and `u/c` as `u*(1/c)` for an
    /// irrational `c`, which spares the screen a division.
    fn with_constant(&self, node: &Expr) -> Option<Expr> {
        let call = |name, arguments: [&Expr; 2]| self.call(name, arguments);
        let one = Expr::Constant(Constant::Literal("1".into()));
        let Expr::Call(operation, arguments) = node else { return None };
        let [left, right] = &arguments[..] else { return None };
        if operation.name == "div" {
            let product = || call("mul", [left, &call("div", [&one, right])]);
            return right.is_inexact_constant(256).then(product);
        }
        let (constant, product) = match operation.name {
            "add" if right.arity() == 0 => (right, left),
            "add" | "sub" if left.arity() == 0 => (left, right),
            _ => return None,
        };
        let pattern = call("mul", [constant, &Expr::Argument(0)]);
        let factor = matches(&pattern, product, &[None; 3]).pop()?[0]?;
        let inner = call(operation.name, [&one, factor]);
        let stable = self.top(inner.clone());
        (stable != inner).then(|| call("mul", [constant, &stable]))
    }
}

impl Expr {
    /// Whether it is a constant that no binary fraction of so many bits holds.
    fn is_inexact_constant(&self, bits: u32) -> bool {
        self.arity() == 0 && self.enclose_constant(bits).is_some_and(|value| !value.is_exact())
    }

    /// A constant such as `0.3`, `3e-4` or `1/6` that is no binary fraction, as a quotient of two
    /// that are.
    fn as_fraction(&self) -> Option<(Expr, Expr)> {
        let fraction = match self {
            _ if !self.is_inexact_constant(256) => return None,
            Expr::Call(negate, operand) if negate.name == "neg" => {
                let (whole, scale) = operand[0].as_fraction()?;
                (Expr::Call(negate, vec![whole]), scale)
            }
            Expr::Call(divide, parts) if divide.name == "div" => {
                (parts[0].clone(), parts[1].clone())
            }
            Expr::Constant(Constant::Literal(text)) => {
                let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
                let (units, decimals) = digits.split_once('.').unwrap_or((digits, ""));
                let whole = format!("{units}{decimals}").parse::<u32>().ok()?;
                let places = decimals.len() as i64 - exponent.parse::<i64>().ok()?;
                let literal = |text: String| Expr::Constant(Constant::Literal(text));
                (whole < 1 << 28 && (1..12).contains(&places))
                    .then(|| (literal(whole.to_string()), literal(format!("1e{places}"))))?
            }
            _ => return None,
        };
        Some(fraction).filter(|(a, b)| !a.is_inexact_constant(256) && !b.is_inexact_constant(256))
    }
}

type Bindings<'a> = [Option<&'a Expr>; 3];

/// Every way to extend `bound` so that `pattern` stands for `node`.
fn matches<'a>(pattern: &Expr, node: &'a Expr, bound: &Bindings<'a>) -> Vec<Bindings<'a>> {
    match (pattern, node) {
        (Expr::Argument(position), _) if bound[*position].is_none_or(|value| value == node) => {
            let mut bound = *bound;
            bound[*position] = Some(node);
            vec![bound]
        }
        (Expr::Constant(wanted), Expr::Constant(found))
            if wanted.rounded_to_odd(8_000) == found.rounded_to_odd(8_000) =>
        {
            vec![*bound]
        }
        (Expr::Call(wanted, patterns), Expr::Call(found, arguments)) if wanted == found => {
            let in_order = |arguments: &mut dyn Iterator<Item = &'a Expr>| {
                patterns.iter().zip(arguments).fold(vec![*bound], |ways, (pattern, argument)| {
                    ways.iter().flat_map(|bound| matches(pattern, argument, bound)).collect()
                })
            };
            let mut ways = in_order(&mut arguments.iter());
            if ["add", "mul"].contains(&found.name) {
                ways.extend(in_order(&mut arguments.iter().rev()));
            }
            ways
        }
        _ => Vec::new(),
    }
}
