//! Inputs where implementations go wrong: special values crossed, thresholds, zeros, exact cases,
//! near-multiples of π/2, and bases near 1 with large exponents.

use std::f64::consts::{E, FRAC_PI_2, SQRT_2};

use rayon::prelude::*;
use rug::Float;
use rug::float::Constant;

use super::landmarks::Landmarks;
use super::range::Ranges;
use crate::catalog::{Function, Regions};
use crate::format::{Format, Rounding, power_of_two};

/// Everyday values come first, since a failure's first example is the one that is shown.
fn special_values(format: Format) -> Vec<f64> {
    let whole = power_of_two(format.precision() as i32);
    let epsilon = 2.0 / whole;
    let sizes = [
        [2.0, 3.0, 4.0, 1.0, 0.5, 1.5, 2.5, 10.0, 13.0, 0.1, 1.0 / 3.0, 100.0].as_slice(),
        &[
            0.0,
            f64::INFINITY,
            format.max_finite(),
            format.max_finite() / 2.0,
            format.max_finite().sqrt(),
        ],
        &[
            format.min_normal(),
            format.min_normal() / 2.0,
            format.min_normal() - format.min_subnormal(),
        ],
        &[
            format.min_subnormal(),
            3.0 * format.min_subnormal(),
            2.0 * format.min_normal(),
            format.min_normal().sqrt(),
        ],
        &[
            1.0 + epsilon,
            1.0 - epsilon / 2.0,
            epsilon / 2.0,
            whole - 1.0,
            whole,
            whole / 2.0 - 0.5,
            2147483648.0,
        ],
    ];
    let signed = sizes.concat().into_iter().flat_map(|size| [size, -size]);
    signed.chain([f64::NAN]).map(|value| format.nearest(value)).collect()
}

/// `value` and the floats within `reach` steps of it.
fn around(format: Format, value: f64, reach: i64) -> impl Iterator<Item = f64> {
    let (rank, last) = (format.rank(value), format.rank(format.max_finite()));
    (rank - reach..=rank + reach)
        .filter(move |rank| (!last..=last).contains(rank))
        .map(move |rank| format.at_rank(rank))
}

fn around_landmarks(format: Format, landmarks: &Landmarks, reach: i64) -> Vec<f64> {
    landmarks
        .stretches
        .iter()
        .skip(1)
        .flat_map(|(stretch, _)| around(format, stretch.low, reach))
        .collect()
}

/// In each binade, the float whose distance from a multiple of π/2 is among the least: the
/// denominator of a convergent of the continued fraction of `2^scale / (π/2)`.
fn hardest_reductions(format: Format) -> Vec<f64> {
    let precision = format.precision();
    let per_quarter_turn =
        2u32 / Float::with_val(format.emax() as u32 + 4 * precision, Constant::Pi);
    let hardest = |scale: i32| {
        let mut rest = Float::with_val(4 * precision, (per_quarter_turn.clone() << scale).fract());
        let (mut before, mut denominator) = (0.0, 1.0);
        loop {
            rest.recip_mut();
            let next = rest.to_f64().floor() * denominator + before;
            if next.is_nan() || next >= power_of_two(precision as i32) {
                return denominator * power_of_two(scale);
            }
            (before, denominator) = (denominator, next);
            rest.fract_mut();
        }
    };
    (2 - precision as i32..=format.emax() + 1 - precision as i32).map(hardest).collect()
}

/// Midpoints between neighbours in `output`, where a conversion that rounds twice goes wrong.
fn midpoints(output: Format) -> Vec<f64> {
    let floats = [0.0, output.min_normal(), 1.0, output.max_finite()]
        .into_iter()
        .flat_map(|value| around(output, value, 3));
    floats
        .map(|value| value + output.ulp_at(output.binade_of(&Float::with_val(53, value))) / 2.0)
        .collect()
}

fn one_argument(function: &Function, landmarks: &Landmarks) -> Vec<f64> {
    let format = function.input;
    let small = (1..=130).map(f64::from);
    let mut sizes: Vec<f64> =
        small.clone().flat_map(|n| [n, n - 0.5, n * n, n * n * n, n / 8.0]).collect();
    sizes.extend((-45..=45).map(|power| {
        format.parse_rounded(&format!("1e{power}"), Rounding::Nearest).unwrap_or(1.0)
    }));
    let binades = format.emin() + 1 - format.precision() as i32..=format.emax();
    sizes.extend(
        binades
            .map(power_of_two)
            .chain((8..64).map(|power| power_of_two(power) - 1.0))
            .chain([E, SQRT_2]),
    );
    if function.regions == Regions::Periodic {
        sizes.extend(small.map(|n| n * FRAC_PI_2).chain(hardest_reductions(format)));
    }
    sizes.extend(&landmarks.sign_changes);
    if function.output != format {
        sizes.extend(midpoints(function.output));
    }
    let sizes = sizes.into_iter().map(|size| format.nearest(size)).filter(|size| size.is_finite());
    let nearby = sizes.flat_map(|size| [size, -size]).flat_map(|value| around(format, value, 1));
    special_values(format)
        .into_iter()
        .chain(around_landmarks(format, landmarks, 4))
        .chain(nearby)
        .collect()
}

