//! An elementwise catalog entry, and the words in which one is written.

use super::bounds::{self, Promise, steps};
use super::whole::Whole;
use crate::device::Mode;
use crate::findings::Bound;
use crate::format::{Format, Overflow, Rounding};
use crate::truth::{Exact, Primitive, Screen, Shape};

pub const WIDE: &[Format] = &[Format::F32, Format::F64];
pub const HALVES: &[Format] = &[Format::F16, Format::Bf16];

/// Where a function's hard inputs are, beyond those that its values lead to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Regions {
    Plain,
    /// Near multiples of π/2.
    Periodic,
    /// `x^y`: results of every size, and bases near 1.
    Power,
    Product,
    Quotient,
    /// Arguments of similar size.
    Ratio,
    /// `x*y` close to `-z`.
    Fused,
    /// One argument is an integer.
    Whole(Whole),
}

/// Who defines a function's special cases. The numbers are shared with `kernels/screen/truth.cuh`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// IEEE 754, C or the vendor, down to the sign of each zero.
    Standard = 0,
    /// The same, but either zero is right when both arguments are zeros, as C has it for `fmax`.
    StandardWithTiedZeros = 1,
    /// The real numbers, as for a formula or an activation. Either zero is right, and so is NaN at
    /// an infinite input.
    Real = 2,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Anywhere,
    Gpu,
    /// What a programmer writes where the library lacks the function.
    Cpu,
}

/// One built-in way to compute a function in one format.
#[derive(Debug, Clone)]
pub struct Variant {
    pub name: String,
    pub format: Format,
    pub place: Place,
    /// A C++ expression in `x`, `y` and `z`.
    pub code: String,
    /// Whether the arguments are widened to float first.
    pub via_f32: bool,
    /// CUDA's bound in the default and FTZ builds, and under fast math.
    bounds: [Option<Bound>; 2],
}

impl Variant {
    pub fn new(name: &str, format: Format, place: Place, code: &str) -> Variant {
        let code = code.replace('$', if format == Format::F64 { "" } else { "f" });
        Variant { name: name.into(), format, place, code, via_f32: false, bounds: [None, None] }
    }

    pub fn cuda_bound(&self, mode: Mode) -> Option<&Bound> {
        self.bounds[usize::from(mode == Mode::FastMath)].as_ref()
    }
}

pub enum Definition {
    Primitive(Primitive),
    Formula(&'static str),
}

pub struct Entry {
    pub name: &'static str,
    pub aliases: Vec<&'static str>,
    pub family: &'static str,
    pub about: String,
    pub definition: Definition,
    pub meaning: Meaning,
    pub rounding: Rounding,
    pub overflow: Overflow,
    /// The format of the result, for a cast.
    pub output: Option<Format>,
    pub regions: Regions,
    pub variants: Vec<Variant>,
    /// OpenCL's bound in ULP, by format.
    pub opencl: Vec<(Format, f64)>,
}

/// A function that MPFR computes in one call, and that C's library has under the same name.
pub fn function(name: &'static str, arity: usize, exact: Exact) -> Entry {
    let call = format!("{name}$({})", ["{x}", "{y}", "{z}"][..arity].join(", "));
    operator(name, arity, exact, &call)
}

/// As [`function`], for one that a kernel spells as `call`; see [`Primitive::call`].
pub fn operator(name: &'static str, arity: usize, exact: Exact, call: &str) -> Entry {
    let primitive = Primitive {
        name,
        arity,
        exact,
        shape: Shape::Monotone,
        kinked: false,
        costly: false,
        screen: Screen::None,
        near_zero: None,
        slope: None,
        call: call.into(),
    };
    let code = call.replace(['{', '}'], "");
    Entry::new(name, Definition::Primitive(primitive), &code.replace('$', "")).main(&code)
}

/// A function that a formula defines. It has no variants yet.
pub fn formula(name: &'static str, text: &'static str) -> Entry {
    Entry::new(name, Definition::Formula(text), text)
}

impl Entry {
    fn new(name: &'static str, definition: Definition, about: &str) -> Entry {
        Entry {
            name,
            aliases: Vec::new(),
            family: "",
            about: about.into(),
            definition,
            meaning: Meaning::Standard,
            rounding: Rounding::Nearest,
            overflow: Overflow::NonFinite,
            output: None,
            regions: Regions::Plain,
            variants: Vec::new(),
            opencl: Vec::new(),
        }
    }

    pub fn variants_in(&self, format: Format) -> impl Iterator<Item = &Variant> {
        let mut variants: Vec<_> =
            self.variants.iter().filter(|variant| variant.format == format).collect();
        variants.sort_by_key(|variant| variant.name != "native");
        variants.into_iter()
    }

    /// Whether it is a function of real numbers, and so may stand in a formula.
    pub fn is_real_valued(&self) -> bool {
        self.output.is_none() && self.rounding == Rounding::Nearest
    }

    fn with(mut self, change: impl FnOnce(&mut Entry)) -> Entry {
        change(&mut self);
        self
    }

    fn with_primitive(self, change: impl FnOnce(&mut Primitive)) -> Entry {
        self.with(|entry| match &mut entry.definition {
            Definition::Primitive(primitive) => change(primitive),
            Definition::Formula(_) => {
                panic!("{} is a formula, and has its parts' screens", entry.name)
            }
        })
    }

    pub fn alias(self, name: &'static str) -> Entry {
        self.with(|entry| entry.aliases.push(name))
    }

    pub fn about(self, text: &str) -> Entry {
        self.with(|entry| entry.about = text.into())
    }

