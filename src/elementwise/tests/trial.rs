//! Spoils right results, and tallies them with and without the screen.

use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::catalog::Function;
use crate::device::{Device, DeviceChoice, Mode};
use crate::elementwise::bench::{Bench, Candidate, Producer};
use crate::elementwise::score::{Target, Terms};
use crate::elementwise::sweep::sweep;
use crate::elementwise::{Job, screen};
use crate::error::Result;
use crate::findings::{Label, Tally};
use crate::format::{Column, Format};
use crate::inputs::{Generator, Indices, Part, Stream};
use crate::request::{Check, Vendor};

pub const FORMULAS: [&str; 39] = [
    "50*tanh(x/50)",
    "0.5+0.5*erf(x/sqrt(2))",
    "log(1+exp(x))",
    "(exp(2*x)-1)/(exp(2*x)+1)",
    "(1-cos(x))/x^2",
    "x*tanh(log(1+exp(x)))",
    "sqrt(x*x+1)-0.1*x",
    "exp(-x*x/2)/sqrt(2*pi)",
    "tan(atan(x)/3)+lgamma(0.3*abs(x))",
    "asin(x/3)*cosh(x/7)",
    "(0.1*abs(x))^1.7",
    "x^2.2",
    "max(x,0.01*x)",
    "log(sigmoid(x))",
    "log(cosh(x))",
    "log(1-exp(x))",
    "x-tanh(x)",
    "log1p(x/3)-x/3",
    "sin(x/7)*7-atanh(x)",
    "1-sqrt(1-x/3)",
    "fmod(x,2*pi)",
    "x+cos(exp(-x*x))",
    "log(exp(x)+exp(y))",
    "exp(x*y-x*y)",
    "x*y+z/3",
    "1/tanh(x)-1/x",
    "(1+1/x)^x",
    "remainder(x+0.1,pi)",
    "log(normcdf(x))",
    "sigmoid(x)+x*sigmoid(x)*(1-sigmoid(x))",
    "x*x*exp(x)/(exp(x)-1)^2",
    "1/gamma(x)",
    "lgamma(x)+lgamma(y)-lgamma(x+y)",
    "x/(log(x)-log(y))",
    "x*log(x/y)",
    "sin(x*y)/x",
    "(x^y-1)/y",
    "log(exp(x)+exp(y)+exp(z))",
    "atan(x)+atan(2*x)/2+atan(3*x)/3+atan(4*x)/4+atan(5*x)/5",
];

pub struct Trial {
    pub check: Check,
    pub function: Function,
    pub device: Device,
    /// Of this many results, up to nine are spoiled.
    pub rarity: u32,
    /// How far the screen's mean may be from MPFR's, in ULP.
    pub mean_within: f64,
}

impl Trial {
    pub fn new(name: &str, format: Format, device: DeviceChoice) -> Trial {
        let check = Check { dtype: format, ..Check::new(name) };
        Trial {
            function: Function::resolve(name, format).unwrap(),
            check,
            device: Device::open(device).unwrap(),
            rarity: 12,
            mean_within: 1e-6,
        }
    }

    pub fn job(&self) -> Job {
        Job::of(&self.check, self.function.clone()).unwrap()
    }

    pub fn want(&self, input: &[f64]) -> f64 {
        Target::new(&self.function, input).map_or(0.0, |target| target.answer.want)
    }

    /// Whether MPFR can score any result at this input.
    pub fn is_settled(&self, input: &[f64]) -> bool {
        let mut readings = self.function.flushings(input).into_iter().chain([input.to_vec()]);
        readings.all(|input| self.function.evaluate(&input).is_some_and(|truth| truth.binade_known))
    }

    fn name(&self) -> String {
        format!("{} in {}", self.function.name, self.function.input)
    }

    /// Every combination of the values that a sample of the edge inputs could miss.
    fn special_inputs(&self) -> Vec<Vec<f64>> {
        let format = self.function.input;
        let sizes = [0.0, format.min_subnormal(), 1.0, format.max_finite(), f64::INFINITY];
        let values = sizes.into_iter().flat_map(|size| [size, -size]).chain([f64::NAN]);
        (0..self.function.arity).fold(vec![Vec::new()], |inputs, _| {
            let extended = |value| inputs.iter().map(move |input| [&input[..], &[value]].concat());
            values.clone().flat_map(extended).collect()
        })
    }

