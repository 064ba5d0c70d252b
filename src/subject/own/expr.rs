//! `--expr`: a C++ expression over the user's own headers.

use super::{BuildOrder, reproducer, source, watch};
use crate::device::{Device, Source};
use crate::error::Result;
use crate::findings::Label;
use crate::subject::Subject;
use crate::subject::expression::Expression;
use crate::tensor::Tensor;

struct OwnExpression {
    label: Label,
    device: Device,
    expression: Expression,
}

pub(super) fn build(request: &BuildOrder) -> Result<Box<dyn Subject>> {
    let definition = define(request)?;
    let program = source::compile(request.device, &Expression::source(&definition))?;
    let expression = Expression::load(request.device, &request.label.variant, definition, program)?;
    let label = Label {
        option: request.label.option.clone(),
        reproducer: Some(reproducer::of_expression(request)),
        ..expression.label().clone()
    };
    Ok(Box::new(OwnExpression { label, device: request.device.clone(), expression }))
}

pub(super) fn define(request: &BuildOrder) -> Result<Source> {
    let headers = request.headers()?;
    let names = request.computation.input_names();
    let parameters = names.iter().map(|name| format!("mathcheck_input {name}"));
    let parameters = parameters.collect::<Vec<_>>().join(", ");
    let prelude = request.empty_source(!headers.is_empty())?.include("own/hide_names.cuh");
    let prelude = source::include_all(prelude, &headers)
        .line(format_args!("MATHCHECK_INLINE auto mathcheck_expression({parameters}) {{ return ("))
        .line("#line 1 \"--expr\"")
        .line(format_args!("{}\n); }}", request.text))
        .line("#line 1 \"mathcheck\"")
        .include("own/show_names.cuh");
    let call = format!("mathcheck_expression({})", names.join(", "));
    Expression::define(request.computation, prelude, &call)
}

impl Subject for OwnExpression {
    fn label(&self) -> &Label {
        &self.label
    }

    fn run(&self, inputs: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        self.expression.run(inputs, outputs)
    }

    fn watched(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let result = work();
        watch::wait_for(&self.device)?;
        result
    }

    fn expression(&self) -> Option<&Expression> {
        Some(&self.expression)
    }
}
