//! The operations whose results IEEE 754 defines exactly.

use crate::catalog::Whole;
use crate::catalog::bounds::steps;
use crate::catalog::entry::{Entry, Meaning, Place, Regions, formula, function, operator};
use crate::findings::Quantity::SizeOfY;
use crate::format::{Format, Rounding, power_of_two};
use crate::truth::Shape;
use crate::truth::mpfr::{self, mpfr};

/// For an operation that both vendors round correctly, fast math or not.
fn correctly_rounded(entry: Entry) -> Entry {
    let name = entry.name;
    entry.cuda(0, 0).under_fast_math(name, &[steps(0)]).opencl([0.0; 3])
}

pub fn operations() -> Vec<Entry> {
    let rough = |entry: Entry| entry.shape(Shape::Rough).regions(Regions::Ratio);
    let exact = [
        operator("add", 2, mpfr!(|x, y| x + y), "({x} + {y})")
            .arithmetic("ball_add")
            .regions(Regions::Ratio)
            .native("__hadd(x, y)", None),
        operator("sub", 2, mpfr!(|x, y| x - y), "({x} - {y})")
            .arithmetic("ball_sub")
            .regions(Regions::Ratio)
            .native("__hsub(x, y)", None),
        operator("mul", 2, mpfr!(|x, y| x * y), "({x} * {y})")
            .arithmetic("ball_mul")
            .regions(Regions::Product)
            .native("__hmul(x, y)", None),
        function("fma", 3, mpfr!(|x, y, z| x.mul_add_ref(y, z)))
            .arithmetic("ball_fma")
            .regions(Regions::Fused)
            .native("__hfma(x, y, z)", Some(0)),
        operator("neg", 1, mpfr!(|x| -x), "(-{x})").arithmetic("ball_neg"),
        function("fabs", 1, mpfr!(|x| x.abs_ref()))
            .alias("abs")
            .arithmetic("ball_abs")
            .shape(Shape::Sided)
            .native("__habs(x)", Some(0)),
        function("fmax", 2, mpfr!(|x, y| x.max_ref(y)))
            .alias("max")
            .meaning(Meaning::StandardWithTiedZeros)
            .arithmetic("ball_max")
            .kinked()
            .regions(Regions::Ratio)
            .native("__hmax(x, y)", Some(0)),
        function("fmin", 2, mpfr!(|x, y| x.min_ref(y)))
            .alias("min")
            .meaning(Meaning::StandardWithTiedZeros)
            .arithmetic("ball_min")
            .kinked()
            .regions(Regions::Ratio)
            .native("__hmin(x, y)", Some(0)),
        function("fdim", 2, mpfr!(|x, y| x.positive_diff_ref(y)))
            .screen("x <= y ? exact(0) : ball_sub(exact(x), exact(y))")
            .kinked()
            .regions(Regions::Ratio),
        rough(function("fmod", 2, mpfr::fmod).screen("exact(fmod(x, y))")),
        rough(
            function("remainder", 2, mpfr!(|x, y| x.remainder_ref(y)))
                .screen("nearest_remainder(x, y)"),
        ),
        operator("ldexp", 2, mpfr::ldexp, "scaled_by({x}, {y})")
            .alias("scalbn")
            .about("x * 2^y, for an integer y")
            .screen("scaled(x, y)")
            .shape(Shape::Rough)
            .regions(Regions::Whole(Whole { position: 1, everyday: [-300, 300], is_order: false })),
    ];
    let divisors = steps(2).on(SizeOfY, power_of_two(-126), power_of_two(126));
    let divisions = [
        operator("div", 2, mpfr!(|x, y| x / y), "({x} / {y})")
            .arithmetic("ball_div")
            .shape(Shape::Quotient)
            .regions(Regions::Quotient)
            .cuda(0, 0)
            .fast("__fdividef", "__fdividef(x, y)", &[divisors])
            .native("__hdiv(x, y)", None)
            .opencl([2.5, 0.0, 1.0]),
        formula("rcp", "1/x")
            .main("1 / x")
            .cuda(0, 0)
            .under_fast_math("rcp", &[steps(1)])
            .native("hrcp(x)", Some(0))
            .opencl([2.5, 0.0, 1.0]),
    ];
    exact.map(correctly_rounded).into_iter().chain(divisions).collect()
}

/// CUDA's intrinsics that name their rounding.
pub fn directed() -> Vec<Entry> {
    // An exact zero from terms that cancel is -0 when rounding down, which negating twice gives.
    let operations = [
        ("add", "x+y", "-(-x-y)", ["__fadd", "__dadd"], "x, y", Regions::Ratio),
        ("sub", "x-y", "-(y-x)", ["__fsub", "__dsub"], "x, y", Regions::Ratio),
        ("mul", "x*y", "x*y", ["__fmul", "__dmul"], "x, y", Regions::Product),
        ("div", "x/y", "x/y", ["__fdiv", "__ddiv"], "x, y", Regions::Quotient),
        ("fma", "fma(x,y,z)", "-fma(-x,y,-z)", ["__fmaf", "__fma"], "x, y, z", Regions::Fused),
        ("rcp", "1/x", "1/x", ["__frcp", "__drcp"], "x", Regions::Plain),
        ("sqrt", "sqrt(x)", "sqrt(x)", ["__fsqrt", "__dsqrt"], "x", Regions::Plain),
    ];
    let modes = [
        ("rn", Rounding::Nearest, "to nearest"),
        ("rz", Rounding::TowardZero, "toward zero"),
        ("ru", Rounding::Up, "up"),
        ("rd", Rounding::Down, "down"),
    ];
    let mut entries = Vec::new();
    for (operation, text, text_down, intrinsics, arguments, regions) in operations {
        for (suffix, rounding, direction) in modes {
            let name: &str = format!("{operation}_{suffix}").leak();
            let mut entry =
                formula(name, if rounding == Rounding::Down { text_down } else { text });
            for (format, intrinsic) in [Format::F32, Format::F64].into_iter().zip(intrinsics) {
                entry = entry.variant_in(
                    &[format],
                    Place::Gpu,
                    name,
                    &format!("{intrinsic}_{suffix}({arguments})"),
                );
            }
            let entry =
                entry.about(&format!("{text}, rounded {direction}")).regions(regions).cuda(0, 0);
            entries.push(Entry { rounding, ..entry.under_fast_math(name, &[steps(0)]) });
        }
    }
    entries
}

pub fn roundings() -> Vec<Entry> {
    let entries = [
        function("floor", 1, mpfr!(|x| x.floor_ref()))
            .screen("exact(floor(x))")
            .native("hfloor(x)", Some(0)),
        function("ceil", 1, mpfr!(|x| x.ceil_ref()))
            .screen("exact(ceil(x))")
            .native("hceil(x)", Some(0)),
        function("trunc", 1, mpfr!(|x| x.trunc_ref()))
            .screen("exact(trunc(x))")
            .native("htrunc(x)", Some(0)),
        function("round", 1, mpfr!(|x| x.round_ref())).screen("exact(round(x))"),
        function("rint", 1, mpfr!(|x| x.round_even_ref()))
            .screen("exact(rint(x))")
            .variant("nearbyint", "nearbyint$(x)")
            .native("hrint(x)", Some(0)),
    ];
    entries.map(Entry::kinked).map(correctly_rounded).into()
}
