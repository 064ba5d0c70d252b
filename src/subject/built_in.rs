//! The catalog's variants of an elementwise function, as subjects.

use super::Task;
use super::expression::Expression;
use crate::catalog::{Function, Variant};
use crate::device::{Device, Mode, Source};
use crate::error::Result;
use crate::tensor::{ARGUMENTS, Element};

impl Task {
    pub fn elementwise(function: &Function) -> Task {
        let inputs = vec![Element::Float(function.input); function.arity];
        Task { function: function.name.clone(), inputs, output: function.output, elementwise: true }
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
    let task = Task::elementwise(function);
    let prelude = Source { mode, ..Source::default() }.include("variants.cuh");
    if !variant.via_f32 {
        return Expression::define(&task, prelude, &variant.code);
    }
    let names = &ARGUMENTS[..function.arity];
    let parameters: Vec<_> = names.iter().map(|name| format!("float {name}")).collect();
    let widened =
        format!("INLINE float in_f32({}) {{ return {}; }}", parameters.join(", "), variant.code);
    Expression::define(&task, prelude.line(widened), &format!("in_f32({})", names.join(", ")))
}
