//! Each way to compute an array operation: the code that it compiles, and the launches it makes.

use super::reduction::Reduction;
use super::{
    Library, Lines, Order, Reducer, Spec, Split, Variant, Walk, over_blocks, over_threads, prelude,
};
use crate::array::truth::{Destination, Kind, Sums};
use crate::device::{Device, Launch, Mode, Program, Scratch, Source, mirrored};
use crate::error::Result;
use crate::tensor::Tensor;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recipe {
    Reduce(Reducer, Order),
    /// A serial loop on the CPU, whichever device the check is on.
    HostLoop,
    MultiplyThenSum,
    SeparateMoments,
    Exact,
    Scan,
    /// The kernel of `gemm`, or of `minkowski` with the variant's name as its power function.
    Pairs,
    /// The method that has the variant's name.
    Softmax,
    Bfgs,
    /// A library, and the macros (with commas between) that choose what to call in it.
    Library(Library, &'static str),
}

const SEPARATE_MOMENTS: [Reducer; 4] =
    [Reducer::SUM, Reducer::SQUARES, Reducer::MINIMUM, Reducer::MAXIMUM];

impl Variant {
    /// Its translation units: for nvcc if it calls a library, and else for the device.
    pub fn sources(&self, spec: &Spec, mode: Mode) -> Vec<Source> {
        let inputs = spec.operation.geometry.elements(spec.format);
        let over = |inputs| Source { mode, ..prelude(inputs, spec.format, spec.accumulator) };
        let kernel = |file: &str, source: Source| source.include(&format!("array/{file}.cuh"));
        let (usual, kind) = (over(&inputs), spec.operation.truth);
        match self.recipe {
            Recipe::Reduce(reducer, order) => vec![reducer.source(usual, order)],
            Recipe::HostLoop => vec![Reducer::UNFUSED.source(usual, Order::Serial)],
            Recipe::MultiplyThenSum => vec![
                kernel("variants/maps", usual),
                Reducer::SUM.source(over(&inputs[..1]), Order::Fixed),
            ],
            Recipe::SeparateMoments => {
                SEPARATE_MOMENTS.map(|reducer| reducer.source(usual.clone(), Order::Fixed)).into()
            }
            Recipe::Exact => vec![Sums::source(&inputs, spec.format)],
            Recipe::Scan => vec![kernel("variants/scan", usual)],
            Recipe::Pairs if kind == Kind::Gemm => vec![kernel("variants/pairs", usual)],
            Recipe::Pairs => vec![kernel("variants/pairs", usual.define("POWER", self.name))],
            Recipe::Softmax => {
                let method = usual.define("METHOD", self.name);
                let logarithm = u8::from(kind == Kind::LogSoftmax);
                vec![kernel("variants/softmax", method.define("LOGARITHM", logarithm))]
            }
            Recipe::Bfgs => vec![
                kernel("variants/maps", usual.clone()),
                Reducer::FUSED.source(usual, Order::Fixed),
            ],
            Recipe::Library(library, macros) => {
                let source = macros.split(',').fold(usual, |source, text| source.define(text, ""));
                vec![kernel(library.adapter(), source)]
            }
        }
    }
}

/// Computes an output from its lines and inputs, and gives the bytes of temporary memory that it
/// used, if it knows them.
pub(super) type Passes =
    Box<dyn Fn(Lines, &[Tensor], &Tensor) -> Result<Option<u64>> + Send + Sync>;

mirrored! {
    struct Multiply { lines: Lines, split: Split, products: u64 }
    struct Scan { lines: Lines, split: Split, partials: u64, results: u64 }
    struct Pairs { lines: Lines, results: u64, power: f64 }
    struct Softmax { lines: Lines, results: u64 }
    struct Update { lines: Lines, products: u64, results: u64 }
}

/// A recipe's compiled sources, in their order.
pub(super) struct Parts<'a> {
    pub device: Device,
    pub spec: &'a Spec,
    pub programs: &'a [Program],
}

