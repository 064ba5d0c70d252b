//! Prints an expression as the device's `reference` function.

use std::collections::BTreeMap;

use rug::Float;
use rug::float::Round;

use super::{Expr, Primitive, Screen, Shape};
use crate::format::Value;
use crate::subject::ARGUMENTS;

/// Past this many calls, a copy of each one's code would take minutes to build.
const MOST_INLINED: usize = 14;

struct Printer {
    definitions: BTreeMap<&'static str, String>,
    marks: usize,
    inlines: bool,
    cancels: bool,
    is_compound: bool,
}

impl Printer {
    fn ball(&mut self, expr: &Expr) -> Option<String> {
        let (primitive, arguments) = match expr {
            Expr::Argument(position) => return Some(format!("exact({})", ARGUMENTS[*position])),
            Expr::Call(primitive, arguments) if expr.arity() > 0 => (primitive, arguments),
            _ => return expr.constant_ball(),
        };
        let inner = |argument: &Expr| {
            let ball = self.ball(argument)?;
            if !matches!(argument, Expr::Call(..)) || argument.arity() == 0 {
                return Some(ball);
            }
            Some(self.marked("marked", &ball))
        };
        let mut balls: Vec<_> = arguments.iter().map(inner).collect::<Option<_>>()?;
        // A lone function's swings show in its own value.
        if self.is_compound && primitive.shape == Shape::Smooth {
            balls[0] = self.marked("marked_as_phase", &balls[0]);
        }
        Some(format!("{}({})", self.function(primitive)?, balls.join(", ")))
    }

    fn marked(&mut self, marker: &str, ball: &str) -> String {
        self.marks += 1;
        format!("{marker}({ball}, marks[{}])", self.marks - 1)
    }

    /// Defines the function on balls for `primitive`, and gives its name.
    fn function(&mut self, primitive: &Primitive) -> Option<String> {
        let (mut name, mut definition) = match primitive.screen {
            Screen::None => return None,
            Screen::Arithmetic(function) => (function.to_owned(), String::new()),
            Screen::Point(point) => {
                (format!("ball_{}", primitive.name), primitive.define_ball(point, self.cancels))
            }
        };
        if !self.inlines {
            let arguments = &ARGUMENTS[..primitive.arity];
            let (parameters, arguments) = (arguments.join(", const Ball "), arguments.join(", "));
            let call = format!("{name}({arguments})");
            name = format!("apart_{}", primitive.name);
            definition +=
                &format!("OUTLINE Ball {name}(const Ball {parameters}) {{ return {call}; }}\n");
        }
        self.definitions.insert(primitive.name, definition);
        Some(name)
    }
}

impl Expr {
    /// C++ that defines `reference` and `MARKS` for `kernels/screen/verdict.cuh`, or `None` if
    /// some part of the expression has no screen.
    pub fn screen(&self) -> Option<String> {
        let calls = self
            .nodes()
            .into_iter()
            .filter(|node| matches!(node, Expr::Call(..)) && node.arity() > 0);
        let inlines = calls.count() <= MOST_INLINED;
        let cancels = self.nodes().into_iter().any(Expr::cancels_near_zero);
        let (definitions, is_compound) = (BTreeMap::new(), self.is_compound());
        let mut printer = Printer { definitions, marks: 0, inlines, cancels, is_compound };
        let body = printer.ball(self)?;
        let definitions: String = printer.definitions.into_values().collect();
        Some(format!(
            "{definitions}constexpr int MARKS = {};
INLINE Ball reference(double x, double y, double z, u32* marks) {{ return {body}; }}",
            printer.marks.max(1)
        ))
    }

    fn constant_ball(&self) -> Option<String> {
        let enclosure = self.enclose(&[], 256)?;
        let hi = enclosure.low.to_f64();
        let ordinary = (1e-200..1e200).contains(&hi.abs())
            || (enclosure.low.is_zero() && enclosure.is_exact());
        let lo = Float::with_val(256, &enclosure.low - hi).to_f64();
        let distance =
            |end: &Float| (Float::with_val(512, end - hi) - lo).abs().to_f64_round(Round::Up);
        let err = distance(&enclosure.low).max(distance(&enclosure.high));
        (ordinary && err.is_finite()).then(|| {
            format!("Ball{{{}, {}, {}, NEAR}}", Value(hi), Value(lo), Value(err))
                .replace("0x0p+0", "0.0")
        })
    }
}

impl Primitive {
    fn define_ball(&self, point: &str, cancels: bool) -> String {
        let Primitive { name, arity, shape, .. } = self;
        let listed = |terms: &[f64]| {
            terms.iter().map(|&term| Value(term).to_string()).collect::<Vec<_>>().join(", ")
        };
        let mut series = self.near_zero.map_or(String::new(), |terms| {
            format!("if (is_near_zero(a)) return series(a, {});", listed(&terms))
        });
        if let Some(terms) = cancels.then(|| self.long_series()).flatten() {
            let terms = listed(&terms);
            series = format!("if (is_small(a)) return long_series(a, {{{terms}}}); {series}");
        }
        let sloped = self.slope.map_or(String::new(), |slope| {
            format!(
                "if (is_narrow(a)) {{
        const double x = a.hi, r = radius(a);
        const Ball v = point_{name}(x, 0);
        if (v.hi == v.hi) return sloped(v, a, {slope});
    }}"
            )
        });
        format!(
            "INLINE Ball point_{name}(double x, double y) {{ return {point}; }}
INLINE Ball ball_{name}(const Ball& a, const Ball& b = exact(0)) {{
    {series}
    if (is_exact(a) && is_exact(b)) return point_{name}(a.hi, b.hi);
    {sloped}
    return corners<{arity}, (Shape){}, point_{name}>(a, b);
}}
",
            *shape as u32
        )
    }
}
