//! The inputs of `--input`, and the results of `--recorded` as subjects.

use super::catalog::Operation;
use crate::error::{Result, usage};
use crate::files::{Gathered, Saved, gather, long_axes};
use crate::findings::Label;
use crate::format::Format;
use crate::request::{Check, Picks};

use crate::subject::Subject;
use crate::tensor::{Element, Tensor};

pub struct Files {
    /// As `--shape` would give it.
    pub shape: Vec<u64>,
    /// The dense bytes of each input.
    pub inputs: Vec<Vec<u8>>,
    results: Vec<Saved>,
}

pub struct Recorded {
    label: Label,
    bytes: Vec<u8>,
}

impl Files {
    /// `None` if the check names no files.
    pub fn read(check: &Check, operation: &Operation) -> Result<Option<Files>> {
        if check.input.is_empty() && check.recorded.is_empty() {
            return Ok(None);
        }
        let elements = operation.geometry.elements(check.dtype);
        let named = operation.computation(check.dtype).inputs;
        let Gathered { arguments, results } = gather(&check.recorded, &check.input, &named)?;
        let inputs = arguments.iter().zip(&elements).map(|(array, &element)| array.bytes(element));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let (x, y) = (&arguments[0], &arguments[arguments.len().min(2) - 1]);
        let is_indexed = elements.contains(&Element::Index);
        let bins = if is_indexed { bins(y, &inputs[1], results.first())? } else { 0 };
        let shape = operation.geometry.shape_of_inputs(&x.shape, y.count(), bins);
        let shape =
            shape.ok_or_else(|| usage!("{x} must be a matrix, but has shape {:?}", x.shape))?;
        for (array, (wanted, _)) in arguments.iter().zip(operation.geometry.inputs(&shape, None)) {
            if long_axes(&array.shape) != long_axes(&wanted) {
                let (name, found) = (operation.name(), &array.shape);
                return Err(usage!("{array} has shape {found:?}, but {name} needs {wanted:?}"));
            }
        }
        Ok(Some(Files { shape, inputs, results }))
    }

    /// The picks without the recorded results among them, which run nothing.
    pub fn running(files: Option<&Files>, picks: &Picks) -> Picks {
        let results = files.map_or(&[][..], |files| &files.results);
        picks.without_recorded(results.iter().map(|it| it.name.as_str()))
    }

    /// A subject for each recorded result, or each that `--variant` names. It must have the
    /// output's shape or be flat.
    pub fn recorded(&self, picks: &Picks, format: Format, shape: &[u64]) -> Result<Vec<Recorded>> {
        let subject = |array: &Saved| {
            let (found, flat) = (long_axes(&array.shape), long_axes(&[shape.iter().product()]));
            if found != long_axes(shape) && found != flat {
                let found = &array.shape;
                return Err(usage!("{array} has shape {found:?}, but the output's is {shape:?}"));
            }

            let bytes = format.pack(array.results(format)?);
            Ok(Recorded { label: Label::recorded(&array.name), bytes })
        };
        let picked = picks.columns(self.results.iter().collect(), |it| &it.name);
        picked.into_iter().map(subject).collect()
    }
}

/// As many bins as a recorded result has, or else as the indices reach.
fn bins(array: &Saved, indices: &[u8], recorded: Option<&Saved>) -> Result<u64> {
    let indices: Vec<i64> = bytemuck::pod_collect_to_vec(indices);
    let reached = indices.iter().max().map_or(0, |&most| most.max(0) as u64 + 1);
    let bins = recorded.map_or(reached, Saved::count);
    match indices.iter().find(|&&index| index < 0 || index as u64 >= bins) {
        Some(index) => Err(usage!("{array} holds the index {index}, outside the {bins} bin(s)")),
        None => Ok(bins),
    }
}

impl Subject for Recorded {
    fn label(&self) -> &Label {
        &self.label
    }

    fn run(&self, _: &[Tensor], outputs: &[Tensor]) -> Result<()> {
        outputs[0].buffer.write(&self.bytes)
    }
}
