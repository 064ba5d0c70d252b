//! Verdicts on findings: limits, gate files, baselines and merged shards.

mod allowance;
pub mod baseline;
mod expected;
pub mod file;
mod group;
pub mod init;
mod meaningful;
pub mod merge;
mod migrate;
mod plan;
mod record;
mod rules;
pub(crate) mod score;
mod setup;
mod verdict;

pub use plan::{Plan, Planned};
pub use record::{Entry, Environment, Part, RUN_FILE, Run, SCHEMA_VERSION};
pub use score::Score;
pub use verdict::{Objection, Status, Verdict};

/// How many times what was measured a row that varies from run to run may reach.
const ROOM_TO_VARY: f64 = 8.0;
