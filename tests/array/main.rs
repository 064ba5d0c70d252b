//! Array operations, through the library and the binary.

mod compiling;
mod field_cases;
mod files;
mod options;
mod scoring;
mod slips;
mod support;
#[path = "../../src/testing.rs"]
mod testing;
mod truth;
mod variants;
