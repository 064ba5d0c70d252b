//! Calls a subject that has a loop of its own at many lengths, on the same inputs at other places.
//!
//! That takes it through its vector paths, tails and block edges, and shows an answer kept from an
//! earlier call. A library may round otherwise on each path, so a result that differs is scored.

use std::collections::HashSet;
use std::time::Instant;

use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::bench::Bench;
use super::compare::Comparer;
use super::score::{Target, Terms};
use crate::catalog::Function;
use crate::device::{Buffer, Device};
use crate::error::{Error, Result, cannot_run};
use crate::findings::{Case, Fault, Tally};
use crate::format::{Format, same_value};
use crate::inputs::{Indices, Part};
use crate::subject::{POISONS, Subject};
use crate::tensor::Tensor;

/// The inputs of a call repeat after this many. It is prime, so each visits every place in a block.
const PERIOD: u64 = 4_099;
/// How many of them, at the start, are edge inputs.
const EDGES: u64 = 384;
/// The edge inputs start with the special values, which are fewer than this.
const SPECIALS: u64 = 96;
/// Each of these lengths is called, and so are its neighbours.
const WIDTHS: [u64; 9] = [2, 4, 8, 16, 32, 64, 128, 256, 1_024];
/// A short call has few results on each path, so it is made with this many sets of inputs.
const SHORT_CALLS: usize = 4;
/// Round ones, as the sweep's are, and an odd one past what a float can count.
const LONG: [u64; 4] = [PERIOD, 1 << 16, 1 << 20, (1 << 24) + PERIOD];
/// A long call that would take a slow subject more seconds than this is left out.
const MOST_SECONDS: f64 = 10.0;

/// The inputs of the calls, and each row's results for them from before any other call.
pub struct Calls {
    /// A column for each argument.
    inputs: Vec<Vec<f64>>,
    /// `None` for a row whose loop is mathcheck's, or that was recorded.
    first_results: Vec<Option<Vec<f64>>>,
}

/// A result, and the length of its call.
type Seen = (f64, u64);

/// The results for one input that are not the first: the lowest, the highest and a NaN. Any
/// others lie between two of those.
#[derive(Clone, Copy, Default, PartialEq)]
struct Others([Option<Seen>; 3]);

impl Others {
    fn add(&mut self, seen: Seen) {
        let [lowest, highest, nan] = &mut self.0;
        if seen.0.is_nan() {
            nan.get_or_insert(seen);
            return;
        }
        if lowest.is_none_or(|(value, _)| seen.0.total_cmp(&value).is_lt()) {
            *lowest = Some(seen);
        }
        if highest.is_none_or(|(value, _)| seen.0.total_cmp(&value).is_gt()) {
            *highest = Some(seen);
        }
    }
}

impl Calls {
    /// Takes inputs from the `parts`, and makes each subject's first call.
    pub fn begin(bench: &mut Bench, parts: &[Part], seed: u64) -> Result<Calls> {
        let inputs = inputs(bench, parts, seed)?;
        let room = Room::new(bench.function, &bench.device, &inputs, PERIOD)?;
        let mut first_results = Vec::new();
        for row in &mut bench.rows {
            let first = row.own_loop().map(|subject| {
                let output = room.call(subject, 0, PERIOD, POISONS[0])?;
                Ok(room.output_format.unpack(&output.buffer.read()?))
            });
            let first = first.transpose().map_err(|cause: Error| row.failure = Some(cause));
            first_results.push(first.ok().flatten());
        }
        Ok(Calls { inputs, first_results })
    }

