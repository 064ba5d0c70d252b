//! The inputs that an elementwise check judges.

use std::path::PathBuf;

use rand::{RngExt, SeedableRng};

use super::landmarks::Landmarks;
use super::range::Ranges;
use super::resolve::refuse_outside_domain;
use super::stream::Stream;
use super::{bands, corpus, edge};
use crate::catalog::Function;
use crate::error::{Result, usage};
use crate::files::read_recording;
use crate::format::Column;

/// The default number of inputs: on a GPU, on the CPU, and where MPFR scores every one.
const USUAL_INPUTS: [u64; 3] = [1 << 32, 1 << 22, 1 << 17];

pub struct Part {
    /// The kind of data, as reports name it.
    pub name: &'static str,
    pub stream: Stream,
}

/// The inputs on one kind of device.
pub struct Parts {
    pub parts: Vec<Part>,
    pub exhaustive: bool,
    /// Results that came with the inputs, which are then the only part.
    pub recorded: Vec<(String, Column)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Edge,
    Corpus,
    Random,
    Subnormal,
}

impl Kind {
    pub const ALL: [Kind; 4] = [Kind::Edge, Kind::Corpus, Kind::Random, Kind::Subnormal];

    pub fn name(self) -> &'static str {
        ["edge", "corpus", "random", "subnormal"][self as usize]
    }
}

/// Where the inputs come from.
pub enum Origin {
    /// The one input of `--at`.
    One(Vec<f64>),
    /// The lines of files that lie within these ranges.
    Files {
        recorded: Vec<PathBuf>,
        inputs: Vec<PathBuf>,
        within: Ranges,
    },
    Every,
    /// This many samples, beside the edge and corpus inputs.
    Drawn(u64),
    /// As many as is usual on the device, up to `most`; every input if there are no more than
    /// that, and they `may_enumerate`.
    Usual {
        most: u64,
        may_enumerate: bool,
    },
}

pub struct Selection {
    pub function: Function,
    pub origin: Origin,
    pub ranges: Ranges,
    pub kinds: Vec<Kind>,
    pub seed: u64,
    /// Inputs to judge beside the others.
    pub(super) also: Vec<Vec<f64>>,
}

impl Selection {
    /// How many inputs there are within the ranges.
    pub(super) fn every_input(&self) -> u128 {
        let values = |argument| {
            self.ranges
                .bit_runs(argument, self.function.input)
                .iter()
                .map(|run| run.1)
                .sum::<u128>()
        };
        (0..self.function.arity).map(values).fold(1, u128::saturating_mul)
    }

    /// The one input of `--at`.
    pub fn only_input(&self) -> Option<&[f64]> {
        if let Origin::One(input) = &self.origin { Some(input) } else { None }
    }

    pub fn has_recorded_results(&self) -> bool {
        matches!(&self.origin, Origin::Files { recorded, .. } if !recorded.is_empty())
    }

    fn usual_count(&self, on_gpu: bool) -> u64 {
        if self.function.takes_an_order() {
            1 << 12
        } else if self.function.screen().is_none() {
            USUAL_INPUTS[2]
        } else {
            USUAL_INPUTS[usize::from(!on_gpu)]
        }
    }

    pub fn plan(&self, on_gpu: bool) -> Result<Parts> {
        let listed = |inputs: &[Vec<f64>]| Part {
            name: "given",
            stream: Stream::of_inputs(inputs, self.function.arity),
        };
        let some = |parts| Parts { parts, exhaustive: false, recorded: Vec::new() };
        let every = || Parts { exhaustive: true, ..some(self.grids()) };
        let mut plan = match &self.origin {
            Origin::One(input) => some(vec![listed(std::slice::from_ref(input))]),
            Origin::Files { recorded, inputs, within } => self.files(recorded, inputs, within)?,
            Origin::Every => every(),
            &Origin::Drawn(samples) => some(self.generated(samples)),
            &Origin::Usual { most, may_enumerate } => match self.usual_count(on_gpu).min(most) {
                usual if may_enumerate && self.every_input() <= u128::from(usual) => every(),
                usual => some(self.generated(usual)),
            },
        };
        let uncovered =
            self.also.iter().filter(|input| !(plan.exhaustive && self.ranges.hold(input)));
        plan.parts.push(listed(&uncovered.cloned().collect::<Vec<_>>()));
        plan.parts.retain(|part| part.stream.count() > 0);
        if plan.parts.is_empty() {
            return Err(usage!(
                "there are no inputs to judge: none of those asked for lies within the range"
            ));
        }
        Ok(plan)
    }

