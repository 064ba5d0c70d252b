//! The tensors that an operation's shape stands for.

use crate::format::Format;
use crate::tensor::{Element, Layout};

/// The bins of `scatter_add`, unless a shape gives another number.
pub const BINS: u64 = 16;

/// Which inputs lie behind each output, whatever is computed from them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Geometry {
    /// One result for all of x, or for each line along `--axis`.
    Reduction,
    /// Four such results, each in a plane of its own.
    FourReductions,
    /// One result for all of x and y.
    Inner,
    /// A result for each element of a vector, from those up to it.
    Prefixes,
    /// A result for each element, from its whole line: by default, along the last axis.
    WithinLines,
    MatrixVector,
    MatrixProduct,
    /// A result for each row of x with each row of y, under the power `--p`.
    Distances,
    /// A square matrix from another, which is symmetric, and two vectors.
    Update,
    /// A result for each bin, from the elements whose index in y names it.
    Bins,
}

use Geometry::*;

impl Geometry {
    pub fn elements(self, format: Format) -> Vec<Element> {
        let float = Element::Float(format);
        match self {
            Reduction | FourReductions | Prefixes | WithinLines => vec![float],
            Inner | MatrixVector | MatrixProduct | Distances => vec![float; 2],
            Update => vec![float; 3],
            Bins => vec![float, Element::Index],
        }
    }

    /// How `--shape` is written, if the number of its axes is fixed.
    pub fn shape_form(self) -> Option<&'static str> {
        match self {
            Reduction | FourReductions | Inner | WithinLines => None,
            Prefixes | Update => Some("N"),
            MatrixVector => Some("MxN"),
            Bins => Some("NxBINS"),
            MatrixProduct | Distances => Some("MxNxK"),
        }
    }

    /// The shape that `--n` stands for.
    pub fn shape_of_length(self, n: u64) -> Vec<u64> {
        match self {
            MatrixVector => vec![n; 2],
            MatrixProduct | Distances => vec![n; 3],
            Bins => vec![n, BINS],
            _ => vec![n],
        }
    }

    /// The shape behind an x of this shape and a y of this size; `None` if x should be a matrix.
    pub fn shape_of_inputs(self, x: &[u64], y_size: u64, bins: u64) -> Option<Vec<u64>> {
        Some(match (self, x) {
            (MatrixVector, &[m, n]) => vec![m, n],
            (MatrixProduct | Distances, &[m, k]) => vec![m, (y_size / k).max(1), k],
            (Update, &[n, _]) => vec![n],
            (MatrixVector | MatrixProduct | Distances | Update, _) => return None,
            (Bins, _) => vec![x.iter().product(), bins],
            (Prefixes, _) | (_, []) => vec![x.iter().product()],
            _ => x.to_vec(),
        })
    }

    /// The shape of each input, with the axis that its terms run along (`None` for all).
    pub fn inputs(self, shape: &[u64], axis: Option<usize>) -> Vec<(Vec<u64>, Option<usize>)> {
        let along = |shape: &[u64], axis| (shape.to_vec(), Some(axis));
        match (self, shape) {
            (MatrixVector, &[m, n]) => vec![along(&[m, n], 1), along(&[n], 0)],
            (MatrixProduct, &[m, n, k]) => vec![along(&[m, k], 1), along(&[k, n], 0)],
            (Distances, &[m, n, k]) => vec![along(&[m, k], 1), along(&[n, k], 1)],
            (Update, &[n]) => vec![along(&[n, n], 1), along(&[n], 0), along(&[n], 0)],
            (Bins, &[n, _]) => vec![along(&[n], 0); 2],
            (Inner, _) => vec![(shape.to_vec(), None); 2],
            (WithinLines, _) => vec![along(shape, axis.unwrap_or(shape.len() - 1))],
            _ => vec![(shape.to_vec(), axis)],
        }
    }

    pub fn output(self, shape: &[u64], axis: Option<usize>) -> Vec<u64> {
        let reduced = axis.map_or(Vec::new(), |axis| [&shape[..axis], &shape[axis + 1..]].concat());
        match self {
            Reduction | Inner => reduced,
            FourReductions => [vec![4], reduced].concat(),
            Prefixes | WithinLines => shape.to_vec(),
            MatrixVector => vec![shape[0]],
            MatrixProduct | Distances => shape[..2].to_vec(),
            Update => vec![shape[0]; 2],
            Bins => vec![shape[1]],
        }
    }

    /// Whether, with no `--axis`, the shape of the inputs makes no difference to the result.
    pub fn reduces_all(self) -> bool {
        matches!(self, Reduction | FourReductions | Inner)
    }

    /// Whether each row of the result comes from its own row of x, and from no other.
    pub fn keeps_rows(self, axis: Option<usize>, is_matrix: bool) -> bool {
        match self {
            MatrixVector | MatrixProduct | Distances => true,
            WithinLines => is_matrix && axis != Some(0),
            Reduction => axis.is_some_and(|axis| axis > 0),
            FourReductions | Inner | Prefixes | Update | Bins => false,
        }
    }

    /// Whether a good kernel runs at the speed of memory.
    pub fn streams(self) -> bool {
        !matches!(self, MatrixProduct | Distances | Bins)
    }

    pub fn takes_power(self) -> bool {
        self == Distances
    }

    pub fn default_layouts(self) -> &'static [Layout] {
        match self {
            MatrixVector => &[Layout::Contiguous, Layout::Transposed],
            _ => &[Layout::Contiguous],
        }
    }

    /// The input that `--layout transposed` stores column by column.
    pub fn transposed_input(self) -> usize {
        usize::from(matches!(self, Inner | MatrixProduct | Distances))
    }

    /// An audit's default shapes on a GPU and on the CPU, where those for vectors will not do.
    pub fn audit_shapes(self, has_axis: bool) -> Option<[&'static str; 2]> {
        Some(match self {
            WithinLines => ["5x3490 3x50021 1024x1024", "5x3490"],
            _ if has_axis => ["7x3490x5 16x1021x256", "7x3490x5"],
            MatrixVector => ["127x3490 16x65536 2048x2048", "31x3490"],
            MatrixProduct => ["61x127x3490 64x64x16384 512x512x512", "7x13x3490 48x48x48"],
            Distances => ["7x13x3490 64x128x512", "3x5x1021"],
            Update => ["127 1024", "127"],
            Bins => ["3490x16 1048576x16", "3490x16 50021x16"],
            Reduction | FourReductions | Inner | Prefixes => return None,
        })
    }
}
