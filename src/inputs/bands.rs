//! The regions that random inputs are drawn from. Random bit patterns barely test most functions,
//! so the regions follow the domain, and aim at results of every size.

use bytemuck::{Pod, Zeroable};

use super::Stream;
use super::landmarks::{Kind, Landmarks, kind_at};
use super::range::{Interval, Ranges};
use crate::catalog::{Function, Regions};
use crate::format::power_of_two;

/// The numbers in these two are shared with `kernels/generate.cuh`.
#[derive(Clone, Copy)]
enum Spread {
    ByBits = 0,
    ByValue = 1,
    Whole = 2,
}

#[derive(Clone, Copy)]
enum Relation {
    Free = 0,
    Power = 1,
    WholePower = 2,
    Product = 3,
    Quotient = 4,
    Ratio = 5,
    Cancelling = 6,
}

#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
struct Axis {
    spread: u64,
    low: f64,
    high: f64,
    low_rank: i64,
    high_rank: i64,
}

#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct Band {
    axes: [Axis; 3],
    relation: u64,
    low: f64,
    high: f64,
}

type Draw = (Spread, Interval);
/// A relation, and the range of the power of two that it aims at.
type Aim = (Relation, f64, f64);

const FREE: Aim = (Relation::Free, 0.0, 0.0);
const ANY: Draw = (Spread::ByBits, Interval::EVERYTHING);

fn bits(low: f64, high: f64) -> Draw {
    (Spread::ByBits, Interval { low, high })
}

fn values(low: f64, high: f64) -> Draw {
    (Spread::ByValue, Interval { low, high })
}

fn either_sign(draw: Draw) -> [Draw; 2] {
    [draw, (draw.0, draw.1.negated())]
}

struct Bands<'a> {
    function: &'a Function,
    ranges: &'a Ranges,
    /// What an integer argument is drawn from.
    integers: Interval,
    bands: Vec<Band>,
}

impl<'a> Bands<'a> {
    fn new(function: &'a Function, ranges: &'a Ranges) -> Bands<'a> {
        let everyday = function.whole().map(|whole| {
            let [low, high] = whole.everyday.map(f64::from);
            let asked = ranges.of(whole.position);
            Interval { low, high }.intersect(asked).map_or(asked, |_| Interval { low, high })
        });
        let integers = everyday.unwrap_or(Interval::EVERYTHING);
        Bands { function, ranges, integers, bands: Vec::new() }
    }

    /// Integers past the everyday ones. A high power stays in range only for a base near 1.
    fn large_integers(&mut self, position: usize) {
        let asked = self.ranges.of(position);
        let farthest = asked.high.max(-asked.low);
        if self.integers.intersect(asked) == Some(asked) {
            return;
        }
        for size in [12, 16, 20, 24, 28, 32].map(power_of_two) {
            self.integers = Interval { low: -size, high: size };
            let near_one = values(1.0 - 64.0 / size.min(farthest), 1.0 + 64.0 / size.min(farthest));
            [ANY, near_one].into_iter().for_each(|draw| self.add(&[draw], FREE));
        }
    }

    /// Adds a band, less what lies outside the ranges. Missing draws repeat the last.
    fn add(&mut self, draws: &[Draw], (relation, low, high): Aim) {
        let format = self.function.input;
        let finite = Interval { low: -format.max_finite(), high: format.max_finite() };
        let mut axes = [Axis::zeroed(); 3];
        for (argument, axis) in axes.iter_mut().enumerate().take(self.function.arity) {
            let (spread, interval) = match self.function.whole() {
                Some(whole) if whole.position == argument => (Spread::Whole, self.integers),
                _ => draws[argument.min(draws.len() - 1)],
            };
            let kept = interval
                .intersect(finite)
                .and_then(|kept| kept.intersect(self.ranges.of(argument)));
            let Some(kept) = kept else { return };
            let (low, high) = (format.nearest(kept.low), format.nearest(kept.high));
            *axis = Axis {
                spread: spread as u64,
                low,
                high,
                low_rank: format.rank(low),
                high_rank: format.rank(high),
            };
        }
        self.bands.push(Band { axes, relation: relation as u64, low, high });
    }

    fn add_each(&mut self, draws: impl IntoIterator<Item = Draw>, rest: &[Draw], aim: Aim) {
        draws.into_iter().for_each(|first| self.add(&[&[first], rest].concat(), aim));
    }

    fn one_argument(&mut self, landmarks: &Landmarks) {
        for live in landmarks.live() {
            let near_one = either_sign(bits(2.4e-4, 1e6));
            let draws = [
                ANY,
                ANY,
                near_one[0],
                near_one[1],
                values(-2.0, 2.0),
                values(-12.0, 12.0),
                values(-1e3, 1e3),
            ];
            let within = |(spread, interval): Draw| Some((spread, interval.intersect(live)?));
            self.add_each(draws.into_iter().filter_map(within), &[], FREE);
        }
    }

    fn several_arguments(&mut self) {
        let format = self.function.output;
        let (precision, positive) = (f64::from(format.precision()), bits(0.0, f64::INFINITY));
        let every_size = |relation| {
            (relation, f64::from(format.emin()) - precision - 2.0, f64::from(format.emax() + 3))
        };
        let moderate = either_sign(bits(1e-3, 1e3));
        self.add(&[values(-10.0, 10.0)], FREE);
        match self.function.regions {
            Regions::Power => {
                let bases = [
                    positive,
                    positive,
                    values(0.5, 2.0),
                    values(0.5, 2.0),
                    values(0.98, 1.02),
                    values(0.0, 100.0),
                ];
                self.add_each(bases, &[ANY], every_size(Relation::Power));
                self.add_each([positive, moderate[0]], &[ANY], (Relation::Power, -4.0, 4.0));
                self.add(&[values(0.0, 10.0), values(-10.0, 10.0)], FREE);
                self.add(&[moderate[1], ANY], every_size(Relation::WholePower));
            }
            Regions::Product => self.add_each([ANY; 4], &[ANY], every_size(Relation::Product)),
            Regions::Quotient => self.add_each([ANY; 4], &[ANY], every_size(Relation::Quotient)),
            Regions::Fused => {
                let wide =
                    either_sign(bits(format.min_normal().sqrt(), format.max_finite().sqrt()));
                self.add_each(wide, &[wide[0], ANY], (Relation::Cancelling, -precision - 4.0, 0.0));
                self.add_each(wide, &[wide[1], ANY], (Relation::Cancelling, 0.0, precision + 4.0));
            }
            Regions::Whole(_) => {
                let others = [values(-2.0, 2.0), values(-200.0, 200.0), moderate[0], moderate[1]];
                others.into_iter().for_each(|draw| self.add(&[draw], FREE));
            }
            Regions::Plain | Regions::Periodic | Regions::Ratio => {
                self.add_each(
                    [ANY, moderate[0], moderate[1]],
                    &[ANY],
                    (Relation::Ratio, -3.0, 3.0),
                );
                self.add_each(
                    [ANY, ANY],
                    &[ANY],
                    (Relation::Ratio, -precision - 4.0, precision + 4.0),
                );
            }
        }
    }
}

