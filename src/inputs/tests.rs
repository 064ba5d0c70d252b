use proptest::prelude::*;

use super::landmarks::{Kind, kind_at};
use super::*;
use crate::catalog::Function;
use crate::format::Format;
use crate::request::Check;
use crate::testing::seeded;

fn inputs(arguments: &str) -> Result<Vec<Vec<f64>>> {
    let check: Check = arguments.parse()?;
    let columns =
        collect(&Selection::of(&check)?, check.elementwise.shard.unwrap_or(Shard::WHOLE))?;
    Ok((0..columns[0].len())
        .map(|line| columns.iter().map(|column| column[line]).collect())
        .collect())
}

/// The share of the inputs whose result is of this kind, and is not 1.
fn share(name: &str, data: &str, kind: Kind) -> f64 {
    let function = Function::resolve(name, Format::F32).unwrap();
    let inputs = inputs(&format!("{name} --data {data} --samples 3000")).unwrap();
    let counts = |input: &&Vec<f64>| {
        kind_at(&function, input) == kind
            && function.evaluate(input).unwrap().value.to_f32().abs() != 1.0
    };
    inputs.iter().filter(counts).count() as f64 / inputs.len() as f64
}

#[test]
fn random_inputs_mostly_have_ordinary_results() {
    for name in ["pow", "exp", "acos", "acosh", "mul", "div", "fma", "tgamma"] {
        assert!(share(name, "random", Kind::Normal) > 0.6, "{name}");
    }
}

#[test]
fn subnormal_data_has_subnormal_inputs_and_results() {
    for name in ["pow", "exp", "erfc", "mul", "div", "exp(-x*x)"] {
        assert!(share(name, "subnormal", Kind::Subnormal) > 0.2, "{name}");
    }
    assert!(inputs("pow --range=0.001..1000,1..40 --data subnormal --samples 100").is_ok());
    assert!(
        inputs("log --data subnormal --samples 100")
            .unwrap()
            .iter()
            .all(|input| Format::F32.is_subnormal(input[0]))
    );
}

#[test]
fn edge_inputs_hold_the_hard_places() {
    let holds = |name: &str, input: &[&str]| {
        let input: Vec<_> = input.iter().map(|text| Format::F32.parse(text).unwrap()).collect();
        inputs(&format!("{name} --data edge")).unwrap().contains(&input)
    };
    // The last input before overflow, the first with a subnormal result, and the first with none.
    assert!(
        ["0x1.62e42ep+6", "-0x1.5d58ap+6", "-0x1.9fe36ap+6"].iter().all(|x| holds("exp", &[x]))
    );
    // The float that is nearest to a multiple of π/2.
    assert!(holds("cos", &["0x1.f37c8ap+95"]));
    assert!(
        holds("pow", &["-4", "2"]) && holds("pow", &["2", "13"]) && holds("pow", &["0", "-inf"])
    );
    let near_one = |input: &Vec<f64>| {
        input[0] == 1.0 + f64::from(f32::EPSILON) && (7.4e8..7.5e8).contains(&input[1])
    };
    assert!(inputs("pow --data edge").unwrap().iter().any(near_one));
}

#[test]
fn the_corpus_is_by_function_and_format() {
    assert!(
        inputs("exp --data corpus")
            .unwrap()
            .contains(&vec![Format::F32.parse("-0x1.bcc73p+3").unwrap()])
    );
    for format in [Format::F32, Format::F64] {
        for listing in crate::catalog::elementwise(format) {
            let function = Function::resolve(listing.name, format).unwrap();
            assert!(corpus::corpus(&function).iter().flatten().all(|&value| format.holds(value)));
        }
    }
}

#[test]
fn an_exhaustive_range_is_every_float_in_it_once() {
    let tiny = Format::F32.min_subnormal();
    let mut found: Vec<_> = inputs("exp --exhaustive --range=-3e-45..1e-45").unwrap().concat();
    found.sort_by(f64::total_cmp);
    assert_eq!(
        found.iter().map(|x| x.to_bits()).collect::<Vec<_>>(),
        [-2.0 * tiny, -tiny, -0.0, 0.0, tiny].map(f64::to_bits)
    );
    assert_eq!(
        inputs("pow --dtype bf16 --exhaustive --range=1..2,-2..-1").unwrap().len(),
        129 * 129
    );
}

