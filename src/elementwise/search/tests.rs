//! The polynomial screen against MPFR.

use proptest::prelude::*;

use super::scanner::Scanner;
use super::stretch::{Site, Stretch};
use crate::catalog::Function;
use crate::device::{Device, DeviceChoice, Mode};
use crate::elementwise::score::Target;
use crate::format::Format;
use crate::inputs::Ranges;
use crate::subject::expression::Expression;
use crate::subject::{Subject, built_in};
use crate::tensor::Tensor;
use crate::testing::seeded;

const NAMES: [&str; 8] = ["exp", "log", "sin", "erfc", "lgamma", "pow", "atan2", "gelu"];

fn site() -> impl Strategy<Value = (Function, Site)> {
    let size = prop_oneof![
        0.01..30.0f64,
        700.0..745.0,
        (-300.0..300.0f64).prop_map(|power| 10f64.powf(power))
    ];
    (prop::sample::select(&NAMES[..]), size, any::<bool>(), -9.0..9.0f64, 0..2usize).prop_map(
        |(name, x, negative, y, axis)| {
            let function = Function::resolve(name, Format::F64).unwrap();
            let site = Site {
                input: [if negative { -x } else { x }, y, 0.0],
                axis: axis % function.arity,
                length: 1 << 20,
            };
            (function, site)
        },
    )
}

/// The true error of `got` at a step of the stretch.
fn error(function: &Function, stretch: &Stretch, step: u32, got: f64) -> f64 {
    let input = stretch.input(function, step);
    Target::new(function, &input).unwrap().score(got, false).unwrap().size.unwrap().errors[0]
}

#[test]
fn a_stretch_is_long_where_the_function_is_smooth_and_one_input_where_it_is_not() {
    let sine = Function::resolve("sin", Format::F64).unwrap();
    let length = |x| {
        Stretch::fitted(
            &sine,
            &Ranges::default(),
            &Site { input: [x, 0.0, 0.0], axis: 0, length: 1 << 20 },
        )
        .length
    };
    assert_eq!([1.3, 1e18, f64::NAN].map(length), [1 << 20, 1, 1]);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_cubic_is_true_all_along_its_stretch((function, site) in site(), shares: [u32; 8]) {
        let stretch = Stretch::fitted(&function, &Ranges::default(), &site);
        for step in shares.map(|share| share % stretch.length).into_iter().filter(|_| stretch.length > 1) {
            let input = stretch.input(&function, step);
            let want = Target::new(&function, &input).unwrap().answer.want;
            let (claimed, exact) = (stretch.error(want, step).abs(), error(&function, &stretch, step, want));
            prop_assert!((claimed - exact).abs() < 1e-4, "{} at {:?}: {} against {}", function.name, input, claimed, exact);
        }
    }

    #[test]
    fn the_scan_finds_the_worst_of_a_stretch((function, site) in site()) {
        let mut stretch = [Stretch::fitted(&function, &Ranges::default(), &Site { length: 300, ..site })];
        prop_assume!(stretch[0].length > 1);
        let device = Device::open(DeviceChoice::Cpu)?;
        let subject = Expression::compile(&device, "", built_in::define(&function, &function.variants[0], Mode::Default)?)?;
        let scanner = Scanner::new(&function, &device, &subject)?;
        scanner.start(&mut stretch)?;
        let (find, [stretch]) = (scanner.finds()?[0], stretch);

        let count = stretch.length;
        let column = |argument| Format::F64.pack((0..count).map(|step| stretch.input(&function, step)[argument]));
        let arguments: Vec<_> = (0..function.arity).map(|argument| Tensor::vector(&device.upload(&column(argument)).unwrap(), Format::F64, count.into())).collect();
        let output = [Tensor::allocate(&device, Format::F64, count.into())?];
        subject.run(&arguments, &output)?;
        let results: Vec<f64> = output[0].buffer.read()?;
        let worst = (0..count).map(|step| error(&function, &stretch, step, results[step as usize])).fold(0.0, f64::max);
        prop_assert_eq!(find.got, results[find.step as usize].to_bits());
        prop_assert!(error(&function, &stretch, find.step, results[find.step as usize]) >= worst * (1.0 - 1e-5) - 1e-4);
    }
}
