//! Shared by the tests.

use proptest::test_runner::{Config, RngSeed};

/// Property tests draw the same cases on every run. `MATHCHECK_FUZZ` multiplies their number, and
/// `MATHCHECK_FUZZ_SEED` draws others.
pub fn seeded(cases: u32) -> Config {
    let setting = |name| std::env::var(name).map_or(1, |text| text.parse::<u32>().expect(name));
    let factor = setting("MATHCHECK_FUZZ");
    Config {
        cases: cases * factor,
        max_global_rejects: Config::default().max_global_rejects * factor,
        rng_seed: RngSeed::Fixed(setting("MATHCHECK_FUZZ_SEED").into()),
        failure_persistence: None,
        ..Config::default()
    }
}
