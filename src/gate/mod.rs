//! Verdicts on findings: limits, gate files, baselines and merged shards.

mod allowance;
mod assert;
pub mod baseline;
mod expected;
pub mod file;
mod group;
pub mod init;
mod limits;
pub mod merge;
mod plan;
mod rules;
mod score;
mod sense;
mod verdict;

pub use allowance::{Allowance, Extent};
pub use limits::Limits;
pub use plan::{Plan, Planned};
pub use score::Score;
pub use verdict::{Objection, Status, Verdict};

/// How many times what was measured a row that varies from run to run may reach.
const ROOM_TO_VARY: f64 = 8.0;
