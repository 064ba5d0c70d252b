//! How wrong, how repeatable and how fast is your GPU math?
//!
//! A [`Check`] says what to compute and who computes it; running it gives [`Findings`].

mod api;
pub mod array;
pub mod audit;
pub mod catalog;
pub mod cli;
pub mod device;
pub mod elementwise;
mod error;
pub mod files;
pub mod findings;
pub mod format;
pub mod gate;
pub mod inputs;
mod isolate;
mod lists;
pub mod report;
mod request;
mod run;
pub mod subject;
pub mod tensor;
#[cfg(test)]
mod testing;
mod text_file;
mod threads;
pub mod truth;
mod words;

pub use api::check;
pub use error::{Error, Result};
pub use findings::Findings;
pub use request::Check;
