//! The options of array operations.

use serde::{Deserialize, Serialize};

use crate::format::{Format, parse_count};
use crate::tensor::Layout;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Array operations")]
pub struct ArrayOptions {
    /// Lengths, such as 1e6 or 2^28; LOW..HIGH sweeps them
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub n: Vec<String>,

    /// Shapes, such as 1024x512; a matrix product's is MxNxK
    #[arg(long, value_name = "AxB", value_delimiter = ',')]
    pub shape: Vec<String>,

    /// Reduce along this axis alone; -1 is the last
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    pub axis: Option<i32>,

    /// How the inputs lie in memory
    #[arg(long, value_enum, value_delimiter = ',')]
    pub layout: Vec<Layout>,

    /// What the built-in variants accumulate in [default: the dtype, and at least f32]
    #[arg(long, value_enum, value_name = "FORMAT")]
    pub accumulator: Option<Format>,

    /// The condition number that cancelling data aims for
    #[arg(long, value_name = "NUMBER")]
    pub condition: Option<f64>,

    /// The powers of minkowski [default: 1,2,3,4]
    #[arg(long, value_name = "P", value_delimiter = ',')]
    pub p: Vec<f64>,

    /// Add sizes around 2^31 and 2^32
    #[arg(long)]
    pub large: bool,

    /// How often to run each row [default: up to 20, fewer if it is slow]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub runs: Option<u64>,
}

impl ArrayOptions {
    /// Whether any is given.
    pub fn any(&self) -> bool {
        *self != ArrayOptions::default()
    }
}
