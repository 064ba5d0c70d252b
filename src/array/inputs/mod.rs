//! Data for array operations.

mod data;
mod generate;
mod inspect;
mod operands;
mod problem;

pub use data::{Data, Terms};
pub use generate::Generator;
pub use inspect::{Contents, Inspector};
pub use operands::Operands;
pub use problem::Problem;
