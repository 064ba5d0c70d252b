//! What a subject is built to compute. Shapes belong to each call's tensors.

use serde::{Deserialize, Serialize};

use super::{ARGUMENTS, Element};
use crate::error::{Result, usage};
use crate::format::Format;

/// One input or output.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub element: Element,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Computation {
    /// The catalog name or formula.
    pub function: String,
    pub inputs: Vec<Parameter>,
    pub outputs: Vec<Parameter>,
    /// Whether all tensors have one length, and output `i` depends on inputs `i` alone.
    pub elementwise: bool,
}

impl Parameter {
    /// Inputs with the default names: `x`, `y`, `z`, `x4`, `x5` and so on.
    pub fn inputs(elements: impl IntoIterator<Item = Element>) -> Vec<Parameter> {
        let name = |at: usize| ARGUMENTS.get(at).map_or(format!("x{}", at + 1), |&it| it.into());
        Self::named(elements, name)
    }

    /// Outputs are `out`, `out2`, `out3` and so on.
    pub fn outputs(elements: impl IntoIterator<Item = Element>) -> Vec<Parameter> {
        Self::named(elements, |at| if at == 0 { "out".into() } else { format!("out{}", at + 1) })
    }

    fn named(
        elements: impl IntoIterator<Item = Element>,
        name: impl Fn(usize) -> String,
    ) -> Vec<Parameter> {
        let parameter = |(at, element)| Parameter { name: name(at), element };
        elements.into_iter().enumerate().map(parameter).collect()
    }
}

impl Computation {
    /// A computation of whole arrays, with the default names and one output.
    pub fn new(function: &str, inputs: Vec<Element>, output: Format) -> Computation {
        Computation {
            function: function.to_owned(),
            inputs: Parameter::inputs(inputs),
            outputs: Parameter::outputs([Element::Float(output)]),
            elementwise: false,
        }
    }

    pub fn input_names(&self) -> Vec<&str> {
        self.inputs.iter().map(|input| input.name.as_str()).collect()
    }

    /// The inputs, and then the outputs.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// The formats of the arguments and of the result of an expression that computes it.
    pub(crate) fn scalar_formats(&self) -> Result<(Format, Format)> {
        if !self.elementwise {
            return Err(usage!(
                "{} is not elementwise, so no expression computes it",
                self.function
            ));
        }
        let first = self.inputs[0].element;
        let fits = self.inputs.len() <= ARGUMENTS.len()
            && self.inputs.iter().all(|input| input.element == first);
        first.format().zip(self.outputs[0].element.format()).filter(|_| fits).ok_or_else(|| {
            usage!("an expression takes up to three floats of one format; use --py or --lib")
        })
    }
}
