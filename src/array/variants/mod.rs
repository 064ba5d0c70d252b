//! The built-in variants of array operations.

mod built_in;
pub(crate) mod libraries;
mod library;
mod lines;
mod recipe;
mod reduction;

mod variant;

pub use built_in::BuiltIn;
pub use libraries::Library;
pub use lines::LaunchShape;
pub(crate) use lines::{Lines, Split, Walk, over_blocks, over_threads, prelude};
pub use reduction::{Order, Reducer};

pub use recipe::Recipe;
pub use variant::{Spec, Variant};