    /// Inputs from all over the ranges that need no device to make.
    pub fn spot_checks(&self) -> Vec<Part> {
        let (function, format) = (&self.function, self.function.input);
        let mut random = rand::rngs::ChaCha8Rng::seed_from_u64(self.seed);
        let mut value = |argument: usize| {
            let range = self.ranges.of(argument);
            let [low, high] = [range.low, range.high]
                .map(|end| end.clamp(-format.max_finite(), format.max_finite()));
            match random.random::<bool>() && (high - low).is_finite() {
                true => format.nearest(random.random_range(low..=high)),
                false => format.at_rank(random.random_range(format.rank(low)..=format.rank(high))),
            }
        };
        let mut kept = |argument| self.ranges.nearest(argument, value(argument));
        let spread: Vec<Vec<f64>> =
            (0..512).map(|_| (0..function.arity).map(&mut kept).collect()).collect();
        let edge = edge::edge(function, &self.ranges, &Landmarks::default());
        [("random", spread), ("edge", edge)]
            .into_iter()
            .map(|(name, inputs)| Part { name, stream: Stream::of_inputs(&inputs, function.arity) })
            .collect()
    }

    fn files(&self, recorded: &[PathBuf], inputs: &[PathBuf], within: &Ranges) -> Result<Parts> {
        let formats = (self.function.input, self.function.output);
        let mut recording = read_recording(recorded, inputs, self.function.arity, formats)?;
        if *within != Ranges::default() {
            let input = |line: u64| {
                recording.arguments.iter().map(|column| column.get(line)).collect::<Vec<_>>()
            };
            let lines = 0..recording.arguments[0].count();
            let kept: Vec<_> = lines.filter(|&line| within.hold(&input(line))).collect();
            for column in recording
                .arguments
                .iter_mut()
                .chain(recording.results.iter_mut().map(|(_, column)| column))
            {
                *column = Column::new(column.format(), kept.iter().map(|&line| column.get(line)));
            }
        }
        for line in 0..recording.arguments[0].count() {
            refuse_outside_domain(&self.function, |at| recording.arguments[at].get(line))
                .map_err(|cause| cause.within(format!("input {} of the file", line + 1)))?;
        }
        let part = Part { name: "file", stream: Stream::Listed(recording.arguments) };
        Ok(Parts { parts: vec![part], exhaustive: false, recorded: recording.results })
    }

    fn grids(&self) -> Vec<Part> {
        let mut grids = vec![Vec::new()];
        for argument in 0..self.function.arity {
            let runs = self.ranges.bit_runs(argument, self.function.input);
            let extend = |grid: &Vec<_>| {
                runs.iter()
                    .map(|&(first, count)| [grid.as_slice(), &[(first, count as u64)]].concat())
                    .collect::<Vec<_>>()
            };
            grids = grids.iter().flat_map(extend).collect();
        }
        let stream = |runs| match self.ranges.whole {
            Some(position) => Stream::WholeGrid(runs, position),
            None => Stream::Grid(runs),
        };
        grids.into_iter().map(|runs| Part { name: "exhaustive", stream: stream(runs) }).collect()
    }

    /// The edge, corpus, random and subnormal inputs that were asked for, with `samples` of the last two.
    pub fn generated(&self, samples: u64) -> Vec<Part> {
        let (function, ranges) = (&self.function, &self.ranges);
        let landmarks = Landmarks::of(function);
        let bands = |kind, make: fn(_, _, _) -> _| {
            if self.kinds.contains(&kind) { make(function, ranges, &landmarks) } else { Vec::new() }
        };
        let (random, subnormal) =
            (bands(Kind::Random, bands::random), bands(Kind::Subnormal, bands::subnormal));
        let subnormal_share = match (random.is_empty(), subnormal.is_empty()) {
            (_, true) => 0,
            (true, false) => samples,
            (false, false) => samples / 8,
        };
        let random_share = if random.is_empty() { 0 } else { samples - subnormal_share };
        let mut corpus = corpus::corpus(function);
        corpus.retain(|input| self.kinds.contains(&Kind::Corpus) && ranges.hold(input));
        let edge = if self.kinds.contains(&Kind::Edge) {
            edge::edge(function, ranges, &landmarks)
        } else {
            Vec::new()
        };
        let streams = [
            Stream::of_inputs(&edge, function.arity),
            Stream::of_inputs(&corpus, function.arity),
            Stream::Drawn { bands: random, count: random_share, seed: self.seed },
            Stream::Drawn { bands: subnormal, count: subnormal_share, seed: !self.seed },
        ];
        Kind::ALL
            .into_iter()
            .zip(streams)
            .map(|(kind, stream)| Part { name: kind.name(), stream })
            .filter(|part| part.stream.count() > 0)
            .collect()
    }
}