    /// Makes the other calls of one row, and adds what differed to its tally. It gives the length
    /// of the longest.
    pub fn finish(&self, bench: &Bench, row: usize, tally: &mut Tally) -> Result<Option<u64>> {
        let (subject, first) = (bench.rows[row].own_loop(), &self.first_results[row]);
        let Some((subject, first)) = subject.zip(first.as_ref()) else { return Ok(None) };
        let (function, device) = (bench.function, &bench.device);
        let mut trial = Trial {
            subject,
            comparer: Comparer::new(device, function.output)?,
            first: function.output.pack(first.iter().chain(first).copied()),
            others: vec![Others::default(); first.len()],
        };
        let room = Room::new(function, device, &self.inputs, PERIOD)?;
        // No vector is as short as this, so the edge inputs go through the tail.
        for start in (0..EDGES).step_by(3) {
            trial.compare(&room, start, 3)?;
        }
        let mut start = EDGES;
        for length in WIDTHS.iter().flat_map(|&it| [it - 1, it, it + 1]) {
            for _ in 0..SHORT_CALLS {
                trial.compare(&room, start, length)?;
                start = EDGES + (start + length) % (PERIOD - EDGES);
            }
        }
        let (mut longest, mut seconds) = (PERIOD, 0.0);
        for &length in bench.sample_lengths.union(&LONG.into()) {
            if seconds * (length / longest) as f64 > MOST_SECONDS {
                break;
            }
            let room = Room::new(function, device, &self.inputs, length)?;
            (longest, seconds) = (longest.max(length), trial.compare(&room, 1, length)?);
            // The first call at a length may compile, so only a second one tells the pace.
            if length <= 1 << 20 {
                seconds = trial.compare(&room, PERIOD / 2, length)?;
            }
        }
        self.score(function, first, &trial.others, &bench.rows[row].terms, tally);
        Ok(Some(longest))
    }

    /// Scores the results of each input that had several. Each class counts an input once.
    fn score(
        &self,
        function: &Function,
        first: &[f64],
        others: &[Others],
        terms: &Terms,
        tally: &mut Tally,
    ) {
        let mut counted = HashSet::new();
        for (slot, others) in others.iter().enumerate().filter(|it| *it.1 != Others::default()) {
            let input: Vec<_> = self.inputs.iter().map(|column| column[slot]).collect();
            let target = Target::new(function, &input);
            for (got, length) in others.0.into_iter().flatten().chain([(first[slot], PERIOD)]) {
                let scored =
                    target.as_ref().and_then(|it| Some((it, it.score(got, terms.flushes)?)));
                let Some((target, score)) = scored else {
                    tally.undecided = tally.undecided.max(1);
                    continue;
                };
                let case = Case { call: Some(length), ..target.case(&score) };
                let class = (score.fault.map(Fault::column), terms.is_breached(target, &score));
                tally.note(target, &score, &case, terms, counted.insert((case.key(), class)));
            }
        }
        // The sweep may have counted the same inputs.
        let inputs = tally.inputs;
        Fault::ALL.into_iter().for_each(|it| tally[it].count = tally[it].count.min(inputs));
        tally.breaches.count = tally.breaches.count.min(inputs);
    }
}

/// [`PERIOD`] inputs: edge ones first, and then a mixture of the other parts'.
fn inputs(bench: &Bench, parts: &[Part], seed: u64) -> Result<Vec<Vec<f64>>> {
    let lines = |part: &Part, end, count| -> Result<Vec<Vec<f64>>> {
        let columns =
            bench.generator.values(&part.stream, &Indices::sample(0..end, count, seed))?;
        Ok((0..columns[0].len()).map(|at| columns.iter().map(|it| it[at]).collect()).collect())
    };
    let (mut edges, mut rest) = (Vec::new(), Vec::new());
    for part in parts {
        let count = part.stream.count();
        match part.name {
            "edge" => {
                edges = lines(part, count.min(SPECIALS), SPECIALS)?;
                edges.extend(lines(part, count, EDGES - SPECIALS)?);
            }
            "subnormal" => rest.extend(lines(part, count, EDGES)?),
            _ => rest.extend(lines(part, count, PERIOD)?),
        }
    }
    rest.shuffle(&mut rand::rngs::ChaCha8Rng::seed_from_u64(seed));
    let rest = if rest.is_empty() { &edges } else { &rest };
    let lines = edges.iter().chain(rest.iter().cycle()).take(PERIOD as usize);
    Ok((0..bench.function.arity).map(|at| lines.clone().map(|line| line[at]).collect()).collect())
}

