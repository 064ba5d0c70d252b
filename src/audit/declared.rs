//! Inputs with names and types of their own, from `--tensor` or from files, and the lengths of
//! their named axes.

use crate::array::catalog::FORMATS;
use crate::error::{Result, usage};
use crate::files::{Saved, read_inputs};
use crate::lists::distinct;
use crate::request::{Axis, Check, Declaration, Lengths, is_identifier};
use crate::tensor::{ARGUMENTS, Element, Parameter};

/// The longest that an axis of a matrix is at the round size, since a subject may square it.
const LONGEST_SIDE: u64 = 4096;

/// The words of the user's expressions and `--args`.
pub fn words_of_code(check: &Check) -> Vec<&str> {
    let code = check.own.code_texts().chain(check.own.args.iter().map(String::as_str));
    code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_')).collect()
}

/// Empty if the inputs have the default names and the `--dtype`.
pub fn inputs(check: &Check) -> Result<Vec<Declaration>> {
    let inputs = match &check.audit.tensor[..] {
        [] => of_files(check)?,
        given => of_options(check, given).map_err(|cause| cause.within("--tensor"))?,
    };
    let names = Vec::from_iter(inputs.iter().map(|input| &input.parameter.name));
    if let Some(at) = (0..names.len()).find(|&at| names[..at].contains(&names[at])) {
        return Err(usage!("two inputs are called {}", names[at]));
    }
    let has_dtype = |it: &Declaration| it.parameter.element == Element::Float(check.dtype);
    if check.dtype != Default::default() && !inputs.is_empty() && !inputs.iter().any(has_dtype) {
        return Err(usage!("--dtype {} has no effect: each input has its own type", check.dtype));
    }
    Ok(inputs)
}

fn of_options(check: &Check, given: &[Declaration]) -> Result<Vec<Declaration>> {
    let (outputs, inputs): (Vec<_>, Vec<_>) = given.iter().partition(|it| it.is_output());
    let formats = Vec::from_iter(inputs.iter().filter_map(|it| it.parameter.element.format()));
    if formats.is_empty() {
        return Err(usage!("at least one input must hold floats"));
    }
    if let Some(format) = formats.iter().find(|it| check.input.is_empty() && !FORMATS.contains(it))
    {
        return Err(usage!("audits generate no {format} values; give them with --input"));
    }
    // The code in a file takes every input, whatever it calls them.
    let (words, is_inline) = (words_of_code(check), check.own.code_files().next().is_none());
    if let Some(idle) = inputs.iter().find(|it| is_inline && !words.contains(&&*it.parameter.name))
    {
        return Err(usage!("{idle} has no effect: no expression uses {}", idle.parameter.name));
    }
    let in_order = Parameter::outputs(outputs.iter().map(|it| it.parameter.element));
    if !outputs.iter().map(|it| &it.parameter).eq(&in_order) {
        return Err(usage!("the outputs are out, out2, out3 and so on, in that order"));
    }
    let known = Vec::from_iter(inputs.iter().flat_map(|it| it.axis_names()));
    if let Some(axis) = outputs.iter().flat_map(|it| it.axis_names()).find(|it| !known.contains(it))
    {
        return Err(usage!("no input has the axis {axis}, so its length is not known"));
    }
    Ok(inputs.into_iter().cloned().collect())
}

/// Arrays keep their names and types, unless they can stand for `x`, `y` and `z`.
fn of_files(check: &Check) -> Result<Vec<Declaration>> {
    let (arrays, words) = (read_inputs(&check.input)?, words_of_code(check));
    let is_saved = |name: &str| arrays.iter().any(|it| it.name.eq_ignore_ascii_case(name));
    let are_default = ARGUMENTS.get(..arrays.len()).is_some_and(|defaults| {
        let is_used_by_name = arrays.iter().any(|array| words.contains(&array.name.as_str()))
            && ARGUMENTS.iter().all(|name| is_saved(name) || !words.contains(name));
        match defaults.iter().filter(|name| is_saved(name)).count() {
            0 => !is_used_by_name,
            saved => saved == arrays.len(),
        }
    });
    if are_default {
        return Ok(Vec::new());
    }
    let declare = |array: &Saved| {
        let element = array.element().unwrap_or(Element::Float(check.dtype));
        let parameter = Parameter { name: array.name.clone(), element };
        match Declaration::fixed(parameter, &shape_of(array)) {
            input if is_identifier(&array.name) && !input.is_output() => Ok(input),
            _ => Err(usage!(
                "{array}: an input cannot be called {:?}; rename it, or use --tensor",
                array.name
            )),
        }
    };
    arrays.iter().map(declare).collect()
}