    /// Edge, random and subnormal inputs that MPFR can settle.
    fn inputs(&self, samples: u64) -> Vec<Vec<f64>> {
        let generator = Generator::new(&self.device, &self.function);
        let of_part = |part: Part| {
            let indices = Indices::sample(0..part.stream.count(), samples, self.check.seed);
            let columns = generator.values(&part.stream, &indices).unwrap();
            (0..columns[0].len())
                .map(move |line| columns.iter().map(|column| column[line]).collect::<Vec<_>>())
        };
        let mut inputs: Vec<_> = self
            .job()
            .inputs
            .generated(samples)
            .into_iter()
            .flat_map(of_part)
            .chain(self.special_inputs())
            .collect();
        inputs.retain(|input| self.is_settled(input));
        inputs
    }

    /// A result that is a step or two off, or if `flushes` has a fault of any kind; or a right one.
    fn spoiled(&self, input: &[f64], flushes: bool, random: &mut ChaCha8Rng) -> f64 {
        let (format, want) = (self.function.output, self.want(input));
        let flushed =
            self.function.flushings(input).choose(random).map_or(want, |it| self.want(it));
        let stepped =
            |want: f64, steps: i64| {
                format.at_rank(format.rank(want).saturating_add(steps).clamp(
                    format.rank(-format.max_finite()) - 1,
                    format.rank(format.max_finite()) + 1,
                ))
            };
        format.nearest(match random.random_range(0..self.rarity) {
            0..4 => stepped(want, random.random_range(-2..=2)),
            4 if flushes => stepped(want, random.random_range(-300..=300)),
            5 if flushes => flushed,
            8 if flushes => stepped(flushed, random.random_range(-3..=3)),
            6 if flushes => [0.0, -0.0, f64::NAN, f64::INFINITY, -format.max_finite(), -want]
                [random.random_range(0..6)],
            7 if flushes => format.decode(random.random::<u64>() >> (64 - format.width())),
            _ => want,
        })
    }

    pub fn tallies(
        &self,
        stream: &Stream,
        results: &[Vec<f64>],
        screened: bool,
    ) -> Result<Vec<Tally>> {
        // The last variant's bound is an intrinsic's where there is one, and those have pieces.
        let variants = [self.function.variants.first(), self.function.variants.last()];
        let variants = [(variants[0], false), (variants[1], true), (variants[1], false)];
        let row = |(column, (variant, flushes)): (&Vec<f64>, _)| Candidate {
            label: Label::default(),
            producer: Producer::Recorded(Column::new(self.function.output, column.clone()).into()),
            terms: Terms {
                bound: self.function.bound(Vendor::Cuda, variant, Mode::Default),
                flushes,
            },
            failure: None,
        };
        let mut bench = Bench::new(
            &self.function,
            &self.device,
            results.iter().zip(variants).map(row).collect(),
            &[stream],
        )?;
        let source = screen::source(&self.function, &bench.bounds(), self.device.is_gpu())
            .filter(|_| screened);
        let program = source.map(|source| self.device.compile(&source)).transpose()?;
        let parts = [Part { name: "given", stream: stream.clone() }];
        Ok(sweep(&self.job(), &mut bench, &parts, program.as_ref(), &())?.tallies)
    }

    /// One row is off by a step or two, and the others have faults of every kind. The second
    /// is taken to flush.
    pub fn assert_agreement(&self, stream: &Stream, inputs: &[Vec<f64>]) {
        let mut random = ChaCha8Rng::seed_from_u64(self.check.seed);
        let results = [false, true, true].map(|flushes| {
            inputs.iter().map(|input| self.spoiled(input, flushes, &mut random)).collect()
        });
        let name = self.name();
        let [screened, exact] = [true, false].map(|screened| {
            self.tallies(stream, &results, screened)
                .unwrap_or_else(|cause| panic!("{name}: {cause}"))
        });
        for (screened, exact) in screened.iter().zip(&exact) {
            self.assert_same_tally(screened, exact);
        }
    }

    pub fn assert_same_tally(&self, found: &Tally, expected: &Tally) {
        let name = self.name();
        let [mut found, mut expected] = [found.clone(), expected.clone()];
        let mean = expected.measured.mean_ulp();
        assert!(
            (found.measured.mean_ulp() - mean).abs() <= self.mean_within.max(1e-15 * mean),
            "the mean of {name} is {}, and not {mean}",
            found.measured.mean_ulp()
        );
        for tally in [&mut found, &mut expected] {
            (tally.measured.sum, tally.profile) = Default::default();
        }
        assert_eq!(found, expected, "{name}");
    }

    pub fn assert_agreement_on_generated_inputs(&self, samples: u64) {
        let inputs = self.inputs(samples);
        self.assert_agreement(&Stream::of_inputs(&inputs, self.function.arity), &inputs);
    }

    pub fn run_from(&self, first: u64, count: u64) -> (Stream, Vec<Vec<f64>>) {
        (
            Stream::Grid(vec![(first, count)]),
            (first..first + count).map(|bits| vec![self.function.input.decode(bits)]).collect(),
        )
    }
}
