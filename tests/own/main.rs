//! Users' own kernels, through the command line.

mod crashes;
mod examples;
mod field_cases;
mod gpu;
mod python;
mod running;
#[expect(dead_code, reason = "the command line's tests use the rest")]
#[path = "../cli/support.rs"]
mod support;