    pub fn meaning(self, meaning: Meaning) -> Entry {
        self.with(|entry| entry.meaning = meaning)
    }

    pub fn regions(self, regions: Regions) -> Entry {
        self.with(|entry| entry.regions = regions)
    }

    pub fn shape(self, shape: Shape) -> Entry {
        self.with_primitive(|primitive| primitive.shape = shape)
    }

    pub fn kinked(self) -> Entry {
        self.with_primitive(|primitive| primitive.kinked = true)
    }

    pub fn costly(self) -> Entry {
        self.with_primitive(|primitive| primitive.costly = true)
    }

    pub fn screen(self, point: &'static str) -> Entry {
        self.with_primitive(|primitive| primitive.screen = Screen::Point(point))
    }

    pub fn arithmetic(self, function: &'static str) -> Entry {
        self.with_primitive(|primitive| primitive.screen = Screen::Arithmetic(function))
    }

    pub fn near_zero(self, coefficients: [f64; 4]) -> Entry {
        self.with_primitive(|primitive| primitive.near_zero = Some(coefficients))
    }

    pub fn slope(self, bound: &'static str) -> Entry {
        self.with_primitive(|primitive| primitive.slope = Some(bound))
    }

    /// The variant that bears the function's name; the 16-bit formats run it as `via-f32`.
    pub fn main(self, code: &str) -> Entry {
        let name = self.name;
        self.variant(name, code).via_f32("via-f32", Place::Anywhere, code)
    }

    /// Says that only CUDA's library has the variants so far.
    pub fn gpu_only(self) -> Entry {
        self.with(|entry| entry.variants.iter_mut().for_each(|variant| variant.place = Place::Gpu))
    }

    pub fn variant(self, name: &str, code: &str) -> Entry {
        self.variant_in(WIDE, Place::Anywhere, name, code)
    }

    pub fn variant_in(self, formats: &[Format], place: Place, name: &str, code: &str) -> Entry {
        let variants = formats.iter().map(|&format| Variant::new(name, format, place, code));
        self.with(|entry| entry.variants.extend(variants))
    }

    fn via_f32(self, name: &str, place: Place, code: &str) -> Entry {
        let variant =
            |&format| Variant { via_f32: true, ..Variant::new(name, format, place, code) };
        self.with(|entry| entry.variants.extend(HALVES.iter().map(variant)))
    }

    /// What the CPU runs, under its own name, since it lacks the function.
    pub fn stand_in(self, name: &str, code: &str) -> Entry {
        self.gpu_only().variant_in(WIDE, Place::Cpu, name, code).via_f32(name, Place::Cpu, code)
    }

    /// CUDA's own 16-bit function, and its bound in steps if there is one.
    pub fn native(self, code: &str, bound: Option<u32>) -> Entry {
        let entry = self.variant_in(HALVES, Place::Gpu, "native", code);
        HALVES.iter().fold(entry, |entry, &format| match bound {
            Some(count) => entry.documented("native", format, &[steps(count)]),
            None => entry,
        })
    }

    /// An f32 intrinsic, with its bound if it has one.
    pub fn intrinsic(self, name: &str, code: &str, promises: &[Promise]) -> Entry {
        self.variant_in(&[Format::F32], Place::Gpu, name, code)
            .documented(name, Format::F32, promises)
            .under_fast_math(name, promises)
    }

    /// As [`Entry::intrinsic`], for one that fast math puts in the function's place.
    pub fn fast(self, name: &str, code: &str, promises: &[Promise]) -> Entry {
        let function = self.name;
        self.intrinsic(name, code, promises).under_fast_math(function, promises)
    }

    /// CUDA's bounds in steps for the main variant.
    pub fn cuda(self, in_f32: u32, in_f64: u32) -> Entry {
        self.cuda_pieces(&[steps(in_f32)], &[steps(in_f64)])
    }

    pub fn cuda_pieces(self, in_f32: &[Promise], in_f64: &[Promise]) -> Entry {
        let name = self.name;
        self.documented(name, Format::F32, in_f32).documented(name, Format::F64, in_f64)
    }

    /// Fast math leaves f64 and the 16-bit functions alone, so their bounds hold under it too.
    pub fn documented(self, variant: &str, format: Format, promises: &[Promise]) -> Entry {
        let entry = self.bounded(variant, format, 0, promises);
        if format == Format::F32 { entry } else { entry.bounded(variant, format, 1, promises) }
    }

    pub fn under_fast_math(self, variant: &str, promises: &[Promise]) -> Entry {
        self.bounded(variant, Format::F32, 1, promises)
    }

    /// For a native bf16 function that calls the f32 one, which fast math replaces. NVIDIA's header
    /// says so, and promises nothing then.
    pub fn replaced_in_bf16(self) -> Entry {
        self.bounded("native", Format::Bf16, 1, &[])
    }

    fn bounded(mut self, name: &str, format: Format, slot: usize, promises: &[Promise]) -> Entry {
        let variant = self
            .variants
            .iter_mut()
            .find(|variant| variant.name == name && variant.format == format);
        variant.expect("a bound follows its variant").bounds[slot] =
            (!promises.is_empty()).then(|| bounds::cuda(format, promises));
        self
    }

    /// OpenCL's bounds in ULP for f32, f64 and f16.
    pub fn opencl(self, ulps: [f64; 3]) -> Entry {
        self.with(|entry| {
            entry.opencl = [Format::F32, Format::F64, Format::F16].into_iter().zip(ulps).collect()
        })
    }
}
