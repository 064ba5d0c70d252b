//! The screen against MPFR alone, on formulas that nobody chose.

use proptest::prelude::*;
use proptest::sample::select;

use super::trial::Trial;
use crate::device::DeviceChoice;
use crate::format::Format;
use crate::testing::seeded;

const CONSTANTS: &str = "1 1 2 3 0.5 0.1 pi 50 1e-6 1e9 (-1) (-2.5)";
const UNARY: &str = "sqrt rsqrt cbrt abs floor round exp exp exp2 expm1 log log log2 log1p sin cos
    tan sinpi asin acos atan sinh cosh tanh asinh acosh atanh erf erfc normcdf tgamma lgamma sigmoid
    softplus gelu neg";
const BINARY: &str = "add add add sub sub sub mul mul mul div div div pow hypot max min atan2 fmod";
/// The exponent field of 1 in f32.
const BIAS: u64 = 127;

fn one_of(words: &'static str) -> impl Strategy<Value = &'static str> {
    select(words.split_whitespace().collect::<Vec<_>>())
}

fn formulas() -> impl Strategy<Value = String> {
    let parts = Just("x".to_owned()).prop_recursive(3, 8, 2, |inner| {
        let operand = prop_oneof![inner.clone(), one_of(CONSTANTS).prop_map(String::from)];
        prop_oneof![
            (one_of(UNARY), inner.clone()).prop_map(|(name, a)| format!("{name}({a})")),
            (one_of(BINARY), inner, operand, any::<bool>()).prop_map(|(name, a, b, swapped)| {
                if swapped { format!("{name}({b},{a})") } else { format!("{name}({a},{b})") }
            }),
        ]
    });
    (one_of(BINARY), parts.clone(), one_of(UNARY), parts)
        .prop_map(|(outer, a, inner, b)| format!("{outer}({a},{inner}({b}))"))
}

/// The bits of a normal f32, most often of a moderate size.
fn starts() -> impl Strategy<Value = u64> {
    let exponents = prop_oneof![1..254u64, BIAS - 30..BIAS + 30, BIAS - 4..BIAS + 8];
    (0..2u64, exponents, 0..1u64 << 23)
        .prop_map(|(sign, exponent, fraction)| sign << 31 | exponent << 23 | fraction)
}

proptest! {
    // Each step of shrinking would build another screen.
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(4) })]

    #[test]
    fn a_random_formula_is_screened_as_mpfr_scores_it(formula in formulas(), starts in [starts(), starts(), starts(), starts()]) {
        let mut trial = Trial::new(&formula, Format::F32, DeviceChoice::Cpu);
        prop_assume!(trial.function.screen().is_some());
        // What docs/scoring.md promises for terms that cancel.
        trial.mean_within = 0.002;
        trial.assert_agreement_on_generated_inputs(300);
        trial.rarity = 100;
        for first in starts {
            let (stream, inputs) = trial.run_from(first, 4_200);
            if inputs.iter().all(|input| trial.is_settled(input)) {
                trial.assert_agreement(&stream, &inputs);
            }
        }
    }
}
