//! One entry for each array operation.

use super::{Geometry, Operation, Shapes};
use crate::array::inputs::Data::{
    Cancelling, High, Huge, InfEnds, Infinite, Low, Sparse, Subnormal, Tiny,
};
use crate::array::inputs::Terms;
use crate::array::truth::Kind;
use crate::array::variants::Library::{Cub, Cublas, Cutlass, Thrust};
use crate::array::variants::{Order, Recipe, Reducer, Variant};
use crate::format::Format::{F32, F64};

const LONG: Shapes = &[&[(1 << 31) - 1], &[(1 << 31) + 5], &[(1 << 32) + 3]];
const VECTORS: [Shapes; 3] =
    [&[&[1], &[3490], &[1_000_003], &[1 << 26]], &[&[1], &[3490], &[1_000_003]], LONG];
const ROWS: [Shapes; 3] = [
    &[&[1, 1], &[5, 3490], &[3, 50_021], &[4096, 1024]],
    &[&[1, 1], &[5, 3490], &[61, 128]],
    &[&[524_291, 4096]],
];

const fn reduce(name: &'static str, reducer: Reducer, order: Order) -> Variant {
    Variant::new(name, Recipe::Reduce(reducer, order))
}

const fn softmax(method: &'static str) -> Variant {
    Variant::new(method, Recipe::Softmax)
}

const fn minkowski(power: &'static str) -> Variant {
    Variant::new(power, Recipe::Pairs)
}

const EXACT: Variant = Variant::new("exact", Recipe::Exact);
const CUB: Variant = Variant::library("cub", Cub(2, 0), "CUB_REDUCE");
const SOFTMAX_VARIANTS: &[Variant] = &[softmax("naive"), softmax("stable"), softmax("online")];
const MOMENTS: &[Variant] = &[
    Variant::new("separate", Recipe::SeparateMoments),
    reduce("one-pass", Reducer::MOMENTS, Order::Fixed),
];
const NAIVE_NORM: Variant = reduce("naive", Reducer::NORM, Order::Fixed);
const SCALED_NORM: Variant = reduce("scaled", Reducer::SCALED_NORM, Order::Fixed);

const SOFTMAX: Operation = Operation {
    names: &["softmax"],
    about: "exp(x) over its sum along the last axis",
    truth: Kind::Softmax,
    geometry: Geometry::WithinLines,
    terms: Terms::Exponentials,
    shapes: ROWS,
    without: &[Cancelling, Sparse],
    variants: SOFTMAX_VARIANTS,
    variants_along_axis: SOFTMAX_VARIANTS,
};

