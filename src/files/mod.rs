//! Users' files of inputs and results.

mod binary;
mod cells;
mod foreign;
mod gather;
mod memory;
mod number;
mod numbered;
mod saved;
mod spelling;
mod start;
mod table;

pub use gather::{Gathered, gather, read_inputs};
pub use saved::{Saved, long_axes, read_arrays};

use std::path::Path;

use crate::error::{Result, usage};
use crate::format::{Column, Format};
use crate::tensor::{Element, Parameter};

/// Elementwise inputs from a file, and any results recorded beside them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recording {
    /// One column for each argument, all of one length, as values of the input format.
    pub arguments: Vec<Column>,
    /// Named columns of the same length, as values of the output format.
    pub results: Vec<(String, Column)>,
}

/// Reads the files of `--recorded` and `--input` for a function of `arity` arguments.
pub fn read_recording(
    recorded: &[impl AsRef<Path>],
    input: &[impl AsRef<Path>],
    arity: usize,
    (input_format, output_format): (Format, Format),
) -> Result<Recording> {
    let Gathered { arguments, results } =
        gather(recorded, input, &Parameter::inputs(vec![Element::Float(input_format); arity]))?;
    let all: Vec<_> = arguments.iter().chain(&results).collect();
    let most_axes = all.iter().max_by_key(|array| long_axes(&array.shape).len());
    for (array, model) in all.iter().zip(most_axes.into_iter().cycle()) {
        let axes = long_axes(&array.shape);
        if array.count() != model.count() || (axes.len() > 1 && axes != long_axes(&model.shape)) {
            let (one, other) = (&array.shape, &model.shape);
            return Err(usage!("{array} has shape {one:?}, but {model} has shape {other:?}"));
        }
    }
    // A result belongs to the very input that it was computed from, so that is never rounded.
    let read = if results.is_empty() { Saved::values } else { Saved::exact_values };
    let argument = |array: Saved| array.into_column(input_format, read);
    let result =
        |array: Saved| Ok((array.name.clone(), array.into_column(output_format, Saved::results)?));
    Ok(Recording {
        arguments: arguments.into_iter().map(argument).collect::<Result<_>>()?,
        results: results.into_iter().map(result).collect::<Result<_>>()?,
    })
}

#[cfg(test)]
mod tests;