/// Buffers for calls up to some length. Each call starts at an aligned address, as the sweep's do.
struct Room {
    input_format: Format,
    output_format: Format,
    /// Two periods of each argument's bytes, and its buffer.
    arguments: Vec<(Vec<u8>, Buffer)>,
    output: Buffer,
}

impl Room {
    fn new(function: &Function, device: &Device, inputs: &[Vec<f64>], length: u64) -> Result<Room> {
        let allocate = |format: Format| device.allocate(length as usize * format.bytes());
        let argument = |column: &Vec<f64>| {
            let bytes = function.input.pack(column.iter().copied()).repeat(2);
            Ok((bytes, allocate(function.input)?))
        };
        Ok(Room {
            input_format: function.input,
            output_format: function.output,
            arguments: inputs.iter().map(argument).collect::<Result<_>>()?,
            output: allocate(function.output)?,
        })
    }

    /// Calls the subject on `length` inputs from `start` on, over an output full of `poison`.
    fn call(&self, subject: &dyn Subject, start: u64, length: u64, poison: u8) -> Result<Tensor> {
        let (width, mut arguments) = (self.input_format.bytes(), Vec::new());
        for (bytes, buffer) in &self.arguments {
            let (mut filled, all) = (length.min(PERIOD) as usize * width, length as usize * width);
            buffer.write(&bytes[start as usize * width..][..filled])?;
            while filled < all {
                let more = filled.min(all - filled);
                buffer.slice(filled, more).copy_from(&buffer.slice(0, more))?;
                filled += more;
            }
            arguments.push(Tensor::vector(buffer, self.input_format, length));
        }
        let output = Tensor::vector(&self.output, self.output_format, length);
        output.buffer.fill(poison)?;
        subject.run(&arguments, std::slice::from_ref(&output))?;
        Ok(output)
    }
}

/// One subject's calls.
struct Trial<'a> {
    subject: &'a dyn Subject,
    comparer: Comparer,
    /// Two periods of the bytes of its first results.
    first: Vec<u8>,
    others: Vec<Others>,
}

impl Trial<'_> {
    /// Makes a call, keeps the results that are not the first ones, and gives its seconds.
    fn compare(&mut self, room: &Room, start: u64, length: u64) -> Result<f64> {
        let began = Instant::now();
        let mut output = room.call(self.subject, start, length, POISONS[0])?;
        let seconds = began.elapsed().as_secs_f64();
        // An output that repeats as its inputs do need not be fetched whole.
        if length > PERIOD {
            let [early, late] = [0..length - PERIOD, PERIOD..length].map(|it| output.rows(it));
            if self.comparer.differences(&early, &late)? == 0 {
                output = output.rows(0..PERIOD);
            }
        }
        let (format, bytes) = (room.output_format, output.buffer.read::<u8>()?);
        let (width, mut poisoned) = (format.bytes(), None);
        let first = &self.first[start as usize * width..][..PERIOD as usize * width];
        let mut compared = first;
        for (period, results) in bytes.chunks(first.len()).enumerate() {
            if compared.starts_with(results) || first.starts_with(results) {
                continue;
            }
            compared = results;
            let pairs = format.unpack(results).into_iter().zip(format.unpack(first)).enumerate();
            for (at, (got, _)) in pairs.filter(|(_, (got, first))| !same_value(*got, *first)) {
                self.others[(start as usize + at) % PERIOD as usize].add((got, length));
                if results[at * width..][..width].iter().all(|&byte| byte == POISONS[0]) {
                    poisoned = Some((period * PERIOD as usize + at) as u64);
                }
            }
        }
        if let Some(at) = poisoned {
            let again = room.call(self.subject, start, length, POISONS[1])?.rows(at..at + 1);
            if again.buffer.read::<u8>()?.iter().all(|&byte| byte == POISONS[1]) {
                return Err(cannot_run!(
                    "it left outputs unwritten, such as out[{at}] of {length}"
                ));
            }
        }
        Ok(seconds)
    }
}
