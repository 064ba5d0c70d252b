//! Prints an expression as the device's `reference` function.

use std::collections::BTreeMap;

use rug::Float;
use rug::float::Round;

use super::enclosure::Enclosure;
use super::formula::Gaps;
use super::{Expr, Formula, Limits, Primitive, Screen, Shape};
use crate::format::Value;
use crate::tensor::ARGUMENTS;

/// Past this many calls, a copy of each one's code would take minutes to build.
const MOST_INLINED: usize = 14;

struct Printer {
    definitions: BTreeMap<(u8, String), String>,
    marks: usize,
    inlines: bool,
    cancels: bool,
    is_compound: bool,
    /// Whether an indeterminate form must be left to the host.
    seeks_limits: bool,
}

impl Printer {
    fn ball(&mut self, expr: &Expr) -> Option<String> {
        let (primitive, arguments) = match expr {
            Expr::Argument(position) => return Some(format!("exact({})", ARGUMENTS[*position])),
            Expr::Call(primitive, arguments) if expr.arity() > 0 => (primitive, arguments),
            _ => return expr.enclose_constant(256)?.as_ball(),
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
        if let Some(pieces) = expr.inverse_of_divisor() {
            let (nearest, [a, divisor]) = (primitive.name == "remainder", [&balls[0], &balls[1]]);
            return Some(format!("reduced<{nearest}>({a}, ball_abs({divisor}), {{{pieces}}})"));
        }
        let name = self.function(primitive)?;
        if !self.seeks_limits || ["neg", "fabs"].contains(&primitive.name) {
            return Some(format!("{name}({})", balls.join(", ")));
        }
        if primitive.name == "div" && matches!(arguments[1], Expr::Call(..)) {
            balls[1] = format!("unless_zero(at_infinity, {})", balls[1]);
        }
        let applies = match Gaps::of(primitive, arguments) {
            Gaps::AtInfinity => "at_infinity",
            Gaps::AtZeroOrInfinity => "at_infinity || at_zero",
            Gaps::Anywhere => "true",
        };
        Some(format!("{}({applies}, {})", self.limited(primitive, &name), balls.join(", ")))
    }

    /// Defines a function that calls `name`, and does not know an indeterminate form.
    fn limited(&mut self, primitive: &Primitive, name: &str) -> String {
        let arguments = &ARGUMENTS[..primitive.arity];
        let (parameters, arguments) = (arguments.join(", const Ball "), arguments.join(", "));
        let form = if primitive.shape == Shape::Power { "_power" } else { "" };
        let (linkage, limited) = (self.linkage(), format!("limited_{}", primitive.name));
        let definition = format!(
            "{linkage} Ball {limited}(bool applies, const Ball {parameters}) {{
    const Ball value = {name}({arguments});
    return applies ? unless_indeterminate{form}(value, {arguments}) : value;
}}
"
        );
        self.definitions.insert((1, limited.clone()), definition);
        limited
    }

    fn linkage(&self) -> &'static str {
        if self.inlines { "INLINE" } else { "OUTLINE" }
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
        if !self.inlines && !self.seeks_limits {
            let arguments = &ARGUMENTS[..primitive.arity];
            let (parameters, arguments) = (arguments.join(", const Ball "), arguments.join(", "));
            let call = format!("{name}({arguments})");
            name = format!("apart_{}", primitive.name);
            definition +=
                &format!("OUTLINE Ball {name}(const Ball {parameters}) {{ return {call}; }}\n");
        }
        self.definitions.insert((0, name.clone()), definition);
        Some(name)
    }
}

impl Formula {
    /// C++ that defines `reference` and `MARKS` for `kernels/screen/verdict.cuh`, or `None` if
    /// some part of the expression has no screen.
    pub fn screen(&self) -> Option<String> {
        self.screen.get_or_init(|| self.print_screen()).clone()
    }

    fn print_screen(&self) -> Option<String> {
        let calls = self
            .nodes()
            .into_iter()
            .filter(|node| matches!(node, Expr::Call(..)) && node.arity() > 0);
        let inlines = calls.count() <= MOST_INLINED;
        let cancels = self.nodes().into_iter().any(Expr::cancels_near_zero);
        let (definitions, is_compound) = (BTreeMap::new(), self.is_compound());
        let seeks_limits = matches!(self.limits, Limits::Anywhere { .. });
        let mut printer =
            Printer { definitions, marks: 0, inlines, cancels, is_compound, seeks_limits };
        let body = printer.ball(self)?;
        let definitions: String = printer.definitions.into_values().collect();
        let marks = printer.marks.max(1);
        let function = |name: &str, body: String| {
            format!("INLINE Ball {name}(double x, double y, double z, u32* marks) {{ {body} }}\n")
        };
        let (header, reference) = match self.limits {
            Limits::Never => ("", function("reference", format!("return {body};"))),
            Limits::AtInfinity => {
                let value = "t.hi != t.hi && x == x ? unknown() : t";
                ("", function("reference", format!("const Ball t = {body}; return {value};")))
            }
            Limits::Anywhere { .. } => {
                let any_is = |size: &str| {
                    let is = |name| format!("fabs({name}) == {size}");
                    Vec::from_iter(ARGUMENTS[..self.arity()].iter().map(is)).join(" || ")
                };
                let body = format!(
                    "\n{}{}    [[maybe_unused]] const bool at_zero = {}, at_infinity = {};\n    return {body};",
                    self.values_at_origin(),
                    self.series_at_ends(),
                    any_is("0"),
                    any_is("INFINITE")
                );
                let (arity, nudged) = (self.arity(), self.nudged_arguments());
                let call = format!("return nudged<{arity}, {nudged}, formula>(x, y, z, marks);");
                (
                    "#include \"screen/formulas.cuh\"\n",
                    function("formula", body) + &function("reference", call),
                )
            }
        };
        Some(format!("{header}{definitions}constexpr int MARKS = {marks};\n{reference}"))
    }
}

impl Expr {
    /// For a remainder by a constant that f64 does not hold, doubles that add up to its inverse.
    fn inverse_of_divisor(&self) -> Option<String> {
        let Expr::Call(operation, parts) = self else { return None };
        let is_remainder = ["fmod", "remainder"].contains(&operation.name);
        let divisor = is_remainder.then(|| parts[1].enclose_constant(512))??;
        let is_modest = (1e-100..1e100).contains(&divisor.low.to_f64().abs());
        let is_double = divisor.is_exact() && divisor.low == divisor.low.to_f64();
        (is_modest && !is_double && divisor.agrees_to(400)).then(|| {
            let mut rest = Float::with_val(512, divisor.low.recip_ref()).abs();
            let piece = |_| {
                let piece = rest.to_f64();
                rest -= piece;
                Value(piece).to_string()
            };
            Vec::from_iter((0..6).map(piece)).join(", ")
        })
    }
}

impl Enclosure {
    pub(super) fn as_ball(&self) -> Option<String> {
        let hi = self.low.to_f64();
        let ordinary =
            (1e-200..1e200).contains(&hi.abs()) || (self.low.is_zero() && self.is_exact());
        let lo = Float::with_val(256, &self.low - hi).to_f64();
        let distance =
            |end: &Float| (Float::with_val(512, end - hi) - lo).abs().to_f64_round(Round::Up);
        let err = distance(&self.low).max(distance(&self.high));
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
