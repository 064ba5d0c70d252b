//! An elementwise function in one format, from a catalog name or a formula.

use std::sync::Arc;

use super::entry::{HALVES, Meaning, Place, Regions, Variant, WIDE};
use super::{
    ENTRIES, Names, NamesBeside, Whole, bounds, elementwise, entry_named, nearest, word_named,
};
use crate::device::Mode;
use crate::error::{Result, usage};
use crate::findings::Bound;
use crate::format::{Format, Overflow, Rounding};
use crate::request::Vendor;
use crate::truth::{self, Expr, Formula, Limits, Truth};

#[derive(Debug, Clone)]
pub struct Function {
    /// The catalog's name for it, or the formula.
    pub name: String,
    pub truth: Arc<Formula>,
    pub meaning: Meaning,
    pub arity: usize,
    pub input: Format,
    pub output: Format,
    pub rounding: Rounding,
    pub overflow: Overflow,
    pub regions: Regions,
    pub variants: Vec<Variant>,
    opencl: Option<f64>,
}

impl Function {
    pub fn resolve(text: &str, format: Format) -> Result<Function> {
        Function::resolve_beside(text, format, &[])
    }

    /// The same, with errors that know the names of the array `operations`.
    pub fn resolve_beside(
        text: &str,
        format: Format,
        operations: &[&'static str],
    ) -> Result<Function> {
        let text = text.trim();
        let Some(entry) = entry_named(text) else {
            return Function::of_formula(text, format, operations);
        };
        let variants: Vec<_> = entry.variants_in(format).cloned().collect();
        if variants.is_empty() {
            let has = |format: &Format| entry.variants_in(*format).next().is_some();
            let formats: Vec<_> = Format::ALL.into_iter().filter(has).map(Format::name).collect();
            return Err(usage!(
                "{text} takes no {format} arguments; its --dtype is one of {}",
                formats.join(", ")
            ));
        }
        let limits =
            if entry.meaning == Meaning::Real { Limits::AtInfinity } else { Limits::Never };
        Ok(Function {
            output: entry.output.unwrap_or(format),
            meaning: entry.meaning,
            rounding: entry.rounding,
            overflow: entry.overflow,
            regions: entry.regions,
            opencl: entry.opencl.iter().find(|bound| bound.0 == format).map(|bound| bound.1),
            ..Function::plain(entry.name, &entry.expr(), limits, format, variants)
        })
    }

    fn plain(
        name: &str,
        expr: &Expr,
        limits: Limits,
        format: Format,
        variants: Vec<Variant>,
    ) -> Function {
        Function {
            name: name.into(),
            truth: Arc::new(Formula::new(expr, limits, &Names)),
            meaning: Meaning::Real,
            arity: expr.arity(),
            input: format,
            output: format,
            rounding: Rounding::Nearest,
            overflow: Overflow::NonFinite,
            regions: Regions::Plain,
            variants,
            opencl: None,
        }
    }

    fn of_formula(text: &str, format: Format, operations: &[&'static str]) -> Result<Function> {
        let is_word = text.len() < 40
            && !text.starts_with(|c: char| c.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let known = ENTRIES.iter().map(|entry| entry.name).chain(operations.iter().copied());
        let expr = truth::parse(text, &NamesBeside(operations)).map_err(|error| match nearest(text, known) {
            _ if !is_word => error,
            _ if operations.contains(&text) => usage!("{text} is an array operation, and only an elementwise function will do here"),
            _ if super::group(text, format).is_some() => usage!("{text} is a group of functions, and only one function will do here"),
            _ if super::group(text, Format::F32).is_some() => usage!("no function of {text} takes {format} arguments"),
            Some(known) => usage!("there is no function {text:?}; did you mean {known}?"),
            None => usage!("there is no function {text:?}; `mathcheck list` shows them all, and a formula in x, y and z will also do"),
        })?;
        if expr.arity() == 0 {
            return Err(usage!("the formula {text} has no argument: write it in x, y and z"));
        }
        if !WIDE.contains(&format) && !HALVES.contains(&format) {
            return Err(usage!(
                "{format} has only casts; `mathcheck list --dtype {format}` shows them"
            ));
        }
        let called = expr.nodes().into_iter().filter_map(|node| match node {
            Expr::Call(primitive, _) => word_named(primitive.name),
            _ => None,
        });
        let called: Vec<_> = called.collect();
        let gpu_only = called.iter().any(|entry| entry.variants[0].place == Place::Gpu);
        let place = if gpu_only { Place::Gpu } else { Place::Anywhere };
        let as_written =
            Variant::new("as-written", format, place, &expr.as_written(format == Format::F64));
        let periodic = called.iter().any(|entry| entry.regions == Regions::Periodic);
        let regions = match expr.arity() {
            1 if periodic => Regions::Periodic,
            1 => Regions::Plain,
            2 => Regions::Ratio,
            _ => Regions::Fused,
        };
        let whole = Whole::of_formula(&expr)?;
        let regions = whole.map_or(regions, Regions::Whole);
        let limits = Limits::Anywhere { whole: whole.map(|whole| whole.position) };
        Ok(Function { regions, ..Function::plain(text, &expr, limits, format, vec![as_written]) })
    }

    /// Whether the catalog's function `name` is this one, a part of it, or `pow` to its `powr`.
    pub fn involves(&self, name: &str) -> bool {
        let calls =
            |node: &&Expr| matches!(node, Expr::Call(primitive, _) if primitive.name == name);
        self.name == name
            || self.truth.nodes().iter().any(calls)
            || (name == "pow" && self.regions == Regions::Power)
    }

    /// Whether it is a Bessel function of any order, whose high orders take MPFR milliseconds and
    /// a kernel a hundred times as long as its memory.
    pub fn takes_an_order(&self) -> bool {
        self.whole().is_some_and(|whole| whole.is_order)
    }

    /// Its argument that is an integer.
    pub fn whole(&self) -> Option<Whole> {
        if let Regions::Whole(whole) = self.regions { Some(whole) } else { None }
    }

    /// The function's reference in C++, if f64 is wide enough to screen its results.
    pub fn screen(&self) -> Option<String> {
        let is_cast = self.input != self.output;
        self.truth.screen().filter(|_| is_cast || self.output != Format::F64)
    }

    pub fn evaluate(&self, input: &[f64]) -> Option<Truth> {
        self.truth.evaluate(input, self.output)
    }

    /// Each way to take some of `input`'s subnormals as zeros of either sign, in the order of
    /// `kernels/screen/verdict.cuh`. The first keeps their signs and flushes them all.
    pub fn flushings(&self, input: &[f64]) -> Vec<Vec<f64>> {
        if !input.iter().any(|&value| self.input.is_subnormal(value)) {
            return Vec::new();
        }
        let mut ways = input.iter().fold(vec![Vec::new()], |ways, &value| {
            let zero = self.input.flush(value);
            let choices = if zero == value || value.is_nan() {
                vec![value]
            } else {
                vec![zero, -zero, value]
            };
            let extend = |choice| ways.iter().map(move |way| [&way[..], &[choice]].concat());
            choices.into_iter().flat_map(extend).collect()
        });
        // The last is the input itself.
        ways.pop();
        ways
    }

    /// The bound that `vendor` documents for `variant`, or for the function as such.
    pub fn bound(&self, vendor: Vendor, variant: Option<&Variant>, mode: Mode) -> Option<Bound> {
        match vendor {
            Vendor::Opencl => {
                let usual = self.opencl.map(bounds::opencl)?;
                let is_relaxed = mode == Mode::FastMath && self.input == Format::F32;
                let relaxed = elementwise::relaxed(&self.name).filter(|_| is_relaxed);
                Some(relaxed.map_or(usual, |promises| bounds::opencl_relaxed(&promises)))
            }
            Vendor::Cuda => variant.unwrap_or(&self.variants[0]).cuda_bound(mode).cloned(),
        }
    }
}
