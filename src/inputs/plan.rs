//! Turns a check's options into the inputs that it judges.

use rand::{RngExt, SeedableRng};

use super::conflicts::{refuse_conflicts, refuse_outside_domain};
use super::landmarks::Landmarks;
use super::range::Ranges;
use super::stream::Stream;
use super::{bands, corpus, edge};
use crate::catalog::Function;
use crate::error::{Result, usage};
use crate::files::read_recording;
use crate::format::{Column, Format};
use crate::request::Check;

const KINDS: [&str; 4] = ["edge", "corpus", "random", "subnormal"];
/// The default number of inputs: on a GPU, on the CPU, and where MPFR scores every one.
const USUAL_INPUTS: [u64; 3] = [1 << 32, 1 << 22, 1 << 17];
const BRIEF_INPUTS: u64 = 1 << 28;
/// Days of work on any device.
const MOST_INPUTS: u64 = 1 << 52;

pub struct Part {
    /// The kind of data, as reports name it.
    pub name: &'static str,
    pub stream: Stream,
}

pub struct Plan {
    pub parts: Vec<Part>,
    pub exhaustive: bool,
    /// Results that came with the inputs, which are then the only part.
    pub recorded: Vec<(String, Column)>,
}

/// The options that choose inputs, checked against each other.
pub struct Request<'a> {
    check: &'a Check,
    function: &'a Function,
    pub ranges: Ranges,
    pub at: Option<Vec<f64>>,
    also: Vec<Vec<f64>>,
}

