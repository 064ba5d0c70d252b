//! A numbered sequence of inputs, and the kernels that write any part of one to a device.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::bands::Band;
use crate::catalog::Function;
use crate::device::{Buffer, Device, Kernel, Launch, Source};
use crate::error::Result;
use crate::format::{Column, Format};
use crate::request::Shard;
use crate::tensor::Tensor;

#[derive(Debug, Clone)]
pub enum Stream {
    /// A column for each argument.
    Listed(Vec<Column>),
    /// Every combination of a run of bit patterns, given as the first and how many, for each argument.
    Grid(Vec<(u64, u64)>),
    /// The same, where the patterns of one argument count its integers.
    WholeGrid(Vec<(u64, u64)>, usize),
    Drawn {
        bands: Vec<Band>,
        count: u64,
        seed: u64,
    },
}

/// Some of a stream's inputs.
#[derive(Debug, Clone)]
pub enum Indices {
    Run(Range<u64>),
    Picked(Vec<u64>),
}

impl Stream {
    pub fn of_inputs(inputs: &[Vec<f64>], arity: usize) -> Stream {
        Stream::Listed(
            (0..arity)
                .map(|argument| {
                    Column::new(Format::F64, inputs.iter().map(|input| input[argument]))
                })
                .collect(),
        )
    }

    pub fn count(&self) -> u64 {
        match self {
            Stream::Listed(columns) => columns[0].count(),
            Stream::Grid(runs) | Stream::WholeGrid(runs, _) => {
                runs.iter().map(|run| run.1).product()
            }
            Stream::Drawn { count, .. } => *count,
        }
    }

    pub fn is_drawn(&self) -> bool {
        matches!(self, Stream::Drawn { .. })
    }

    /// The bits of the first input, if the rest follow it in order.
    pub fn sweeps_from(&self) -> Option<u64> {
        match self {
            Stream::Grid(runs) if runs.len() == 1 => Some(runs[0].0),
            _ => None,
        }
    }

    /// A shard's inputs. A sweep is cut only at multiples of `granule`.
    pub fn share(&self, shard: Shard, granule: u64) -> Range<u64> {
        let granule = if self.sweeps_from().is_some() { granule } else { 1 };
        let granules = shard.of(self.count().div_ceil(granule));
        let [start, end] =
            [granules.start, granules.end].map(|cut| (cut * granule).min(self.count()));
        start..end
    }
}

impl Indices {
    /// `count` indices at random, one from each of that many equal parts of `range`; or all of it.
    pub fn sample(range: Range<u64>, count: u64, seed: u64) -> Indices {
        use rand::{RngExt, SeedableRng};
        let length = range.end - range.start;
        if length <= count {
            return Indices::Picked(range.collect());
        }
        let mut random = rand::rngs::ChaCha8Rng::seed_from_u64(seed);
        let cut = |part: u64| {
            range.start + (u128::from(length) * u128::from(part) / u128::from(count)) as u64
        };
        Indices::Picked(
            (0..count).map(|part| random.random_range(cut(part)..cut(part + 1))).collect(),
        )
    }

    pub fn count(&self) -> u64 {
        match self {
            Indices::Run(range) => range.end - range.start,
            Indices::Picked(indices) => indices.len() as u64,
        }
    }

    pub fn get(&self, slot: u64) -> u64 {
        match self {
            Indices::Run(range) => range.start + slot,
            Indices::Picked(indices) => indices[slot as usize],
        }
    }

    pub fn select<'a>(&'a self, column: &'a Column) -> impl Iterator<Item = f64> + 'a {
        (0..self.count()).map(|slot| column.get(self.get(slot)))
    }

