//! Tables, sentences, files and plots, from findings alone.

mod array;
pub(crate) mod audit;
mod command;
mod elementwise;
pub(crate) mod folder;
mod html;
mod junit;
mod markdown;
mod migrate;
pub(crate) mod number;
mod overview;
mod plot;
mod run;
mod sheet;
mod table;
pub(crate) mod text;
mod view;

pub use command::{Command, shell_line};
pub use plot::{Axis, Mark, Plot, Series};
pub use run::{Entry, Environment, Part, Run, SCHEMA_VERSION};
pub use sheet::{Cell, Sheet};
pub use table::Table;
pub use view::{Sentence, View};

/// The columns that terminal output fits in.
pub const WIDTH: usize = 100;

#[cfg(test)]
mod tests;
