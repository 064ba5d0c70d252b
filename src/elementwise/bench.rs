//! The rows of a check, and the buffers in which they compute one batch after another.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::compare::Comparer;
use super::mpfr_alone::Table;
use super::score::Terms;
use crate::catalog::Function;
use crate::device::{Buffer, Device};
use crate::error::{Error, Result};
use crate::findings::{Bound, Label};
use crate::format::{Column, Format};
use crate::inputs::{Generator, Indices, Stream};
use crate::subject::expression::Expression;
use crate::subject::{POISONS, Subject};
use crate::tensor::Tensor;

/// The most inputs in a batch, and the most bytes for them and their results: on a GPU, and on
/// the CPU, where they should stay in the cache.
const LARGEST_BATCH: [(u64, u64); 2] = [(1 << 28, 2 << 30), (1 << 20, 1 << 26)];
const SMALLEST_BATCH: u64 = 1 << 16;

#[derive(Clone)]
pub enum Producer {
    Subject(Arc<dyn Subject>),
    /// A result for each input of the only stream.
    Recorded(Arc<Column>),
}

/// One row, before it has results.
#[derive(Clone)]
pub struct Candidate {
    pub label: Label,
    pub producer: Producer,
    pub terms: Terms,
    /// Once set, the row is not run again, and its tally is void.
    pub failure: Option<Error>,
}

/// Inputs on the device, and what each row made of them.
pub struct Batch {
    pub indices: Indices,
    /// What to add to an index to get its place among the check's inputs.
    pub offset: u64,
    /// If the inputs are consecutive bit patterns, the first; `arguments` is then empty.
    pub first: Option<u64>,
    pub arguments: Vec<Tensor>,
    pub results: Vec<Tensor>,
}

pub struct Bench<'a> {
    pub function: &'a Function,
    pub device: Device,
    pub generator: Generator,
    pub rows: Vec<Candidate>,
    /// The most inputs in a batch.
    pub capacity: u64,
    pub poison: u8,
    /// The length of each sample that has been run. No tally holds the results of those.
    pub sample_lengths: BTreeSet<u64>,
    /// The rows that gave other results when they were given a sample again.
    pub unsteady: BTreeSet<usize>,
    arguments: Vec<Buffer>,
    results: Vec<Buffer>,
}