    /// Writes these items of `column` to a buffer of `format`.
    pub fn copy(&self, column: &Column, format: Format, buffer: &Buffer) -> Result<()> {
        match self {
            Indices::Run(range) if column.format() == format => {
                buffer.write(column.bytes(range.clone()))
            }
            _ => buffer.write(&format.pack(self.select(column))),
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Fill {
    arguments: [u64; 3],
    arity: u64,
    count: u64,
    start: u64,
    picked: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Enumerate {
    fill: Fill,
    first: [u64; 3],
    count: [u64; 3],
    whole: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Draw {
    fill: Fill,
    bands: u64,
    band_count: u64,
    seed: u64,
}

pub struct Generator {
    device: Device,
    format: Format,
    arity: usize,
}

impl Generator {
    pub fn new(device: &Device, function: &Function) -> Generator {
        Generator { device: device.clone(), format: function.input, arity: function.arity }
    }

    pub fn source(format: Format) -> Source {
        Source::default().define("IN", format).include("generate.cuh")
    }

    /// Built on first use, since listed inputs need no compiler.
    fn kernel(&self, name: &str) -> Result<Kernel> {
        self.device.compile_once(&Self::source(self.format))?.kernel(name)
    }

    /// Writes the inputs into one tensor for each argument.
    pub fn fill(&self, stream: &Stream, indices: &Indices, arguments: &[Tensor]) -> Result<()> {
        assert!(
            arguments.len() == self.arity
                && arguments.iter().all(|tensor| tensor.count() == indices.count())
        );
        let mut fill = Fill { arity: self.arity as u64, count: indices.count(), ..Fill::zeroed() };
        fill.arguments
            .iter_mut()
            .zip(arguments)
            .for_each(|(address, tensor)| *address = tensor.buffer.address());
        let picked = match indices {
            Indices::Run(range) => {
                fill.start = range.start;
                None
            }
            Indices::Picked(indices) => Some(self.device.upload(indices)?),
        };
        fill.picked = picked.as_ref().map_or(0, |buffer| buffer.address());
        let launch = Launch::tiled(fill.count, 4096);
        match stream {
            Stream::Listed(columns) => {
                let write = |(column, tensor): (&Column, &Tensor)| {
                    indices.copy(column, self.format, &tensor.buffer)
                };
                columns.iter().zip(arguments).try_for_each(write)
            }
            Stream::Grid(runs) | Stream::WholeGrid(runs, _) => {
                let whole =
                    if let Stream::WholeGrid(_, whole) = stream { *whole as u64 } else { 3 };
                let run = |argument: usize| runs.get(argument).copied().unwrap_or((0, 1));
                let (first, count) = (
                    [0, 1, 2].map(|argument| run(argument).0),
                    [0, 1, 2].map(|argument| run(argument).1),
                );
                self.kernel("enumerate")?.launch(launch, &Enumerate { fill, first, count, whole })
            }
            Stream::Drawn { bands, seed, .. } => {
                let table = self.device.upload(bands)?;
                self.kernel("draw")?.launch(
                    launch,
                    &Draw {
                        fill,
                        bands: table.address(),
                        band_count: bands.len() as u64,
                        seed: *seed,
                    },
                )
            }
        }
    }

    /// The inputs in new tensors.
    pub fn tensors(&self, stream: &Stream, indices: &Indices) -> Result<Vec<Tensor>> {
        let allocate = |_| Tensor::allocate(&self.device, self.format, indices.count());
        let arguments = (0..self.arity).map(allocate).collect::<Result<Vec<_>>>()?;
        self.fill(stream, indices, &arguments)?;
        Ok(arguments)
    }

    /// The inputs on the host, a column for each argument.
    pub fn values(&self, stream: &Stream, indices: &Indices) -> Result<Vec<Vec<f64>>> {
        if let Stream::Listed(columns) = stream {
            return Ok(columns.iter().map(|column| indices.select(column).collect()).collect());
        }
        self.tensors(stream, indices)?
            .iter()
            .map(|tensor| Ok(self.format.unpack(&tensor.buffer.read()?)))
            .collect()
    }
}
