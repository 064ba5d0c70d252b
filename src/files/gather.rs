//! Which of the arrays in some files are arguments, and which are results.

use std::collections::HashMap;
use std::path::Path;

use super::numbered;
use super::saved::{Saved, read_arrays};
use crate::error::{Result, usage};
use crate::format::{Format, Value};
use crate::tensor::{ARGUMENTS, Parameter};

pub struct Gathered {
    /// One for each argument, in order.
    pub arguments: Vec<Saved>,
    /// Each with a name of its own.
    pub results: Vec<Saved>,
}

/// Reads the files of `--recorded` and `--input`. Arrays named as in `inputs` are arguments
/// wherever they are; without such names, the arrays of `--input` are taken in order.
pub fn gather(
    recorded: &[impl AsRef<Path>],
    input: &[impl AsRef<Path>],
    inputs: &[Parameter],
) -> Result<Gathered> {
    let (arity, names) = (inputs.len(), &names_of(inputs));
    let (mut given, mut saved) = (read_all(input)?, read_all(recorded)?);
    numbered::settle(&mut given, &mut saved)?;
    let (mut arguments, unnamed): (Vec<_>, Vec<_>) =
        given.into_iter().partition(|array| position(array, names).is_some());
    if arguments.is_empty() && !unnamed.is_empty() {
        arguments = in_order(unnamed, names)?;
    } else if let Some(stray) = unnamed.iter().find(|array| is_alone(array, &arguments, &unnamed)) {
        return Err(usage!("{stray} is none of the arguments, which are {}", names.join(", ")));
    }
    let (beside, results): (Vec<_>, Vec<_>) =
        saved.into_iter().partition(|array| position(array, names).is_some());
    let arguments = one_of_each(arguments.into_iter().chain(beside), inputs, &results)?;
    if !recorded.is_empty() && results.is_empty() {
        return Err(usage!("--recorded holds only the arguments; add a column of results"));
    }
    // One result may be called y. Beside others, it is an argument of some other function.
    let is_argument = |array: &&Saved| position(array, &ARGUMENTS).is_some();
    if let Some(extra) = results.iter().find(is_argument).filter(|y| !is_alone(y, &[], &results)) {
        return Err(usage!(
            "{extra} has the name of an argument, but the function takes {arity} argument(s)"
        ));
    }
    if let Some(empty) = arguments.iter().chain(&results).find(|array| array.count() == 0) {
        return Err(usage!("{empty} holds no numbers"));
    }
    Ok(Gathered { arguments, results: named_apart(results)? })
}

/// The arrays of `--input`, in order. One with no name of its own has that of its file.
pub fn read_inputs(paths: &[impl AsRef<Path>]) -> Result<Vec<Saved>> {
    let mut arrays = read_all(paths)?;
    numbered::settle(&mut arrays, &mut []).map(|()| arrays)
}

fn read_all(paths: &[impl AsRef<Path>]) -> Result<Vec<Saved>> {
    let mut arrays = Vec::new();
    for path in paths {
        arrays.extend(read_arrays(path.as_ref())?);
    }
    for array in arrays.iter_mut().filter(|array| array.name.is_empty()) {
        array.name = stem(array);
    }
    Ok(arrays)
}

fn stem(array: &Saved) -> String {
    array.file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn names_of(inputs: &[Parameter]) -> Vec<&str> {
    inputs.iter().map(|input| input.name.as_str()).collect()
}

/// Case matters only where it tells two names apart.
fn position(array: &Saved, names: &[&str]) -> Option<usize> {
    let exact = names.iter().position(|&name| name == array.name);
    exact.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(&array.name)))
}

/// Whether no other array of the two lists comes from the same file.
fn is_alone(array: &Saved, some: &[Saved], others: &[Saved]) -> bool {
    some.iter().chain(others).filter(|other| other.file == array.file).nth(1).is_none()
}

fn in_order(mut arrays: Vec<Saved>, names: &[&str]) -> Result<Vec<Saved>> {
    if let [table] = &arrays[..]
        && names.len() > 1
        && matches!(table.shape[..], [rows, width] if rows > 0 && width == names.len() as u64)
    {
        arrays = table.columns();
    }
    if arrays.len() != names.len() {
        let (found, names) = (arrays.len(), names.join(", "));
        return Err(usage!("--input holds {found} array(s); give one for each of {names}"));
    }
    // The entries of a safetensors file have no order.
    let is_unordered = |array: &&Saved| array.file.extension() == Some("safetensors".as_ref());
    if let Some(array) = arrays.iter().filter(is_unordered).find(|a| !is_alone(a, &[], &arrays)) {
        return Err(usage!("{}: name the tensors {}", array.file.display(), names.join(", ")));
    }
    Ok(arrays
        .into_iter()
        .zip(names)
        .map(|(array, &name)| Saved { name: name.into(), ..array })
        .collect())
}

/// Several files may hold the same argument, if they agree on it.
fn one_of_each(
    arrays: impl Iterator<Item = Saved>,
    inputs: &[Parameter],
    others: &[Saved],
) -> Result<Vec<Saved>> {
    let names = &names_of(inputs);
    let mut found: Vec<Option<Saved>> = names.iter().map(|_| None).collect();
    for array in arrays {
        let Some(at) = position(&array, names) else { continue };
        let format = inputs[at].element.format().unwrap_or(Format::F64);
        let read = |array: &Saved| -> Result<Vec<Value>> {
            Ok(array.exact_values(format)?.into_iter().map(Value).collect())
        };
        match &found[at] {
            Some(first) if read(first)? != read(&array)? => {
                return Err(usage!("{first} and {array} differ, but rows must share their inputs"));
            }
            Some(_) => {}
            None => found[at] = Some(array),
        }
    }
    let missing = |name: &str| {
        let seen: Vec<_> = others.iter().take(8).map(|array| format!("; found {array}")).collect();
        usage!(
            "no column or array is named {name}: add one, or give it with --input{}",
            seen.concat()
        )
    };
    found.into_iter().zip(names).map(|(array, name)| array.ok_or_else(|| missing(name))).collect()
}

/// Results of the same name from different files take the file's name too.
fn named_apart(mut results: Vec<Saved>) -> Result<Vec<Saved>> {
    let uses = |results: &[Saved]| {
        let mut uses = HashMap::<String, usize>::new();
        results.iter().for_each(|array| *uses.entry(array.name.clone()).or_default() += 1);
        uses
    };
    let before = uses(&results);
    let names: Vec<_> = results.iter().map(ToString::to_string).collect();
    for array in results.iter_mut().filter(|array| before[&array.name] > 1) {
        array.name = format!("{}/{}", stem(array), array.name);
    }
    let after = uses(&results);
    match results.iter().position(|array| after[&array.name] > 1) {
        Some(twice) => Err(usage!("two results are called {}; rename one", names[twice])),
        None => Ok(results),
    }
}