impl Parts<'_> {
    pub fn assemble(self, recipe: Recipe) -> Result<Passes> {
        match recipe {
            Recipe::Reduce(reducer, order) => self.reduce(reducer, order),
            Recipe::HostLoop => self.reduce(Reducer::UNFUSED, Order::Serial),
            Recipe::MultiplyThenSum => self.multiply_then_sum(),
            Recipe::SeparateMoments => self.separate_moments(),
            Recipe::Exact => self.exact(),
            Recipe::Scan => self.scan(),
            Recipe::Pairs => self.pairs(),
            Recipe::Softmax => self.softmax(),
            Recipe::Bfgs => self.bfgs(),
            Recipe::Library(..) => unreachable!("nvcc builds the variants that call libraries"),
        }
    }

    fn reduction(&self, program: usize, reducer: Reducer, order: Order) -> Result<Reduction> {
        Reduction::new(&self.device, self.spec, &self.programs[program], (reducer, order))
    }

    /// How a vector is shared among blocks.
    fn splitter(&self) -> impl Fn(u64) -> Split + use<> {
        let shape = self.spec.launch;
        let tile = Split::tile(&self.device, self.spec.format, shape.threads);
        move |length| Split::new(length, tile, shape.blocks.into())
    }

    fn reduce(self, reducer: Reducer, order: Order) -> Result<Passes> {
        let reduction = self.reduction(0, reducer, order)?;
        Ok(Box::new(move |lines, _, out| reduction.run(lines, out.buffer.address()).map(Some)))
    }

    fn multiply_then_sum(self) -> Result<Passes> {
        let multiply = self.programs[0].kernel("multiply")?;
        let sum = self.reduction(1, Reducer::SUM, Order::Fixed)?;
        let (scratch, format) = (Scratch::default(), self.spec.format);
        let tile = Split::tile(&self.device, format, Launch::THREADS);
        let device = self.device;
        Ok(Box::new(move |lines, _, output| {
            let bytes = lines.length * format.bytes() as u64;
            let products = Tensor::vector(&scratch.take(&device, bytes)?, format, lines.length);
            let split = Split::new(lines.length, tile, 1 << 20);
            let parameters = Multiply { lines, split, products: products.buffer.address() };
            multiply.launch(Launch::new(split.parts as u32, Launch::THREADS), &parameters)?;
            Ok(Some(bytes + sum.run(Lines::along(&products, None)?, output.buffer.address())?))
        }))
    }

    fn separate_moments(self) -> Result<Passes> {
        let reduction = |(program, reducer)| self.reduction(program, reducer, Order::Fixed);
        let passes = SEPARATE_MOMENTS.into_iter().enumerate().map(reduction);
        let passes = passes.collect::<Result<Vec<_>>>()?;
        Ok(Box::new(move |lines, _, output| {
            let planes = (output.buffer.address()..).step_by(output.buffer.bytes() / passes.len());
            let used = passes.iter().zip(planes).map(|(pass, plane)| pass.run(lines, plane));
            used.sum::<Result<u64>>().map(Some)
        }))
    }

    fn exact(self) -> Result<Passes> {
        let (kind, format) = (self.spec.operation.truth, self.spec.format);
        let inputs = self.spec.operation.geometry.elements(format);
        let mut sums = Sums::new(&self.device, &self.programs[0], &inputs, format)?;
        sums.launch = self.spec.launch;
        let scratch = Scratch::default();
        Ok(Box::new(move |lines, _, output| {
            let (all, to) = (0..output.count(), Destination::Results(output.buffer.address()));
            let used = match kind {
                Kind::Scan => sums.prefixes(lines, all, to, &scratch),
                Kind::Scatter => sums.bins(lines, all, to, &scratch),
                _ => sums.lines(lines, all, to, &scratch),
            };
            used.map(Some)
        }))
    }

    fn scan(self) -> Result<Passes> {
        let [sum, middle, scan] =
            ["sum_parts", "scan_sums", "scan_parts"].map(|name| self.programs[0].kernel(name));
        let (sum, middle, scan, split) = (sum?, middle?, scan?, self.splitter());
        let (threads, size) = (self.spec.launch.threads, self.spec.accumulator.bytes().max(4));
        let (device, scratch) = (self.device, Scratch::default());
        Ok(Box::new(move |lines, _, output| {
            let split @ Split { parts, .. } = split(lines.length);
            let partials = scratch.take(&device, parts * size as u64)?;
            let (each, results) = (Launch::new(parts as u32, threads), output.buffer.address());
            let parameters = Scan { lines, split, partials: partials.address(), results };
            if parts > 1 {
                sum.launch(each, &parameters)?;
                middle.launch(Launch::new(1, 1024), &parameters)?;
            }
            scan.launch(each, &parameters)?;
            Ok(Some(partials.bytes() as u64))
        }))
    }

    fn pairs(self) -> Result<Passes> {
        let kernel = self.programs[0].kernel("pairs")?;
        let (device, power) = (self.device, self.spec.power.unwrap_or(2.0));
        Ok(Box::new(move |lines, _, output| {
            let side = if device.is_gpu() { 16 } else { 1 };
            let tiles =
                (lines.outputs / lines.columns).div_ceil(side) * lines.columns.div_ceil(side);
            let parameters = Pairs { lines, results: output.buffer.address(), power };
            kernel.launch(over_blocks(&device, tiles, (side * side) as u32), &parameters)?;
            Ok(Some(0))
        }))
    }

    fn softmax(self) -> Result<Passes> {
        let kernel = self.programs[0].kernel("softmax")?;
        let (device, threads) = (self.device, self.spec.launch.threads);
        Ok(Box::new(move |lines, _, output| {
            let parameters = Softmax { lines, results: output.buffer.address() };
            kernel.launch(over_blocks(&device, lines.outputs, threads), &parameters)?;
            Ok(Some(0))
        }))
    }

    fn bfgs(self) -> Result<Passes> {
        let update = self.programs[0].kernel("bfgs_update")?;
        let products = self.reduction(1, Reducer::FUSED, Order::Fixed)?;
        let (device, size, scratch) = (self.device, self.spec.format.bytes(), Scratch::default());
        Ok(Box::new(move |lines, inputs, output| {
            let n = lines.length;
            let kept = scratch.take(&device, (n + 2) * size as u64)?;
            let at = |index: u64| kept.address() + index * size as u64;
            let s = Walk::of(&inputs[1], None)?;
            let hy = Walk { address: at(0), step: 1, ..Walk::default() };
            let used = products.run(lines, at(0))?;
            products.run(Lines::single(s, lines.y, n), at(n))?;
            products.run(Lines::single(hy, lines.y, n), at(n + 1))?;
            let (lines, results) = (Lines { y: s, ..lines }, output.buffer.address());
            let parameters = Update { lines, products: at(0), results };
            update.launch(over_threads(&device, n * n), &parameters)?;
            Ok(Some(used + kept.bytes() as u64))
        }))
    }
}
