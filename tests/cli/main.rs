//! The command line, gates and reports, as a user meets them.

mod arrays;
mod baselines;
mod commands;
mod examples;
mod files;
mod gates;
mod gpu;
mod hardship;
mod init;
mod limits;
mod pages;
mod shards;
#[expect(dead_code, reason = "the tests of users' kernels use the rest")]
mod support;
mod verdicts;
