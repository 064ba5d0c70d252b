//! The catalog's variants of an elementwise function, as subjects.

use super::expression::Expression;
use crate::catalog::{Function, Variant};
use crate::device::{Device, Mode, Source};
use crate::error::Result;
use crate::tensor::{Computation, Element};

impl Function {
    pub fn computation(&self) -> Computation {
        let inputs = vec![Element::Float(self.input); self.arity];
        Computation { elementwise: true, ..Computation::new(&self.name, inputs, self.output) }
    }
}

pub(crate) fn compile(
    device: &Device,
    function: &Function,
    variant: &Variant,
    mode: Mode,
) -> Result<Expression> {
    Expression::compile(device, &variant.name, define(function, variant, mode)?)
}

/// The source that defines `variant`, for [`Expression::compile`].
pub fn define(function: &Function, variant: &Variant, mode: Mode) -> Result<Source> {
    let computation = function.computation();
    let prelude = Source { mode, ..Source::default() }.include("variants.cuh");
    if !variant.via_f32 {
        return Expression::define(&computation, prelude, &variant.code);
    }
    let names = computation.input_names();
    let parameters: Vec<_> = names.iter().map(|name| format!("float {name}")).collect();
    let widened =
        format!("INLINE float in_f32({}) {{ return {}; }}", parameters.join(", "), variant.code);
    Expression::define(
        &computation,
        prelude.line(widened),
        &format!("in_f32({})", names.join(", ")),
    )
}
