//! Array operations.

mod geometry;
mod operations;

pub use geometry::{BINS, Geometry};
pub use operations::OPERATIONS;

use super::inputs::{Data, Terms};
use super::truth::Kind;
use super::variants::Variant;
use crate::catalog::Listing;
use crate::format::Format;
use crate::lists::distinct;
use crate::tensor::Computation;

pub const FORMATS: [Format; 4] = [Format::F64, Format::F32, Format::F16, Format::Bf16];

type Shapes = &'static [&'static [u64]];

#[derive(Debug)]
pub struct Operation {
    /// Its name, and then its aliases.
    pub names: &'static [&'static str],
    pub about: &'static str,
    pub truth: Kind,
    pub geometry: Geometry,
    pub terms: Terms,
    /// The default shapes on a GPU and on the CPU, and those that `--large` adds.
    pub shapes: [Shapes; 3],
    /// The kinds of data that test nothing here.
    pub without: &'static [Data],
    pub variants: &'static [Variant],
    /// The variants under `--axis`; none if the operation does not take it.
    pub variants_along_axis: &'static [Variant],
}

pub fn find(name: &str) -> Option<&'static Operation> {
    OPERATIONS.iter().find(|operation| operation.names.contains(&name))
}

/// Every operation's name and aliases.
pub fn names() -> Vec<&'static str> {
    OPERATIONS.iter().flat_map(|operation| operation.names).copied().collect()
}

/// The array operations that exist in `format`.
pub fn listings(format: Format) -> Vec<Listing> {
    let listing = |operation: &Operation| {
        let all = [false, true].into_iter().flat_map(|axis| operation.variants_in(format, axis));
        let variants = distinct(all.map(|variant| variant.name.to_owned()));
        Listing { name: operation.name(), family: "array", about: operation.about.into(), variants }
    };
    OPERATIONS.iter().filter(|_| FORMATS.contains(&format)).map(listing).collect()
}

impl Operation {
    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    pub fn variants_in(&self, format: Format, along_axis: bool) -> Vec<&'static Variant> {
        let variants = if along_axis { self.variants_along_axis } else { self.variants };
        variants.iter().filter(|variant| variant.formats.contains(&format)).collect()
    }

    pub fn data(&self) -> Vec<Data> {
        Data::all().filter(|data| !self.without.contains(data)).collect()
    }

    /// Whether its one result, with no `--axis`, is a sum of its terms.
    pub fn is_one_sum(&self) -> bool {
        self.geometry.reduces_all() && matches!(self.terms, Terms::Values | Terms::Products)
    }

    pub fn computation(&self, format: Format) -> Computation {
        Computation::new(self.name(), self.geometry.elements(format), format)
    }
}
