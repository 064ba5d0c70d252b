//! All that decides the inputs of one case.

use super::Data;
use crate::array::catalog::{Geometry, Operation};
use crate::findings::array::Case;
use crate::format::Format;
use crate::request::DEFAULT_SEED;
use crate::tensor::{Element, Form, Layout};

#[derive(Debug, Clone)]
pub struct Problem {
    pub operation: &'static Operation,
    pub format: Format,
    pub shape: Vec<u64>,
    pub axis: Option<usize>,
    pub layout: Layout,
    /// How many elements past an aligned address each input starts, beyond its layout's own.
    pub offset: u64,
    pub power: Option<f64>,
    /// `None` for inputs from files.
    pub data: Option<Data>,
    pub seed: u64,
    /// What cancelling data aims for, if not the format's default.
    pub condition: Option<f64>,
    /// Whether its shape is one of the edge shapes, which are scored and not timed.
    pub is_edge: bool,
}

impl Problem {
    /// Contiguous inputs with the default seed.
    pub fn new(operation: &'static Operation, format: Format, shape: &[u64], data: Data) -> Self {
        Problem {
            operation,
            format,
            shape: shape.to_vec(),
            axis: None,
            layout: Layout::Contiguous,
            offset: 0,
            power: None,
            data: Some(data),
            seed: DEFAULT_SEED,
            condition: None,
            is_edge: false,
        }
    }

    pub fn geometry(&self) -> Geometry {
        self.operation.geometry
    }

    pub fn case(&self) -> Case {
        Case {
            shape: self.shape.clone(),
            axis: self.axis,
            layout: self.layout,
            power: self.power,
            data: self.data.map_or("file".to_owned(), |data| data.to_string()),
        }
    }

    /// The shape of each input, with the axis that its terms run along (`None` for all).
    pub fn inputs(&self) -> Vec<(Vec<u64>, Option<usize>)> {
        self.geometry().inputs(&self.shape, self.axis)
    }

    pub fn output_shape(&self) -> Vec<u64> {
        self.geometry().output(&self.shape, self.axis)
    }

    pub fn output_form(&self) -> Form {
        (Element::Float(self.format), self.output_shape())
    }

    pub fn outputs(&self) -> u64 {
        self.output_shape().iter().product()
    }

    /// The elements of the first input.
    pub fn elements(&self) -> u64 {
        self.inputs()[0].0.iter().product()
    }

    /// The most terms behind one output.
    pub fn length(&self) -> u64 {
        let (shape, axis) = &self.inputs()[0];
        axis.map_or(self.elements(), |axis| shape[axis])
    }

    /// The terms of all its sums together, roughly.
    pub fn work(&self) -> u64 {
        self.shape.iter().copied().fold(1, u64::saturating_mul).max(self.elements())
    }

    /// The bytes of the inputs, an aliased one counting once.
    pub fn input_bytes(&self) -> u64 {
        let elements = self.geometry().elements(self.format);
        let distinct = if self.layout == Layout::Aliased { 1 } else { elements.len() };
        let inputs = self.inputs().into_iter().zip(elements).take(distinct);
        inputs.map(|((shape, _), item)| shape.iter().product::<u64>() * item.bytes() as u64).sum()
    }

    pub fn output_bytes(&self) -> u64 {
        self.outputs() * self.format.bytes() as u64
    }
}
