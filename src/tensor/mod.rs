//! A typed view of device memory.

mod computation;
pub mod guard;

pub use computation::{Computation, Parameter};

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::device::{Buffer, Device};
use crate::error::Result;
use crate::format::Format;

/// The type of a tensor's elements. Code that needs a float asks for [`Element::format`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Element {
    Float(Format),
    /// A signed 64-bit position, as `scatter_add` takes.
    Index,
}

impl Element {
    pub fn all() -> impl Iterator<Item = Element> {
        Format::ALL.map(Element::Float).into_iter().chain([Element::Index])
    }

    /// As options and `mathcheck.h` spell it.
    pub fn name(self) -> &'static str {
        match self {
            Element::Float(format) => format.name(),
            Element::Index => "i64",
        }
    }

    pub fn format(self) -> Option<Format> {
        if let Element::Float(format) = self { Some(format) } else { None }
    }

    pub fn bytes(self) -> usize {
        match self {
            Element::Float(format) => format.bytes(),
            Element::Index => 8,
        }
    }
}

/// The type and shape of a tensor.
pub type Form = (Element, Vec<u64>);

#[derive(Clone)]
pub struct Tensor {
    /// Starts at the first element and reaches past the last.
    pub buffer: Buffer,
    pub element: Element,
    /// Empty for a scalar.
    pub shape: Vec<u64>,
    /// In elements.
    pub strides: Vec<u64>,
}

impl Tensor {
    /// A dense row-major view of the start of `buffer`.
    pub fn dense(buffer: &Buffer, element: Element, shape: &[u64]) -> Tensor {
        let strides = (1..=shape.len()).map(|axis| shape[axis..].iter().product()).collect();
        let bytes = shape.iter().product::<u64>() as usize * element.bytes();
        Tensor { buffer: buffer.slice(0, bytes), element, shape: shape.into(), strides }
    }

    /// The first `count` values in `buffer`.
    pub fn vector(buffer: &Buffer, format: Format, count: u64) -> Tensor {
        Tensor::dense(buffer, Element::Float(format), &[count])
    }

    /// A new vector with unspecified contents.
    pub fn allocate(device: &Device, format: Format, count: u64) -> Result<Tensor> {
        Ok(Tensor::vector(&device.allocate(count as usize * format.bytes())?, format, count))
    }

    /// Some rows of a dense tensor, or some elements of a dense vector.
    pub(crate) fn rows(&self, rows: Range<u64>) -> Tensor {
        let skipped = (rows.start * self.strides[0]) as usize * self.element.bytes();
        let rest = self.buffer.slice(skipped, self.buffer.bytes() - skipped);
        Tensor::dense(&rest, self.element, &[&[rows.end - rows.start], &self.shape[1..]].concat())
    }

    pub fn count(&self) -> u64 {
        self.shape.iter().product()
    }
}

/// How the inputs lie in memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// Dense and row-major
    #[default]
    #[value(alias = "row-major")]
    #[serde(alias = "row-major")]
    Contiguous,
    /// Every other element
    Strided,
    /// One matrix is column-major
    #[value(alias = "column-major")]
    #[serde(alias = "column-major")]
    Transposed,
    /// One element past an aligned address
    Misaligned,
    /// Both inputs are the same memory
    Aliased,
}

impl fmt::Display for Layout {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The arguments of an elementwise function or a formula, and the default names of inputs.
pub const ARGUMENTS: [&str; 3] = ["x", "y", "z"];
