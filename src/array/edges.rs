//! The edge shapes, which take each axis through a kernel's vector paths, tails and block edges,
//! and the kinds of data that a shape runs by default.

use super::catalog::{BINS, Geometry};
use super::inputs::{Data, Problem, Terms};
use crate::request::Check;

/// Multiples of each usual vector and tile, and their neighbours.
const SHORT: [u64; 23] =
    [2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257];
/// The most terms on which every kind of data is cheap.
const LITTLE_WORK: u64 = 1 << 15;
/// Past this, each kind of data is a large part of a check's time.
const MUCH_WORK: u64 = 1 << 23;

/// The edge shapes with `rank` axes.
pub fn shapes(check: &Check, geometry: Geometry, rank: usize) -> Vec<Vec<u64>> {
    if geometry != Geometry::Bins {
        return along_each_axis(geometry, rank, check.array.axis);
    }
    let lengths =
        along_each_axis(geometry, 1, None).into_iter().map(|length| vec![length[0], BINS]);
    // A Python function sees only its inputs, which do not tell it the number of bins.
    let bins = SHORT.into_iter().chain([1, 4097]).filter(|_| check.own.py.is_empty());
    lengths.chain(bins.map(|bins| vec![1021, bins])).collect()
}

fn along_each_axis(geometry: Geometry, rank: usize, axis: Option<i32>) -> Vec<Vec<u64>> {
    // Each axis takes every short length once, the long ones beside short ones on the other axes.
    let last = SHORT.len() - 1;
    let short = (0..=last).map(|first| {
        let second = (first + last / 2) % SHORT.len();
        let places = match rank {
            1 => vec![first],
            2 => vec![first, last - first],
            _ => vec![first, second, 3 * last / 2 - first - second],
        };
        places.into_iter().map(|place| SHORT[place]).collect()
    });
    let along = |axis: usize, length: u64| -> Vec<u64> {
        (0..rank).map(|other| if other == axis { length } else { 3 - other as u64 % 2 }).collect()
    };
    let summed = axis.unwrap_or(-1).rem_euclid(rank as i32) as usize;
    let (on_each, on_summed): (&[u64], &[u64]) = match geometry {
        Geometry::Update => (&[513], &[]),
        _ if rank == 1 => (&[1024, 1025, 4096, 4097], &[65_536, 65_537, (1 << 20) + 256]),
        _ => (&[1, 4097], &[1024, 65_537]),
    };
    let each = (0..rank).flat_map(|axis| on_each.iter().map(move |&length| along(axis, length)));
    // Whole tiles with a remainder on every axis at once.
    let ragged = (rank > 1).then(|| [129, 65, 33][..rank].to_vec());
    let long = on_summed.iter().map(|&length| along(summed, length));
    short.chain(each).chain(ragged).chain(long).collect()
}

/// The kinds of data for a shape that takes the mix.
pub fn mix(problem: &Problem) -> Vec<Data> {
    let work = problem.work();
    // Minima, maxima and shifts start from some value, which data far from zero shows.
    let seeks_extremes = matches!(problem.operation.terms, Terms::Squares | Terms::Exponentials);
    let runs = |data: &Data| match (data, problem.is_edge) {
        (Data::Ends, _) => true,
        (_, true) if work > LITTLE_WORK => false,
        (Data::Normal | Data::NanEnds, true) => true,
        (Data::Heads | Data::Tails, true) => problem.length() > 16,
        (Data::High | Data::Low, true) => seeks_extremes,
        (_, true) => false,
        (Data::Heads | Data::Tails, false) => work <= MUCH_WORK,
        (Data::Low, false) if seeks_extremes => true,
        (data, false) => !data.is_pointed() || work <= LITTLE_WORK,
    };
    problem.operation.data().into_iter().filter(runs).collect()
}

/// Those of the kinds that `--data` names which a shape runs. An edge shape leaves out those that
/// it would by default, but never the first.
pub fn chosen(problem: &Problem, given: &[Data]) -> Vec<Data> {
    let usual = mix(problem);
    let runs = |data: &Data| !problem.is_edge || *data == given[0] || usual.contains(data);
    given.iter().copied().filter(runs).collect()
}

/// Other values for the inputs of a shape that ran only these problems, unless they are varied
/// enough to show an answer that is kept from call to call. Any sound kernel does well on them.
pub fn follow_up(problems: &[Problem]) -> Option<Problem> {
    let first = problems.first().filter(|first| first.data.is_some() && !first.is_edge)?;
    let tame = match first.operation.terms {
        Terms::Exponentials => [Data::Normal, Data::Uniform],
        _ => [Data::Ends, Data::Heads],
    };
    let has_tame = problems.iter().any(|problem| problem.data == Some(tame[0]));
    let data = Some(tame[usize::from(has_tame)]);
    (!has_tame || problems.len() == 1).then(|| Problem { data, ..first.clone() })
}
