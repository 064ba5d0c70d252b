//! Runs subjects and scores what they give: the device screens, and MPFR decides.

mod ahead;
mod answer;
pub mod array;
mod bench;
mod calls;
mod causes;
mod compare;
mod elementwise;
mod explain;
mod flushing;
mod idle_bounds;
mod lineup;
mod mpfr_alone;
mod quirks;
mod record;
mod repeat;
mod score;
mod screen;
mod search;
mod speed;
mod sweep;
mod twins;

pub use ahead::{build_ahead, rescored, validate, yardsticks};
pub use elementwise::run;
pub(crate) use lineup::Lineup;

#[cfg(test)]
mod tests;
