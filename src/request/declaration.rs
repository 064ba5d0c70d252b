//! `--tensor NAME=DTYPE[AXES]`.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, usage};
use crate::format::{parse_count, stored_as_text};
use crate::tensor::{Element, Parameter};

/// The name, type and axes of one tensor, such as `x=bf16[M,64]`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Declaration {
    pub(crate) parameter: Parameter,
    /// At least one: a scalar has one of length 1.
    pub(crate) axes: Vec<Axis>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Axis {
    Fixed(u64),
    /// Has the same length wherever it occurs.
    Named(String),
}

/// The length of each named axis.
pub(crate) type Lengths = BTreeMap<String, u64>;

/// Whether it is a name in both Python and C++.
pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
}

impl Declaration {
    pub(crate) fn fixed(parameter: Parameter, shape: &[u64]) -> Declaration {
        Declaration { parameter, axes: shape.iter().copied().map(Axis::Fixed).collect() }
    }

    /// Whether it is called `out`, `out2` or the like.
    pub(crate) fn is_output(&self) -> bool {
        let number = self.parameter.name.strip_prefix("out");
        number.is_some_and(|number| number.chars().all(|it| it.is_ascii_digit()))
    }

    pub(crate) fn axis_names(&self) -> impl DoubleEndedIterator<Item = &String> {
        self.axes.iter().filter_map(|axis| match axis {
            Axis::Named(name) => Some(name),
            Axis::Fixed(_) => None,
        })
    }

    /// `lengths` must hold each of its named axes.
    pub(crate) fn shape(&self, lengths: &Lengths) -> Vec<u64> {
        let length = |axis: &Axis| match axis {
            Axis::Fixed(length) => *length,
            Axis::Named(name) => lengths[name],
        };
        self.axes.iter().map(length).collect()
    }
}

impl FromStr for Declaration {
    type Err = Error;

    fn from_str(text: &str) -> Result<Declaration> {
        let parts = text.trim().strip_suffix(']').and_then(|text| {
            let (name, rest) = text.split_once('=')?;
            let (dtype, axes) = rest.split_once('[')?;
            Some([name, dtype, axes].map(str::trim))
        });
        let Some([name, dtype, axes]) = parts.filter(|[name, ..]| is_identifier(name)) else {
            return Err(usage!("{text:?} is not NAME=DTYPE[AXES], such as 'x=bf16[M,64]'"));
        };
        let element = Element::all().find(|it| it.name() == dtype).ok_or_else(|| {
            let known: Vec<_> = Element::all().map(Element::name).collect();
            usage!("{dtype:?} is not a type: use {}", known.join(", "))
        })?;
        let axis = |text: &str| match is_identifier(text) {
            true => Ok(Axis::Named(text.to_owned())),
            false => parse_count(text).map(Axis::Fixed).map_err(|_| {
                usage!("the axis {text:?} is neither a name nor a positive whole number")
            }),
        };
        let axes = if axes.is_empty() { "1" } else { axes };
        let axes = axes.split(',').map(str::trim).map(axis).collect::<Result<_>>()?;
        Ok(Declaration { parameter: Parameter { name: name.to_owned(), element }, axes })
    }
}

impl fmt::Display for Declaration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |axis: &Axis| match axis {
            Axis::Fixed(length) => length.to_string(),
            Axis::Named(name) => name.clone(),
        };
        let axes: Vec<_> = self.axes.iter().map(text).collect();
        let Parameter { name, element } = &self.parameter;
        write!(out, "{name}={}[{}]", element.name(), axes.join(","))
    }
}

stored_as_text!(Declaration);
