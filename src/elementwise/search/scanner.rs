//! Runs one subject along many stretches at once, and finds the worst result of each.

use bytemuck::{Pod, Zeroable};

use super::stretch::{Find, Stretch};
use crate::catalog::Function;
use crate::device::{Buffer, Device, Kernel, Launch, Source};
use crate::elementwise::bench::poison;
use crate::elementwise::screen;
use crate::error::Result;
use crate::format::Format;
use crate::subject::{POISONS, Subject};
use crate::tensor::Tensor;

const THREADS: u32 = 512;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Scan {
    stretches: u64,
    finds: u64,
    arguments: [u64; 3],
    results: u64,
}

struct Buffered {
    lay_out: Kernel,
    arguments: Vec<Buffer>,
    results: Buffer,
}

pub struct Scanner<'a> {
    function: &'a Function,
    subject: &'a dyn Subject,
    scan: Kernel,
    buffered: Option<Buffered>,
    stretches: Buffer,
    finds: Buffer,
    /// Stretches in a round, and the most inputs in one.
    pub round: usize,
    pub longest: u32,
}

/// The scan through buffers.
pub fn buffered_source(function: &Function) -> Source {
    let by_cubic = || {
        Source::default()
            .define("IN", function.input)
            .define("OUT", function.output)
            .define("ARITY", function.arity)
    };
    screen::reference(function)
        .map_or_else(by_cubic, |source| source.define("SCREENED", 1))
        .include("search/buffered.cuh")
}

/// The scan around an expression's `definition`, where there is such a thing.
pub fn fused_source(function: &Function, definition: &Source, on_gpu: bool) -> Option<Source> {
    (on_gpu && function.input == Format::F64 && function.output == Format::F64)
        .then(|| definition.clone().include("search/fused.cuh"))
}

impl<'a> Scanner<'a> {
    pub fn new(
        function: &'a Function,
        device: &Device,
        subject: &'a dyn Subject,
    ) -> Result<Scanner<'a>> {
        let fused = subject
            .expression()
            .and_then(|expression| fused_source(function, &expression.definition, device.is_gpu()));
        // Text that only the user's own compiler can build goes through buffers.
        let fused = fused.and_then(|source| device.compile(&source).ok());
        let (round, longest) = match (&fused, device.is_gpu()) {
            // With one argument, few places matter, and long stretches spare MPFR.
            (Some(_), _) if function.arity == 1 => (2_048, 1 << 21),
            (Some(_), _) => (4_096, 1 << 20),
            (None, true) => (4_096, (1 << 16) / function.input.bytes().max(4) as u32),
            (None, false) => (128, 1 << 13),
        };
        let (scan, buffered) = match fused {
            Some(program) => (program.kernel("scan_expression")?, None),
            None => {
                let program = device.compile(&buffered_source(function))?;
                let allocate =
                    |format: Format| device.allocate(round * longest as usize * format.bytes());
                let arguments =
                    (0..function.arity).map(|_| allocate(function.input)).collect::<Result<_>>()?;
                (
                    program.kernel("scan_results")?,
                    Some(Buffered {
                        lay_out: program.kernel("lay_out")?,
                        arguments,
                        results: allocate(function.output)?,
                    }),
                )
            }
        };
        let (stretches, finds) = (
            device.allocate(round * size_of::<Stretch>())?,
            device.allocate(round * size_of::<Find>())?,
        );
        Ok(Scanner { function, subject, scan, buffered, stretches, finds, round, longest })
    }

    /// Starts a round; on a GPU the host can go on meanwhile.
    pub fn start(&self, stretches: &mut [Stretch]) -> Result<()> {
        let mut count = 0;
        for stretch in stretches.iter_mut() {
            stretch.offset = count;
            count += u64::from(stretch.length);
        }
        self.stretches.write(stretches)?;
        let launch = Launch::new(stretches.len() as u32, THREADS);
        let mut scan = Scan {
            stretches: self.stretches.address(),
            finds: self.finds.address(),
            ..Scan::zeroed()
        };
        let Some(Buffered { lay_out, arguments, results }) = &self.buffered else {
            return self.subject.watched(&mut || self.scan.launch(launch, &scan));
        };
        scan.arguments
            .iter_mut()
            .zip(arguments)
            .for_each(|(address, buffer)| *address = buffer.address());
        scan.results = results.address();
        lay_out.launch(launch, &scan)?;
        let arguments: Vec<_> = arguments
            .iter()
            .map(|buffer| Tensor::vector(buffer, self.function.input, count))
            .collect();
        let output = [Tensor::vector(results, self.function.output, count)];
        poison(self.subject, &output[0], POISONS[0])?;
        self.subject.run(&arguments, &output)?;
        self.scan.launch(launch, &scan)
    }

    /// Waits for the round that was started.
    pub fn finds(&self) -> Result<Vec<Find>> {
        self.finds.read()
    }
}
