//! The terms behind each output, and how they are shared out; mirrors `kernels/array/lines.cuh`.

use bytemuck::{Pod, Zeroable};

use crate::array::catalog::Geometry;
use crate::device::{Device, Launch, Source};
use crate::error::{Result, usage};
use crate::format::Format;
use crate::tensor::{Element, Tensor};

#[repr(C)]
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct Walk {
    pub address: u64,
    pub row: u64,
    pub column: u64,
    pub step: u64,
    pub run: u64,
    pub jump: u64,
}

#[repr(C)]
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct Lines {
    pub x: Walk,
    pub y: Walk,
    pub outputs: u64,
    pub columns: u64,
    pub length: u64,
    pub flush: u64,
}

#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub(crate) struct Split {
    pub parts: u64,
    pub span: u64,
}

/// The launches of the built-in reductions. Changing them changes the order of a sum, as another
/// GPU may.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LaunchShape {
    /// The most blocks that share one sum.
    pub blocks: u32,
    /// Threads in a block on a GPU: a multiple of 32, up to 1024.
    pub threads: u32,
}

impl Default for LaunchShape {
    fn default() -> Self {
        LaunchShape { blocks: 4096, threads: Launch::THREADS }
    }
}

/// The one stride that steps through these axes in row-major order, if there is one.
fn merged_stride(shape: &[u64], strides: &[u64]) -> Option<u64> {
    let long = shape.iter().zip(strides).filter(|(length, _)| **length > 1);
    let long: Vec<_> = long.collect();
    let nested = long.windows(2).all(|pair| *pair[0].1 == pair[1].0 * pair[1].1);
    nested.then(|| long.last().map_or(1, |(_, stride)| **stride))
}

impl Walk {
    /// Terms along `axis`, or along all axes. Rows come before the axis, and columns after it.
    pub fn of(tensor: &Tensor, axis: Option<usize>) -> Result<Walk> {
        let Tensor { shape, strides, .. } = tensor;
        let walk = Walk { address: tensor.buffer.address(), ..Walk::default() };
        let merged = |from: usize, to: usize| {
            merged_stride(&shape[from..to], &strides[from..to])
                .ok_or_else(|| usage!("strides {strides:?} are not supported for {shape:?}"))
        };
        Ok(match (axis, merged(0, shape.len())) {
            (Some(axis), _) => Walk {
                row: merged(0, axis)?,
                step: merged(axis, axis + 1)?,
                column: merged(axis + 1, shape.len())?,
                ..walk
            },
            (None, Err(_)) if shape.len() == 2 => {
                Walk { step: strides[1], run: shape[1], jump: strides[0], ..walk }
            }
            (None, step) => Walk { step: step?, ..walk },
        })
    }
}

impl Lines {
    /// The lines of an operation. Those of an `Update` pair each row of H with y.
    pub fn of(
        geometry: Geometry,
        axis: Option<i32>,
        inputs: &[Tensor],
        output: &Tensor,
    ) -> Result<Lines> {
        let x = &inputs[0];
        let whole = |position: usize| Walk::of(&inputs[position], None);
        let rows_by = |y: Walk, columns: u64| {
            let (x, outputs, length) = (Walk::of(x, Some(1))?, x.shape[0] * columns, x.shape[1]);
            let (x, y) = (Walk { column: 0, ..x }, Walk { row: 0, ..y });
            Ok(Lines { x, y, outputs, columns, length, flush: 0 })
        };
        match geometry {
            Geometry::MatrixVector => rows_by(whole(1)?, 1),
            Geometry::Update => rows_by(whole(2)?, 1),
            Geometry::MatrixProduct => rows_by(Walk::of(&inputs[1], Some(0))?, inputs[1].shape[1]),
            Geometry::Distances => {
                let points = Walk::of(&inputs[1], Some(1))?;
                rows_by(Walk { column: points.row, ..points }, inputs[1].shape[0])
            }
            Geometry::Inner | Geometry::Bins => {
                Ok(Lines { y: whole(1)?, outputs: output.count(), ..Lines::along(x, None)? })
            }
            Geometry::Reduction
            | Geometry::FourReductions
            | Geometry::Prefixes
            | Geometry::WithinLines => {
                let axis = axis.or((geometry == Geometry::WithinLines).then_some(-1));
                Lines::along(x, axis.map(|axis| axis.rem_euclid(x.shape.len() as i32) as usize))
            }
        }
    }

    /// The lines of one tensor, which stands for both x and y.
    pub fn along(tensor: &Tensor, axis: Option<usize>) -> Result<Lines> {
        let x = Walk::of(tensor, axis)?;
        let length = axis.map_or(tensor.count(), |axis| tensor.shape[axis]);
        let columns = axis.map_or(1, |axis| tensor.shape[axis + 1..].iter().product());
        Ok(Lines { x, y: x, outputs: tensor.count() / length, columns, length, flush: 0 })
    }

    /// The one line of x and y, two tensors of `length` terms.
    pub fn single(x: Walk, y: Walk, length: u64) -> Lines {
        Lines { x, y, outputs: 1, columns: 1, length, flush: 0 }
    }
}

impl Split {
    /// At most `most` parts, each a whole number of tiles.
    pub fn new(length: u64, tile: u64, most: u64) -> Split {
        let span = length.div_ceil(tile).div_ceil(most.max(1)) * tile;
        Split { parts: length.div_ceil(span), span }
    }

    /// What `for_terms` reads at a time; on the CPU, enough of those to be worth a task.
    pub fn tile(device: &Device, format: Format, threads: u32) -> u64 {
        if device.is_gpu() { u64::from(threads) * 64 / format.bytes() as u64 } else { 256 }
    }
}

/// A launch for `FOR_BLOCKS` over `jobs`.
pub(crate) fn over_blocks(device: &Device, jobs: u64, threads: u32) -> Launch {
    let most = if device.is_gpu() { 1 << 20 } else { 8 * device.info().processors };
    Launch::new(jobs.clamp(1, most.into()) as u32, threads)
}

/// A launch for `FOR_THREADS` over `count`.
pub(crate) fn over_threads(device: &Device, count: u64) -> Launch {
    let blocks = if device.is_gpu() { count.div_ceil(Launch::THREADS.into()) } else { count };
    over_blocks(device, blocks.min(32 * u64::from(device.info().processors)), Launch::THREADS)
}

/// What `lines.cuh` needs defined.
pub(crate) fn prelude(inputs: &[Element], format: Format, accumulator: Format) -> Source {
    let source = Source::default()
        .define("FORMAT", format)
        .define("ACCUMULATOR", accumulator)
        .define(&format!("USES_{format}"), 1)
        .define(&format!("USES_{accumulator}"), 1)
        .define("OPERANDS", inputs.len().min(2));
    if inputs.contains(&Element::Index) { source.define("Y_IS_INDEX", 1) } else { source }
}