impl<'a> Bench<'a> {
    /// Makes room for batches of the `streams`, within a fixed amount of memory.
    pub fn new(
        function: &'a Function,
        device: &Device,
        rows: Vec<Candidate>,
        streams: &[&Stream],
    ) -> Result<Bench<'a>> {
        let all_sweeps = streams.iter().all(|stream| stream.sweeps_from().is_some());
        let needs_arguments = !all_sweeps || rows.iter().any(|row| row.expression().is_none());
        let (input_bytes, result_bytes) =
            (function.input.bytes() as u64, function.output.bytes() as u64);
        let per_input = rows.len() as u64 * result_bytes
            + u64::from(needs_arguments) * function.arity as u64 * input_bytes;
        let (most_inputs, most_bytes) = LARGEST_BATCH[usize::from(!device.is_gpu())];
        let fitting = most_bytes.min(device.free_memory()? / 2) / per_input;
        let longest =
            streams.iter().map(|stream| stream.count().next_power_of_two()).max().unwrap_or(0);
        let capacity =
            (1 << fitting.max(1).ilog2()).min(most_inputs).min(longest).max(SMALLEST_BATCH);
        // One block of a round size is more likely to be reused by the next check.
        let block = device.allocate((capacity * per_input).next_power_of_two() as usize)?;
        let mut used = 0;
        let mut carve = |bytes_each: u64| {
            let bytes = (capacity * bytes_each) as usize;
            used += bytes;
            block.slice(used - bytes, bytes)
        };
        let results = rows.iter().map(|_| carve(result_bytes)).collect();
        let argument = |_| {
            if needs_arguments {
                Ok(carve(input_bytes))
            } else {
                device.allocate((SMALLEST_BATCH * input_bytes) as usize)
            }
        };
        let arguments = (0..function.arity).map(argument).collect::<Result<_>>()?;
        let generator = Generator::new(device, function);
        Ok(Bench {
            function,
            device: device.clone(),
            generator,
            rows,
            capacity,
            poison: POISONS[0],
            sample_lengths: BTreeSet::new(),
            unsteady: BTreeSet::new(),
            arguments,
            results,
        })
    }

    pub fn bounds(&self) -> Vec<Option<Bound>> {
        self.rows.iter().map(|row| row.terms.bound.clone()).collect()
    }

    pub fn terms(&self) -> Vec<Terms> {
        self.rows.iter().map(|row| row.terms.clone()).collect()
    }

    /// Runs every row on up to `count` inputs from all over a stream, and copies them to the host.
    pub fn sample(&mut self, stream: &Stream, count: u64, seed: u64) -> Result<Table> {
        let indices = Indices::sample(0..stream.count(), count.min(self.capacity), seed);
        let count = indices.count();
        self.run(stream, indices, 0)?.table(self.function, 0..count)
    }

    pub fn any_left(&self) -> bool {
        self.rows.iter().any(|row| row.failure.is_none())
    }

    /// Runs every row on these inputs. The batch lives in the bench's buffers until the next.
    pub fn run(&mut self, stream: &Stream, indices: Indices, offset: u64) -> Result<Batch> {
        let is_sample = matches!(indices, Indices::Picked(_));
        if !is_sample || self.rows.iter().all(|row| row.own_loop().is_none()) {
            return self.run_once(stream, indices, offset);
        }
        // A sample's results are not all scored, so those of a subject's own loop are compared.
        self.sample_lengths.insert(indices.count());
        let comparer = Comparer::new(&self.device, self.function.output)?;
        let digests = |batch: &Batch| -> Result<Vec<_>> {
            batch.results.iter().map(|results| comparer.digest(results)).collect()
        };
        let first = digests(&self.run_once(stream, indices.clone(), offset)?)?;
        let batch = self.run_once(stream, indices, offset)?;
        let second = digests(&batch)?;
        self.unsteady.extend((0..first.len()).filter(|&row| first[row] != second[row]));
        Ok(batch)
    }

    fn run_once(&mut self, stream: &Stream, indices: Indices, offset: u64) -> Result<Batch> {
        let count = indices.count();
        let views = |buffers: &[Buffer], format| {
            buffers.iter().map(|buffer| Tensor::vector(buffer, format, count)).collect::<Vec<_>>()
        };
        let results = views(&self.results, self.function.output);
        let first = match &indices {
            Indices::Run(range) => stream.sweeps_from().map(|first| first + range.start),
            Indices::Picked(_) => None,
        };
        let mut filled = None;
        for (row, output) in
            self.rows.iter_mut().zip(&results).filter(|(row, _)| row.failure.is_none())
        {
            let subject = match &row.producer {
                Producer::Subject(subject) => subject,
                Producer::Recorded(column) => {
                    indices.copy(column, self.function.output, &output.buffer)?;
                    continue;
                }
            };
            if let Some((expression, first)) = subject.expression().zip(first) {
                row.failure = subject.watched(&mut || expression.sweep(first, output)).err();
                continue;
            }
            let arguments = views(&self.arguments, self.function.input);
            if filled.is_none() {
                self.generator.fill(stream, &indices, &arguments)?;
            }
            poison(subject.as_ref(), output, self.poison)?;
            row.failure = subject.run(&arguments, std::slice::from_ref(output)).err();
            // Foreign code may have worked in place.
            filled = subject.expression().map(|_| ());
        }
        let arguments =
            if first.is_some() { Vec::new() } else { views(&self.arguments, self.function.input) };
        if first.is_none() && filled.is_none() {
            self.generator.fill(stream, &indices, &arguments)?;
        }
        // A failed row borrows a sound one's results, which cost no more to judge.
        let sound = self.rows.iter().position(|row| row.failure.is_none()).unwrap_or(0);
        let results =
            self.rows.iter().enumerate().map(|(index, row)| {
                results[if row.failure.is_some() { sound } else { index }].clone()
            });
        Ok(Batch { results: results.collect(), indices, offset, first, arguments })
    }
}

pub fn poison(subject: &dyn Subject, output: &Tensor, byte: u8) -> Result<()> {
    if subject.expression().is_some() { Ok(()) } else { output.buffer.fill(byte) }
}

impl Candidate {
    pub fn subject(&self) -> Option<&dyn Subject> {
        match &self.producer {
            Producer::Subject(subject) if self.failure.is_none() => Some(subject.as_ref()),
            _ => None,
        }
    }

    /// The subject, if it loops over its inputs in its own way.
    pub fn own_loop(&self) -> Option<&dyn Subject> {
        self.subject().filter(|subject| subject.expression().is_none())
    }

    pub fn expression(&self) -> Option<&Expression> {
        self.subject()?.expression()
    }
}

impl Batch {
    pub fn position(&self, slot: u64) -> u64 {
        self.offset + self.indices.get(slot)
    }

    /// Copies some of the batch to the host.
    pub fn table(&self, function: &Function, slots: std::ops::Range<u64>) -> Result<Table> {
        let read = |tensors: &[Tensor], format: Format| {
            let (start, count) = (slots.start as usize, (slots.end - slots.start) as usize);
            let column = |tensor: &Tensor| {
                Ok(format.unpack(
                    &tensor.buffer.slice(start * format.bytes(), count * format.bytes()).read()?,
                ))
            };
            tensors.iter().map(column).collect::<Result<Vec<_>>>()
        };
        let arguments = match self.first {
            Some(first) => {
                vec![slots.clone().map(|slot| function.input.decode(first + slot)).collect()]
            }
            None => read(&self.arguments, function.input)?,
        };
        let positions = slots.clone().map(|slot| self.position(slot)).collect();
        Ok(Table { arguments, results: read(&self.results, function.output)?, positions })
    }

    /// The same inputs with one row's results.
    pub fn of_row(&self, row: usize) -> Batch {
        Batch {
            results: vec![self.results[row].clone()],
            indices: self.indices.clone(),
            arguments: self.arguments.clone(),
            ..*self
        }
    }
}