impl<'a> Request<'a> {
    pub fn new(check: &'a Check, function: &'a Function) -> Result<Request<'a>> {
        refuse_conflicts(check)?;
        if let Some(kind) = check.data.iter().find(|kind| !KINDS.contains(&kind.as_str())) {
            return Err(usage!(
                "there is no --data {kind:?} for {}; the kinds are {}",
                function.name,
                KINDS.join(", ")
            ));
        }
        let options = &check.elementwise;
        let input = |option: &str, texts: &[&str]| {
            if texts.len() != function.arity {
                return Err(usage!(
                    "{option} has {} value(s), but {} takes {}",
                    texts.len(),
                    function.name,
                    function.arity
                ));
            }
            texts
                .iter()
                .map(|text| function.input.parse(text))
                .collect::<Result<Vec<_>>>()
                .and_then(|input| refuse_outside_domain(function, |at| input[at]).map(|()| input))
                .map_err(|cause| cause.within(option))
        };
        let at: Vec<_> = options.at.iter().map(String::as_str).collect();
        let request = Request {
            check,
            function,
            ranges: Ranges::parse(&options.range, function.arity, function.input)?
                .within_domain(function)?,
            at: (!at.is_empty()).then(|| input("--at", &at)).transpose()?,
            also: options
                .also
                .iter()
                .map(|text| input("--also", &text.split(',').collect::<Vec<_>>()))
                .collect::<Result<_>>()?,
        };
        request.refuse_the_impossible().map(|()| request)
    }

    fn refuse_the_impossible(&self) -> Result<()> {
        let (function, options) = (self.function, &self.check.elementwise);
        if options.search.is_some()
            && function.output == Format::F64
            && function.input != Format::F64
        {
            return Err(usage!(
                "--search cannot take effect on {}, which is exact; use --exhaustive",
                function.name
            ));
        }
        let asked = if options.exhaustive {
            self.every_input()
        } else {
            options.samples.unwrap_or(0).into()
        };
        if asked > u128::from(MOST_INPUTS) {
            let hint = if options.exhaustive {
                "narrow it with --range, or use --search"
            } else {
                "lower --samples"
            };
            return Err(usage!(
                "{} in {} would take {:.1e} inputs, and the limit is 2^52; {hint}",
                function.name,
                function.input,
                asked as f64
            ));
        }
        Ok(())
    }

    /// How many inputs there are within the ranges.
    fn every_input(&self) -> u128 {
        let values = |argument| {
            self.ranges
                .bit_runs(argument, self.function.input)
                .iter()
                .map(|run| run.1)
                .sum::<u128>()
        };
        (0..self.function.arity).map(values).fold(1, u128::saturating_mul)
    }

    pub fn wants(&self, kind: &str) -> bool {
        self.check.data.is_empty() || self.check.data.iter().any(|asked| asked == kind)
    }

    pub fn plan(&self, on_gpu: bool) -> Result<Plan> {
        let (check, options) = (self.check, &self.check.elementwise);
        let listed = |name, inputs: &[Vec<f64>]| Part {
            name,
            stream: Stream::of_inputs(inputs, self.function.arity),
        };
        let usual = if self.function.takes_an_order() {
            1 << 12
        } else if self.function.screen().is_none() {
            USUAL_INPUTS[2]
        } else {
            USUAL_INPUTS[usize::from(!on_gpu)]
        };
        let usual = if options.brief { usual.min(BRIEF_INPUTS) } else { usual };
        let unsaid = options.samples.is_none() && check.data.is_empty() && options.search.is_none();
        let mut plan = Plan { parts: Vec::new(), exhaustive: false, recorded: Vec::new() };
        if let Some(input) = &self.at {
            plan.parts.push(listed("given", std::slice::from_ref(input)));
        } else if !check.recorded.is_empty() || !check.input.is_empty() {
            plan = self.files()?;
        } else if options.exhaustive || (unsaid && self.every_input() <= u128::from(usual)) {
            plan = Plan { parts: self.grids(), exhaustive: true, ..plan };
        } else {
            // A search brings its own inputs, and these are then only for the counts.
            let usual = if options.search.is_some() { usual.min(1 << 26) } else { usual };
            plan.parts = self.generated(options.samples.unwrap_or(usual));
        }
        let uncovered =
            self.also.iter().filter(|input| !(plan.exhaustive && self.ranges.hold(input)));
        plan.parts.push(listed("given", &uncovered.cloned().collect::<Vec<_>>()));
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
        let (function, format) = (self.function, self.function.input);
        let mut random = rand::rngs::ChaCha8Rng::seed_from_u64(self.check.seed);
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

    fn files(&self) -> Result<Plan> {
        let formats = (self.function.input, self.function.output);
        let mut recording =
            read_recording(&self.check.recorded, &self.check.input, self.function.arity, formats)?;
        let asked = Ranges::parse(&self.check.elementwise.range, self.function.arity, formats.0)?;
        if asked != Ranges::default() {
            let input = |line: u64| {
                recording.arguments.iter().map(|column| column.get(line)).collect::<Vec<_>>()
            };
            let lines = 0..recording.arguments[0].count();
            let kept: Vec<_> = lines.filter(|&line| asked.hold(&input(line))).collect();
            for column in recording
                .arguments
                .iter_mut()
                .chain(recording.results.iter_mut().map(|(_, column)| column))
            {
                *column = Column::new(column.format(), kept.iter().map(|&line| column.get(line)));
            }
        }
        for line in 0..recording.arguments[0].count() {
            refuse_outside_domain(self.function, |at| recording.arguments[at].get(line))
                .map_err(|cause| cause.within(format!("input {} of the file", line + 1)))?;
        }
        let part = Part { name: "file", stream: Stream::Listed(recording.arguments) };
        Ok(Plan { parts: vec![part], exhaustive: false, recorded: recording.results })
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
        let (function, ranges) = (self.function, &self.ranges);
        let landmarks = Landmarks::of(function);
        let bands = |kind, make: fn(_, _, _) -> _| {
            if self.wants(kind) { make(function, ranges, &landmarks) } else { Vec::new() }
        };
        let (random, subnormal) =
            (bands("random", bands::random), bands("subnormal", bands::subnormal));
        let subnormal_share = match (random.is_empty(), subnormal.is_empty()) {
            (_, true) => 0,
            (true, false) => samples,
            (false, false) => samples / 8,
        };
        let random_share = if random.is_empty() { 0 } else { samples - subnormal_share };
        let mut corpus = corpus::corpus(function);
        corpus.retain(|input| self.wants("corpus") && ranges.hold(input));
        let edge =
            if self.wants("edge") { edge::edge(function, ranges, &landmarks) } else { Vec::new() };
        let streams = [
            Stream::of_inputs(&edge, function.arity),
            Stream::of_inputs(&corpus, function.arity),
            Stream::Drawn { bands: random, count: random_share, seed: self.check.seed },
            Stream::Drawn { bands: subnormal, count: subnormal_share, seed: !self.check.seed },
        ];
        KINDS
            .into_iter()
            .zip(streams)
            .map(|(name, stream)| Part { name, stream })
            .filter(|part| part.stream.count() > 0)
            .collect()
    }
}
