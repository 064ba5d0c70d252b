//! The shapes that `--n`, `--shape` and `--large` ask for.

use super::catalog::{Geometry, Operation};
use super::edges;
use super::inputs::Problem;
use crate::error::{Result, usage};
use crate::format::parse_count;
use crate::lists::distinct;
use crate::request::Check;
use crate::tensor::Layout;

const MOST_AXES: usize = 8;
/// Far past any memory, and low enough that no count of bytes overflows.
const MOST_ELEMENTS: u64 = 1 << 48;
/// The default shapes of a reduction under `--axis`, as in [`Operation::shapes`].
const BOXES: [&[&[u64]]; 3] = [
    &[&[1, 1, 1], &[7, 3490, 5], &[16, 1021, 256]],
    &[&[1, 1, 1], &[7, 3490, 5], &[8, 127, 64]],
    &[&[32_771, 256, 256]],
];

#[derive(Clone, PartialEq)]
pub struct Size {
    pub shape: Vec<u64>,
    /// Whether every kind of data runs by default. Sweeps and large sizes take only one.
    pub takes_mix: bool,
    pub is_edge: bool,
}

pub fn of(check: &Check, operation: &Operation, on_gpu: bool) -> Result<Vec<Size>> {
    let (options, geometry) = (&check.array, operation.geometry);
    let mut sizes = Vec::new();
    for text in &options.n {
        let takes_mix = !text.contains("..");
        let size = |n| Size { shape: geometry.shape_of_length(n), takes_mix, is_edge: false };
        sizes.extend(lengths(text).map_err(|error| error.within("--n"))?.into_iter().map(size));
    }
    for text in &options.shape {
        let axes = text.split(['x', 'X', '×']).map(parse_count).collect::<Result<Vec<_>>>();
        let shape = axes.map_err(|error| error.within(format!("--shape {text}")))?;
        sizes.push(Size { shape, takes_mix: true, is_edge: false });
    }
    let boxed = options.axis.is_some() && geometry.reduces_all();
    let [on_gpus, on_cpus, large] = if boxed { BOXES } else { operation.shapes };
    let size =
        |takes_mix| move |shape: &&[u64]| Size { shape: shape.to_vec(), takes_mix, is_edge: false };
    let is_default = sizes.is_empty();
    if is_default {
        sizes.extend(if on_gpu { on_gpus } else { on_cpus }.iter().map(size(true)));
    }
    sizes.extend(large.iter().filter(|_| options.large).map(size(false)));
    // A shape that is asked for twice runs once, with the mix if either request has it.
    let mixed = |shape: &Vec<u64>| sizes.iter().any(|size| size.takes_mix && size.shape == *shape);
    let size = |size: &Size| Size { takes_mix: mixed(&size.shape), ..size.clone() };
    let mut sizes = distinct(sizes.iter().map(size));
    if is_default {
        for shape in edges::shapes(check, geometry, on_cpus[0].len()) {
            if sizes.iter().all(|size| size.shape != shape) {
                sizes.push(Size { shape, takes_mix: true, is_edge: true });
            }
        }
    }
    Ok(sizes)
}

/// One length, or a sweep: by fours between powers of two, and else by 1, 3, 10, 30 times its start.
fn lengths(text: &str) -> Result<Vec<u64>> {
    let Some((low, high)) = text.split_once("..") else { return Ok(vec![parse_count(text)?]) };
    let (low, high) = (parse_count(low)?, parse_count(high)?);
    if low > high {
        return Err(usage!("{text:?} runs backwards"));
    }
    let binary = low.is_power_of_two() && high.is_power_of_two();
    let (base, steps): (u64, &[u64]) = if binary { (4, &[1]) } else { (10, &[1, 3]) };
    let marks = std::iter::successors(Some(low), |n| n.checked_mul(base));
    let all = marks.flat_map(|n| steps.iter().map(move |&step| n.saturating_mul(step)));
    Ok(all.take_while(|&n| n < high).chain([high]).collect())
}

/// `problem` with its axis resolved, once its shape is known to suit the operation and layout.
pub fn fitted(mut problem: Problem, axis: Option<i32>, from_files: bool) -> Result<Problem> {
    let (geometry, name, rank) =
        (problem.geometry(), problem.operation.name(), problem.shape.len());
    let shape = problem.case().shape_text();
    if let Some(form) = geometry.shape_form().filter(|form| form.split('x').count() != rank) {
        return Err(usage!("the shape of {name} is {form}, and {shape} is not"));
    }
    if let Some(axis) = axis {
        let resolved = if axis < 0 { i64::from(axis) + rank as i64 } else { axis.into() };
        let within = usize::try_from(resolved).ok().filter(|&axis| axis < rank);
        problem.axis = Some(within.ok_or_else(|| usage!("shape {shape} has no axis {axis}"))?);
    }
    let tensors = problem.inputs().into_iter().map(|input| input.0).chain([problem.output_shape()]);
    let count = |shape: Vec<u64>| shape.into_iter().fold(1, u64::saturating_mul);
    if rank > MOST_AXES || tensors.map(count).any(|count| count > MOST_ELEMENTS) {
        return Err(usage!(
            "shape {shape} is past the limit of {MOST_AXES} axes and 2^48 elements"
        ));
    }
    match problem.layout {
        Layout::Aliased if geometry != Geometry::Inner || from_files => {
            return Err(usage!("--layout aliased is for dot, on generated data"));
        }
        Layout::Transposed => {
            if let (&[n], true) = (&problem.shape[..], geometry.reduces_all() && axis.is_none()) {
                let rows = (1..=n.isqrt()).rfind(|rows| n % rows == 0).unwrap_or(1);
                problem.shape = vec![rows, n / rows];
            }
            if problem.inputs()[geometry.transposed_input()].0.len() != 2 {
                return Err(usage!(
                    "--layout transposed needs a matrix, and {name} {shape} has none"
                ));
            }
        }
        _ => {}
    }
    Ok(problem)
}

#[cfg(test)]
mod tests {
    use super::lengths;

    #[test]
    fn sweeps_keep_both_ends() {
        assert_eq!(lengths("1e3..1e5").unwrap(), [1000, 3000, 10_000, 30_000, 100_000]);
        assert_eq!(lengths("2^4..2^9").unwrap(), [16, 64, 256, 512]);
        assert_eq!(lengths("7..7").unwrap(), [7]);
        assert_eq!(lengths("3..18446744073709551615").unwrap().len(), 39);
        assert!(lengths("1e5..1e3").is_err());
    }
}