/// A scalar counts as a vector of one element.
pub fn shape_of(array: &Saved) -> Vec<u64> {
    if array.shape.is_empty() { vec![1] } else { array.shape.clone() }
}

/// The lengths that the arrays give the named axes. Each array must have its input's shape.
pub fn lengths_in(arrays: &[Saved], inputs: &[Declaration]) -> Result<Lengths> {
    let mut lengths = Lengths::new();
    for (array, input) in arrays.iter().zip(inputs) {
        let shape = shape_of(array);
        for (axis, &length) in input.axes.iter().zip(&shape) {
            if let Axis::Named(name) = axis {
                lengths.entry(name.clone()).or_insert(length);
            }
        }
        if shape.len() != input.axes.len() {
            return Err(usage!("{array} has shape {shape:?}, which is not that of {input}"));
        }
        let wanted = input.shape(&lengths);
        if shape != wanted {
            return Err(usage!("{array} has shape {shape:?}, but {input} needs {wanted:?}"));
        }
    }
    Ok(lengths)
}

/// The sizes to audit: small and odd; odd with one long axis, for which libraries split their sums;
/// and large and round. At the odd sizes the axes differ, so that one mistaken for another shows.
pub fn default_lengths(inputs: &[Declaration], on_gpu: bool) -> Vec<Lengths> {
    // The last axis of the first input leads, since sums most often run along it.
    let names = distinct(inputs.iter().flat_map(|input| input.axis_names().rev()));
    let grown = |growing: &[&String], most_elements: u64, longest_side: u64| {
        let fits = |lengths: &Lengths, name: &String| {
            inputs.iter().filter(|it| it.axis_names().any(|own| own == name)).all(|input| {
                let elements = input.shape(lengths).into_iter().fold(1, u64::saturating_mul);
                elements <= most_elements
                    && (input.axes.len() == 1 || lengths[name] <= longest_side)
            })
        };
        let mut lengths: Lengths = names.iter().map(|&name| (name.clone(), 4)).collect();
        for &name in std::iter::repeat_n(growing, most_elements.ilog2() as usize).flatten() {
            let mut doubled = lengths.clone();
            doubled.insert(name.clone(), 2 * lengths[name]);
            if fits(&doubled, name) {
                lengths = doubled;
            }
        }
        lengths
    };
    let odd = |round: Lengths| {
        let mut lengths = Lengths::new();
        for &name in &names {
            let mut length = (round[name] * 27 / 32) | 1;
            while lengths.values().any(|&taken| taken == length) {
                length += 2;
            }
            lengths.insert(name.clone(), length);
        }
        lengths
    };
    let (long, large) = if on_gpu { (1 << 20, 1 << 22) } else { (1 << 17, 1 << 20) };
    distinct([
        odd(grown(&names, 1 << 12, u64::MAX)),
        odd(grown(&names[..names.len().min(1)], long, u64::MAX)),
        grown(&names, large, LONGEST_SIDE),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(inputs: &[&str], on_gpu: bool) -> Vec<Vec<u64>> {
        let inputs: Vec<Declaration> = inputs.iter().map(|text| text.parse().unwrap()).collect();
        default_lengths(&inputs, on_gpu).iter().map(|it| inputs[0].shape(it)).collect()
    }

    #[test]
    fn named_axes_get_odd_and_round_lengths_and_numbers_stay() {
        assert_eq!(shapes(&["x=f32[N]"], true), [[3457], [884_737], [1 << 22]]);
        let matrices = shapes(&["x=f32[M,K]", "y=f32[K,N]"], false);
        assert_eq!(matrices, [[57, 55], [3, 27_649], [1024, 1024]]);
        assert_eq!(shapes(&["q=f16[T,64]"], false), [[55, 64], [1729, 64], [4096, 64]]);
        assert_eq!(shapes(&["x=f32[3,5]", "s=f32[]"], false), [[3, 5]]);
    }
}
