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

/// Defines a module of four GPU tests, each of which gives `$test` a quarter to do, from 0 to 3.
/// They run in a process each, and so compile side by side.
macro_rules! on_a_gpu_in_quarters {
    ($module:ident, $test:expr) => {
        mod $module {
            use super::*;

            on_a_gpu_in_quarters!($test; first 0, second 1, third 2, fourth 3);
        }
    };
    ($test:expr; $($name:ident $quarter:literal),+) => {$(
        #[test]
        #[ignore = "needs a GPU"]
        fn $name() {
            $test($quarter);
        }
    )+};
}
pub(crate) use on_a_gpu_in_quarters;