#[test]
fn options_that_cannot_take_effect_are_refused() {
    for (arguments, cause) in [
        ("exp --at 1 --samples 5", "--samples cannot take effect with --at"),
        ("exp --exhaustive --data edge", "--data cannot take effect with --exhaustive"),
        ("exp --data edge --samples 5", "--samples cannot take effect"),
        ("exp --data normal", "no --data \"normal\""),
        ("pow --exhaustive", "the limit is 2^52"),
        ("pow --at 1", "--at has 1 value(s), but pow takes 2"),
        ("exp --range=2..1", "low end is above"),
        ("exp --range=1..2,3..4", "takes 1 argument"),
        ("exp --range=1..2 --data subnormal", "no inputs to judge"),
        ("pow --range=0.001..1000,1..4 --data subnormal", "no inputs to judge"),
    ] {
        let error = inputs(arguments).unwrap_err();
        assert!(
            error.exit_status() == 2 && error.to_string().contains(cause),
            "{arguments}: {error}"
        );
    }
}

#[test]
fn an_integer_argument_is_only_ever_an_integer() {
    for (arguments, position, [low, high]) in [
        ("pown --samples 4000", 1, [-2147483648.0, 2147483520.0]),
        ("ldexp --samples 4000 --dtype f64", 1, [-2147483648.0, 2147483647.0]),
        ("rootn --samples 400 --range=1..2,1e6..2e6", 1, [1e6, 2e6]),
        ("jn --samples 400", 0, [0.0, 128.0]),
        ("yn --samples 400 --range=-300.5..200.5", 0, [-300.0, 200.0]),
        ("2*jn(y,x) --samples 400", 1, [0.0, 128.0]),
    ] {
        let drawn: Vec<f64> = inputs(arguments).unwrap().iter().map(|it| it[position]).collect();
        assert!(drawn.iter().all(|n| n.fract() == 0.0), "{arguments}");
        let ends = [f64::min, f64::max].map(|end| drawn.iter().copied().reduce(end).unwrap());
        assert_eq!(ends, [low, high], "{arguments}");
    }
    let swept = inputs("pown --dtype f16 --range=1..1,-3000.. --exhaustive").unwrap();
    let mut swept: Vec<f64> = swept.iter().map(|input| input[1]).collect();
    swept.sort_by(f64::total_cmp);
    swept.dedup();
    let held = (-3000..=65504).map(f64::from).filter(|&n| Format::F16.holds(n));
    assert_eq!(swept, Vec::from_iter(held));
}

#[test]
fn what_is_not_in_the_domain_is_refused() {
    for arguments in [
        "pown --at=2,2.5",
        "rootn --at=2,nan",
        "ldexp --also=2,2147483648",
        "jn --at=1001,5",
        "yn --range=0..5000",
        "pown --range=1..2,0.25..0.75",
        "jn(2.5,x)",
        "jn(2*y,x)",
    ] {
        assert!(
            inputs(arguments).unwrap_err().to_string().contains("an integer from"),
            "{arguments}"
        );
    }
}

#[test]
fn a_brief_check_has_about_two_to_the_28_inputs() {
    for arguments in ["pow --dtype bf16 --brief", "pow --brief", "exp --brief"] {
        let check: Check = arguments.parse().unwrap();
        let parts = Selection::of(&check).unwrap().plan(true).unwrap().parts;
        let many = parts.iter().filter(|part| !matches!(part.stream, Stream::Listed(_)));
        assert_eq!(many.map(|part| part.stream.count()).sum::<u64>(), 1 << 28, "{arguments}");
    }
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn an_input_depends_on_the_seed_and_its_index_alone(seed in 0..1000u64, count in 1..400usize) {
        let drawn = |seed, count| inputs(&format!("pow --data random --seed {seed} --samples {count}")).unwrap();
        let longer = drawn(seed, count + 70_000);
        prop_assert_eq!(&drawn(seed, count)[..], &longer[..count]);
        prop_assert_ne!(&drawn(seed + 1, count)[..], &longer[..count]);
    }

    #[test]
    fn ranges_are_kept(name in prop::sample::select(&["pow", "add", "fma", "ldexp"][..]), a in -50.0..50.0f32, b in -50.0..50.0f32, width in 0.0..20.0f32) {
        prop_assume!(name != "ldexp" || b.ceil() <= b + width);
        for input in inputs(&format!("{name} --samples 500 --range={a}..{},{b}..{}", a + width, b + width))? {
            prop_assert!((a..=a + width).contains(&(input[0] as f32)) && (b..=b + width).contains(&(input[1] as f32)), "{:?}", input);
        }
    }
}
