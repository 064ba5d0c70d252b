//! Runs and scores an elementwise function: the device screens, and MPFR decides.

mod ahead;
mod answer;
mod bench;
mod calls;
mod causes;
mod compare;
mod explain;
mod flushing;
mod idle_bounds;
mod job;
mod lineup;
mod mpfr_alone;
mod quirks;
mod record;
mod repeat;
mod runner;
mod same_code;
mod score;
mod screen;
mod search;
mod speed;
mod sweep;

pub use ahead::{build_ahead, rescored, yardsticks};
pub use job::Job;
pub(crate) use lineup::Lineup;
pub use runner::run;

#[cfg(test)]
mod tests;