pub static OPERATIONS: [Operation; 12] = [
    Operation {
        names: &["sum"],
        about: "the sum of x, or its sums along --axis",
        truth: Kind::Sum,
        geometry: Geometry::Reduction,
        terms: Terms::Values,
        shapes: VECTORS,
        without: &[],
        variants: &[
            reduce("serial", Reducer::SUM, Order::Serial),
            reduce("atomic", Reducer::SUM, Order::Atomic),
            reduce("fixed-order", Reducer::SUM, Order::Fixed),
            reduce("compensated", Reducer::COMPENSATED, Order::Fixed),
            EXACT,
            CUB,
            Variant::library("cub-gpu-to-gpu", Cub(3, 1), "CUB_DETERMINISM gpu_to_gpu"),
            Variant::library("cub-not-guaranteed", Cub(3, 2), "CUB_DETERMINISM not_guaranteed"),
            Variant::library("thrust", Thrust, "THRUST_REDUCE"),
        ],
        variants_along_axis: &[
            reduce("launch-each", Reducer::SUM, Order::LaunchEach),
            reduce("one-pass", Reducer::SUM, Order::Fixed),
            EXACT,
            Variant::library("cub-segmented", Cub(2, 0), "CUB_SEGMENTED"),
        ],
    },
    Operation {
        names: &["dot", "vdot"],
        about: "the sum of x*y",
        truth: Kind::Dot,
        geometry: Geometry::Inner,
        terms: Terms::Products,
        shapes: VECTORS,
        without: &[],
        variants: &[
            Variant::new("naive", Recipe::MultiplyThenSum),
            reduce("fused", Reducer::FUSED, Order::ByDevice),
            reduce("fused-no-fma", Reducer::UNFUSED, Order::ByDevice),
            reduce("single-block", Reducer::FUSED, Order::SingleBlock),
            reduce("atomic", Reducer::FUSED, Order::Atomic),
            reduce("fixed-order", Reducer::FUSED, Order::Fixed),
            EXACT,
            CUB,
            Variant::library("cublas", Cublas, "DOT"),
        ],
        variants_along_axis: &[],
    },
    Operation {
        names: &["moments"],
        about: "the sum, sum of squares, minimum and maximum of x",
        truth: Kind::Moments,
        geometry: Geometry::FourReductions,
        terms: Terms::Squares,
        shapes: VECTORS,
        without: &[Sparse],
        variants: MOMENTS,
        variants_along_axis: MOMENTS,
    },
    Operation {
        names: &["norm"],
        about: "the square root of the sum of x*x",
        truth: Kind::Norm,
        geometry: Geometry::Reduction,
        terms: Terms::Lengths,
        shapes: VECTORS,
        without: &[Cancelling, Sparse],
        variants: &[NAIVE_NORM, SCALED_NORM, Variant::library("cublas", Cublas, "NORM")],
        variants_along_axis: &[NAIVE_NORM, SCALED_NORM],
    },
    Operation {
        names: &["scan", "cumsum"],
        about: "the inclusive prefix sums of x",
        truth: Kind::Scan,
        geometry: Geometry::Prefixes,
        terms: Terms::Values,
        shapes: [&[&[1], &[3490], &[1_000_003], &[1 << 24]], &[&[1], &[3490], &[100_003]], LONG],
        without: &[],
        variants: &[
            Variant::new("fixed-order", Recipe::Scan),
            EXACT,
            Variant::library("cub", Cub(2, 0), "CUB_SCAN"),
        ],
        variants_along_axis: &[],
    },
    Operation {
        names: &["gemv"],
        about: "the matrix x times the vector y",
        truth: Kind::Gemv,
        geometry: Geometry::MatrixVector,
        terms: Terms::Products,
        shapes: [
            &[&[1, 1], &[127, 3490], &[1024, 512], &[4096, 4096]],
            &[&[1, 1], &[127, 3490], &[1024, 512]],
            &[&[65_539, 32_768]],
        ],
        without: &[],
        variants: &[
            Variant::new("cpu-loop", Recipe::HostLoop),
            reduce("plain", Reducer::FUSED, Order::Fixed),
            EXACT,
            Variant::library("cublas", Cublas, "GEMV"),
            Variant::library("cutlass", Cutlass, "GEMV"),
        ],
        variants_along_axis: &[],
    },
    Operation {
        names: &["gemm", "matmul"],
        about: "the matrix x times the matrix y",
        truth: Kind::Gemm,
        geometry: Geometry::MatrixProduct,
        terms: Terms::Products,
        shapes: [
            &[&[1, 1, 1], &[61, 127, 3490], &[128, 128, 8], &[64, 64, 16_384], &[1024, 1024, 1024]],
            &[&[1, 1, 1], &[7, 13, 3490], &[128, 128, 8], &[256, 256, 256]],
            &[&[65_539, 8, 32_768], &[65_539, 32_768, 1]],
        ],
        without: &[],
        variants: &[
            Variant::new("plain", Recipe::Pairs),
            Variant::library("cublas", Cublas, "GEMM"),
            Variant::library("cublas-pedantic", Cublas, "GEMM,PEDANTIC"),
            Variant::library("cublas-tf32", Cublas, "GEMM,TF32").only(&[F32]),
        ],
        variants_along_axis: &[],
    },
    Operation {
        names: &["bfgs-update", "bfgs_update"],
        about: "the BFGS update of the inverse Hessian x, for the step y and gradient change z",
        truth: Kind::Bfgs,
        geometry: Geometry::Update,
        terms: Terms::Quartic,
        shapes: [&[&[1], &[127], &[3490]], &[&[1], &[127], &[256]], &[&[46_349]]],
        without: &[Cancelling, Tiny, Subnormal, Huge, Infinite, Sparse, InfEnds, High, Low],
        variants: &[
            Variant::new("plain", Recipe::Bfgs),
            Variant::library("cublas", Cublas, "BFGS").only(&[F64, F32]),
        ],
        variants_along_axis: &[],
    },
    Operation {
        names: &["minkowski"],
        about: "the p-norm distance from each row of x to each row of y",
        truth: Kind::Minkowski,
        geometry: Geometry::Distances,
        terms: Terms::Lengths,
        shapes: [
            &[&[1, 1, 1], &[7, 13, 3490], &[512, 1024, 2048]],
            &[&[1, 1, 1], &[3, 5, 3490], &[16, 32, 61]],
            &[&[65_539, 2, 32_768]],
        ],
        without: &[Cancelling, Sparse],
        variants: &[
            minkowski("pow"),
            minkowski("powr"),
            minkowski("native_powr").on_gpu_in_float(),
        ],
        variants_along_axis: &[],
    },
    SOFTMAX,
    Operation {
        names: &["log_softmax", "log-softmax"],
        about: "the logarithm of softmax",
        truth: Kind::LogSoftmax,
        ..SOFTMAX
    },
    Operation {
        names: &["scatter_add", "scatter-add", "index_add"],
        about: "the sum of the x whose index y names each bin",
        truth: Kind::Scatter,
        geometry: Geometry::Bins,
        terms: Terms::Values,
        shapes: [
            &[&[1, 16], &[3490, 16], &[1 << 20, 16]],
            &[&[1, 16], &[3490, 16], &[100_003, 16]],
            &[&[(1 << 31) + 5, 16]],
        ],
        without: &[Cancelling],
        variants: &[
            reduce("atomic", Reducer::IN_BIN, Order::Scatter),
            reduce("fixed-order", Reducer::IN_BIN, Order::Fixed),
            EXACT,
        ],
        variants_along_axis: &[],
    },
];