fn two_arguments(function: &Function) -> Vec<Vec<f64>> {
    let format = function.input;
    let cross = |xs: &[f64], ys: &[f64]| {
        xs.iter().flat_map(|&x| ys.iter().map(move |&y| vec![x, y])).collect::<Vec<_>>()
    };
    let specials = special_values(format);
    let small: Vec<f64> = (0..=16).flat_map(|n| [n, -n]).map(f64::from).collect();
    let mut inputs = [cross(&specials, &specials), cross(&small, &small)].concat();
    let mut surveyed =
        vec![2.0, 10.0, 0.3, -3.0, 7.0 * format.min_normal(), format.max_finite() / 7.0];
    let distances =
        (1..format.precision() as i32).step_by(3).chain([format.precision() as i32 - 1]);
    let near_one: Vec<f64> = distances
        .flat_map(|bit| [1.0 + power_of_two(-bit), 1.0 - power_of_two(-bit - 1)])
        .collect();
    if function.whole().is_some_and(|whole| whole.position == 1 && !whole.is_order) {
        let sizes = (5..=31).map(power_of_two).flat_map(|size| [size - 1.0, size]);
        let integers: Vec<f64> = sizes.flat_map(|size| [size, -size]).collect();
        let bases: Vec<f64> = near_one.iter().flat_map(|&size| [size, -size]).collect();
        inputs.extend(cross(&bases, &integers));
    }
    if function.regions == Regions::Power {
        surveyed.extend(near_one);
        let exponents: Vec<f64> = (format.emin() - format.precision() as i32..=format.emax() + 1)
            .map(f64::from)
            .collect();
        let squares: Vec<f64> = small.iter().map(|n| n * n).collect();
        inputs.extend(
            [cross(&[2.0, -2.0], &exponents), cross(&squares, &[0.5, -0.5, 1.5, 2.5, 0.25])]
                .concat(),
        );
    }
    if !function.takes_an_order() {
        let thresholds =
            |x: f64| cross(&[x], &around_landmarks(format, &Landmarks::survey(function, &[x]), 2));
        inputs.par_extend(surveyed.into_par_iter().map(|x| format.nearest(x)).flat_map(thresholds));
    }
    inputs
}

fn three_arguments(format: Format) -> Vec<Vec<f64>> {
    let values: Vec<f64> = special_values(format)
        .chunks(2)
        .step_by(2)
        .flatten()
        .copied()
        .chain([1.0, f64::INFINITY, f64::NEG_INFINITY])
        .collect();
    let pairs = values.iter().flat_map(|&x| values.iter().map(move |&y| (x, y)));
    let triples = |(x, y): (f64, f64)| {
        values.iter().copied().chain([format.nearest(-x * y)]).map(move |z| vec![x, y, z])
    };
    // The crossing takes only half of the special values, so each also stands among ordinary ones.
    let alone = |value| [vec![value, 2.0, 3.0], vec![2.0, value, 3.0], vec![2.0, 3.0, value]];
    pairs.flat_map(triples).chain(special_values(format).into_iter().flat_map(alone)).collect()
}

pub fn edge(function: &Function, ranges: &Ranges, landmarks: &Landmarks) -> Vec<Vec<f64>> {
    let format = function.input;
    let mut inputs = match function.arity {
        1 => one_argument(function, landmarks).into_iter().map(|x| vec![x]).collect(),
        2 => two_arguments(function),
        _ => three_arguments(format),
    };
    let corner = |choice: usize| {
        let end = |argument: usize| {
            [ranges.of(argument).low, ranges.of(argument).high][choice >> argument & 1]
        };
        (0..function.arity).map(end).collect::<Vec<_>>()
    };
    inputs.extend((0..1 << function.arity).map(corner));
    inputs.iter_mut().flatten().for_each(|value| *value = format.nearest(*value));
    let mut seen = std::collections::HashSet::new();
    inputs.retain(|input| {
        ranges.hold(input)
            && seen.insert(input.iter().map(|&value| format.encode(value)).collect::<Vec<_>>())
    });
    inputs
}
