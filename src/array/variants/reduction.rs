//! Reductions in several orders, with `kernels/array/variants/reduce.cuh`.

use bytemuck::{Pod, Zeroable};

use super::{LaunchShape, Lines, Spec, Split, Walk, over_blocks, over_threads};
use crate::device::{Device, Kernel, Launch, Program, Scratch, Source};
use crate::error::Result;
use crate::format::Format;

/// A type in `reducers.cuh`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reducer {
    name: &'static str,
    /// How many numbers it keeps.
    size: u64,
}

impl Reducer {
    pub const SUM: Reducer = Reducer { name: "Sum", size: 1 };
    pub const COMPENSATED: Reducer = Reducer { name: "Compensated", size: 2 };
    pub const FUSED: Reducer = Reducer { name: "SumOf<FusedProduct>", size: 1 };
    pub const UNFUSED: Reducer = Reducer { name: "SumOf<RoundedProduct>", size: 1 };
    pub const SQUARES: Reducer = Reducer { name: "SumOf<Square>", size: 1 };
    pub const IN_BIN: Reducer = Reducer { name: "SumOf<InBin>", size: 1 };
    pub const MINIMUM: Reducer = Reducer { name: "Extreme<-1>", size: 1 };
    pub const MAXIMUM: Reducer = Reducer { name: "Extreme<1>", size: 1 };
    pub const MOMENTS: Reducer = Reducer { name: "Moments", size: 4 };
    pub const NORM: Reducer = Reducer { name: "Norm", size: 1 };
    pub const SCALED_NORM: Reducer = Reducer { name: "ScaledNorm", size: 2 };

    pub(super) fn source(self, prelude: Source, order: Order) -> Source {
        let source = prelude.define("REDUCER", self.name);
        let source = if order.is_atomic() { source.define("ATOMIC", 1) } else { source };
        source.include("array/variants/reduce.cuh")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Left to right.
    Serial,
    /// A tree that depends on the length alone.
    Fixed,
    /// A tree that depends on the number of processors too.
    ByDevice,
    SingleBlock,
    /// `Fixed`, with launches of its own for each line.
    LaunchEach,
    /// Partial sums, added atomically as they finish.
    Atomic,
    /// Each term, added atomically to the output that y names.
    Scatter,
}

impl Order {
    pub(super) fn is_atomic(self) -> bool {
        matches!(self, Order::Atomic | Order::Scatter)
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Reduce {
    lines: Lines,
    split: Split,
    partials: u64,
    results: u64,
}

pub(super) struct Reduction {
    device: Device,
    format: Format,
    order: Order,
    shape: LaunchShape,
    reducer_bytes: u64,
    /// The kernel that reads the terms, and the one that finishes its partial results.
    stages: [Kernel; 2],
    by_thread: Kernel,
    scratch: Scratch,
}

impl Reduction {
    pub fn new(
        device: &Device,
        spec: &Spec,
        program: &Program,
        (reducer, order): (Reducer, Order),
    ) -> Result<Reduction> {
        let first = match order {
            Order::Serial => "in_order",
            Order::Atomic => "by_atomics",
            Order::Scatter => "scatter_atomics",
            _ => "by_block",
        };
        let second = if order.is_atomic() { "store_totals" } else { "merge_parts" };
        Ok(Reduction {
            device: device.clone(),
            format: spec.format,
            order,
            shape: spec.launch,
            reducer_bytes: reducer.size * spec.accumulator.bytes().max(4) as u64,
            stages: [program.kernel(first)?, program.kernel(second)?],
            by_thread: program.kernel("by_thread")?,
            scratch: Scratch::default(),
        })
    }

    /// Writes a result for each line at `results`, and gives the bytes of temporary memory used.
    pub fn run(&self, lines: Lines, results: u64) -> Result<u64> {
        if self.order != Order::LaunchEach {
            return self.run_together(lines, results);
        }
        let size = self.format.bytes() as u64;
        (0..lines.outputs).try_fold(0, |_, output| {
            let (row, column) = (output / lines.columns, output % lines.columns);
            let address = lines.x.address + (row * lines.x.row + column * lines.x.column) * size;
            let line = Walk { address, ..lines.x };
            self.run_together(Lines::single(line, line, lines.length), results + output * size)
        })
    }

    fn run_together(&self, lines: Lines, results: u64) -> Result<u64> {
        let device = &self.device;
        let threads = if self.order == Order::SingleBlock { 512 } else { self.shape.threads };
        let neighbour = if lines.columns > 1 { lines.x.column } else { lines.x.row };
        let side_by_side = lines.outputs > 1 && (1..lines.x.step).contains(&neighbour);
        let by_thread = self.order == Order::Fixed && (lines.length <= 32 || side_by_side);
        let most = match self.order {
            Order::Serial | Order::SingleBlock | Order::Scatter => 1,
            Order::ByDevice => self.shape.blocks.min(16 * device.info().processors),
            _ => self.shape.blocks,
        };
        let tile = if by_thread { 128 } else { Split::tile(device, self.format, threads) };
        let split = Split::new(lines.length, tile, most.into());
        let jobs = lines.outputs * split.parts;
        let kept = match self.order.is_atomic() {
            true => lines.outputs,
            false => jobs * u64::from(split.parts > 1),
        };
        let partials = self.scratch.take(device, kept * self.reducer_bytes)?;
        let parameters = Reduce { lines, split, partials: partials.address(), results };
        let launch = |kernel: &Kernel, launch: Launch| kernel.launch(launch, &parameters);
        let [first, second] = &self.stages;
        if self.order.is_atomic() {
            partials.fill(0)?;
        }
        match self.order {
            _ if by_thread => launch(&self.by_thread, over_threads(device, jobs))?,
            Order::Scatter => launch(first, over_threads(device, lines.length))?,
            _ => launch(first, over_blocks(device, jobs, threads))?,
        }
        if self.order.is_atomic() {
            launch(second, over_threads(device, lines.outputs))?;
        } else if split.parts > 1 {
            let threads = split.parts.div_ceil(4).next_multiple_of(32).min(1024) as u32;
            launch(second, over_blocks(device, lines.outputs, threads))?;
        }
        Ok(partials.bytes() as u64)
    }
}