pub fn random(function: &Function, ranges: &Ranges, landmarks: &Landmarks) -> Vec<Band> {
    let mut bands = Bands::new(function, ranges);
    bands.add(&[ANY], FREE);
    if function.arity == 1 {
        bands.one_argument(landmarks)
    } else {
        bands.several_arguments()
    }
    if let Some(whole) = function.whole() {
        bands.large_integers(whole.position);
    }
    bands.bands
}

/// Subnormal inputs, and inputs with subnormal results.
pub fn subnormal(function: &Function, ranges: &Ranges, landmarks: &Landmarks) -> Vec<Band> {
    let mut bands = Bands::new(function, ranges);
    let (input, output) = (function.input, function.output);
    let tiny = either_sign(bits(input.min_subnormal(), input.min_normal() - input.min_subnormal()));
    let barely_normal = bits(-16.0 * input.min_normal(), 16.0 * input.min_normal());
    let partners = [ANY, values(-2.0, 2.0), barely_normal];
    for position in 0..function.arity {
        for (tiny, partner) in
            tiny.into_iter().flat_map(|tiny| partners.map(|partner| (tiny, partner)))
        {
            let mut draws = [partner; 3];
            draws[position] = tiny;
            bands.add(&draws, FREE);
        }
    }
    let underflowing = |relation| {
        (
            relation,
            f64::from(output.emin() - output.precision() as i32 - 1),
            f64::from(output.emin() + 1),
        )
    };
    match function.regions {
        _ if function.arity == 1 => {
            let stretches = landmarks.of_kind(Kind::Subnormal).take(16);
            bands.add_each(stretches.flat_map(|stretch| [(Spread::ByBits, stretch); 3]), &[], FREE);
        }
        Regions::Power | Regions::Product | Regions::Quotient
            if !can_underflow(function, ranges) => {}
        Regions::Power => {
            let bases = [bits(0.0, f64::INFINITY), values(0.5, 2.0)].repeat(6);
            bands.add_each(bases, &[ANY], underflowing(Relation::Power));
        }
        Regions::Product => bands.add_each([ANY; 12], &[ANY], underflowing(Relation::Product)),
        Regions::Quotient => bands.add_each([ANY; 12], &[ANY], underflowing(Relation::Quotient)),
        _ => bands.add_each([barely_normal; 4], &[], FREE),
    }
    bands.bands
}

/// Whether a power, product or quotient gets below the normal numbers within the ranges. Its size
/// is least at their ends, or nearest to zero.
fn can_underflow(function: &Function, ranges: &Ranges) -> bool {
    let format = function.input;
    let [xs, ys] = [0, 1].map(|argument| {
        let Interval { low, high } = ranges.of(argument);
        let extremes = [-format.max_finite(), format.min_subnormal(), format.max_finite()];
        extremes.map(|value| format.nearest(value.clamp(low, high)))
    });
    let is_tiny =
        |x: f64, y| matches!(kind_at(function, &[x.abs(), y]), Kind::Subnormal | Kind::Zero);
    xs.into_iter().any(|x| ys.into_iter().any(|y| is_tiny(x, y)))
}

/// Everyday inputs within the domain and the ranges, which is what speed is measured on.
pub fn ordinary(function: &Function, ranges: &Ranges, count: u64, seed: u64) -> Stream {
    let in_domain = |&(_, Interval { low, high }): &Draw| {
        [low, high].iter().all(|&end| {
            kind_at(function, &[function.input.nearest(end); 3][..function.arity]) == Kind::Normal
        })
    };
    let candidates = [values(0.3, 4.1), values(0.1, 0.9), values(1.1, 4.1), values(-4.1, -0.3)];
    let everyday = candidates.into_iter().find(in_domain).unwrap_or(candidates[0]);
    let draws =
        ranges.intervals.map(|range| range.map_or(everyday, |range| (Spread::ByValue, range)));
    let mut bands = Bands::new(function, ranges);
    bands.add(&draws, FREE);
    if bands.bands.is_empty() {
        bands.ranges = &Ranges { intervals: [None; 3], whole: None };
        bands.add(&[everyday], FREE);
    }
    Stream::Drawn { bands: bands.bands, count, seed }
}
