mod fitted_runs;
mod formulas;
mod rules;
mod screen;
mod trial;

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
use on_a_gpu_in_quarters;
