//! Tables, sentences, files and plots, from findings alone.

mod array;
mod audit;
mod elementwise;
pub(crate) mod folder;
mod html;
mod json;
mod junit;
mod markdown;
mod overview;
mod plot;
mod sheet;
mod table;
pub(crate) mod text;
mod view;

pub use plot::{Axis, Mark, Plot, Series};
pub use sheet::{Cell, Sheet};
pub use table::Table;
pub use view::{Sentence, View};

pub use crate::gate::Run;

/// The columns that terminal output fits in.
pub const WIDTH: usize = 100;

#[cfg(test)]
mod tests;
