//! Builds every elementwise kernel for a Hopper GPU, which needs NVRTC but no GPU.

use std::sync::Mutex;

use mathcheck::device::nvrtc::Nvrtc;
use mathcheck::device::{Mode, Source};
use mathcheck::format::Format;
use mathcheck::{Check, catalog, elementwise};
use rayon::prelude::*;

fn sources(function: &str, dtype: Format, accuracy_only: bool) -> Vec<Source> {
    let mut check = Check { dtype, ftz: true, fast_math: true, ..Check::new(function) };
    check.elementwise.accuracy_only = accuracy_only;
    let sources = Mutex::new(Vec::new());
    let build = |source: &Source| {
        sources.lock().unwrap().push(source.clone());
        Ok(ptx(source))
    };
    let function = catalog::Function::resolve(&check.function, check.dtype).unwrap();
    elementwise::build_ahead(&elementwise::Job::of(&check, function).unwrap(), true, &build)
        .unwrap();
    sources.into_inner().unwrap()
}

fn ptx(source: &Source) -> String {
    let built = Nvrtc::get().unwrap().compile(source, "sm_90");
    let ptx = built.unwrap_or_else(|cause| panic!("{cause}\n{}", source.text)).ptx;
    assert!(ptx.contains(".entry"));
    ptx
}

fn is_subject(source: &Source) -> bool {
    source.text.contains("expression.cuh")
}

#[test]
fn every_kernel_compiles_in_every_mode() {
    let functions = Format::ALL.into_iter().flat_map(|format| {
        catalog::elementwise(format).into_iter().map(move |listing| (listing.name, format))
    });
    let built = functions.par_bridge().map(|(name, format)| sources(name, format, true).len());
    assert!(built.sum::<usize>() > 1_000);
}

#[test]
fn what_only_formulas_use_compiles() {
    let formulas = [
        "1/tanh(x)-1/x",
        "x*log(x/y)",
        "fmod(x,2*pi)+max(x,0)/gamma(x)",
        "lgamma(x)+lgamma(y)-lgamma(x+y)",
        "(x^y-1)*(log(x)-log(y))",
    ];
    for formula in formulas {
        let built = sources(formula, Format::F32, true);
        assert!(built.iter().any(|source| source.text.contains("formulas.cuh")), "{formula}");
    }
}

#[test]
fn flags_reach_the_subject() {
    let built = |function, mode| {
        ptx(sources(function, Format::F32, true)
            .iter()
            .find(|source| is_subject(source) && source.mode == mode)
            .unwrap())
    };
    let [default, ftz, fast] = Mode::ALL.map(|mode| built("div", mode));
    assert!(default.contains("div.rn.f32") && !default.contains(".ftz"));
    assert!(ftz.contains("div.rn.ftz.f32") && !ftz.contains("div.rn.f32"));
    assert!(fast.contains("div.approx.ftz.f32") && !fast.contains("div.rn"));
    assert!(built("pow", Mode::FastMath).contains("lg2.approx.ftz.f32"));
    assert!(!built("pow", Mode::Default).contains("lg2.approx"));
}

#[test]
fn flags_never_reach_the_judge() {
    for function in ["pow", "div", "sqrt"] {
        let judges: Vec<_> = sources(function, Format::F32, true)
            .into_iter()
            .filter(|source| !is_subject(source))
            .map(|source| ptx(&source))
            .collect();
        let screen = judges.iter().find(|ptx| ptx.contains(".entry tally")).unwrap();
        assert!(screen.contains("cvt.f64.f32"));
        for ptx in &judges {
            // CUDA's own f64 functions start some divisions from a flushing approximation.
            let flushing = ptx
                .split_whitespace()
                .find(|word| word.contains(".ftz") && !word.contains(".approx.ftz.f64"));
            assert_eq!(flushing, None, "{function}");
        }
    }
}

#[test]
fn each_flag_within_fast_math_acts_alone() {
    let builds = sources("sin(x)/sqrt(x)", Format::F32, false);
    let marks = |flag: &str| {
        let ptx = ptx(builds
            .iter()
            .find(|source| source.flags.iter().any(|given| given == flag))
            .unwrap());
        ["sin.approx", "sqrt.approx", "div.full", "div.rn.ftz"]
            .map(|instruction| ptx.contains(instruction))
    };
    assert_eq!(marks("--ftz=false"), [true, false, false, false]);
    assert_eq!(marks("--prec-sqrt=false"), [false, true, false, false]);
    assert_eq!(marks("--prec-div=false"), [false, false, true, false]);
}
