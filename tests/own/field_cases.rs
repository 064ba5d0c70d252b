//! Faults from public bug reports against GPU libraries, each rebuilt in a line or two. None of
//! these checks is told where to look.

use crate::support::{Row, Sandbox};

/// Runs a check with its default inputs, and gives its rows once its findings have said `words`.
#[track_caller]
fn find<const N: usize>(sandbox: &Sandbox, arguments: &str, words: &[&str]) -> [Row; N] {
    let run = sandbox.shell(&format!("mathcheck {arguments} --out found")).exits(0);
    let mut run = words.iter().fold(run, |run, words| run.says(words));
    let table = glob::glob(&format!("{}/found/*.csv", sandbox.path(".").display())).unwrap().next();
    run.out = std::fs::read_to_string(table.unwrap().unwrap()).unwrap();
    run.table()
}

#[track_caller]
fn on_cpu<const N: usize>(arguments: &str, words: &[&str]) -> [Row; N] {
    find(&Sandbox::with_examples(), &format!("{arguments} --device cpu"), words)
}

#[track_caller]
fn on_gpu<const N: usize>(arguments: &str, words: &[&str]) -> [Row; N] {
    find(&Sandbox::with_examples().with_gpus(), &format!("{arguments} --device cuda"), words)
}

#[test]
fn pow_as_exp_of_log_loses_negative_bases_and_exactness() {
    let [row] = on_cpu(
        "pow --expr 'expf(y*logf(x))'",
        &["gives NaN", "got nan, want 4", "misses exact results"],
    );
    assert!(row.number("max_ulp") > 50.0);
}

#[test]
#[ignore = "needs a GPU"]
fn fast_math_makes_powf_nan_for_a_negative_base() {
    let [default, fast] = on_gpu("pow --expr 'powf(x,y)' --fast-math", &["NaN", "intrinsics"]);
    assert!(default.number("wrong_nan") == 0.0 && fast.number("wrong_nan") > 0.0);
}

#[test]
fn an_f64_square_root_is_only_as_good_as_f32() {
    let scaled = "ldexp((double)sqrtf(ldexp(x, -ilogb(x) / 2 * 2)), ilogb(x) / 2)";
    let code = format!("x > 0 && x < INFINITY ? {scaled} : sqrt(x)");
    let [row] = on_cpu(&format!("sqrt --dtype f64 --expr '{code}'"), &["only as accurate as f32"]);
    assert!((2f64.powi(28)..2f64.powi(30)).contains(&row.number("max_ulp")));
}

#[test]
fn a_sine_reduced_in_f32_fails_at_large_arguments() {
    let code = "sinf(6.2831855f * remainderf(x * 0.15915494f, 1))";
    let [row] = on_cpu(&format!("sin --expr '{code}'"), &["ULP off"]);
    assert!(row.number("max_ulp") > 1e6 && row.value("worst_x").abs() > 40.0);
}

#[test]
#[ignore = "needs a GPU"]
fn the_sine_intrinsic_fails_at_large_arguments() {
    let [row] = on_gpu("sin --expr '__sinf(x)'", &["ULP off"]);
    assert!(row.number("max_ulp") > 1e6 && row.value("worst_x").abs() > 40.0);
}

#[test]
#[ignore = "needs a GPU"]
fn j1f_is_many_ulp_off_and_within_its_documented_bound() {
    let [row] = on_gpu("j1 --expr 'j1f(x)' --documented cuda", &["documented"]);
    assert!(row.number("max_ulp") >= 196.0);
}

#[test]
fn a_librarys_hidden_flushing_is_called_flushing() {
    let [row] = on_cpu("div --py 'jnp.divide(x, y)'", &["flushes subnormals to zero"]);
    assert_eq!((row.number("flushed"), row.number("max_steps")), (row.number("misrounded"), 0.0));
}

#[test]
#[ignore = "needs a GPU"]
fn cupys_hidden_flushing_is_called_flushing() {
    let [row] = on_gpu("div --py 'cupy.divide(x, y)'", &["flushes subnormals to zero"]);
    assert_eq!((row.number("flushed"), row.number("max_steps")), (row.number("misrounded"), 0.0));
}

#[test]
fn flushing_changes_the_sign_of_log_sigmoid() {
    let arguments = "logsigmoid --expr 'fminf(0, x) - log1pf(expf(-fabsf(x)))' --ftz";
    let [default, ftz] = on_cpu(arguments, &["flushes", "Flushing changes a sign"]);
    assert!(default.number("flushed") == 0.0 && ftz.number("flushed") > 0.0);
}

#[test]
fn contraction_turns_one_into_infinity() {
    let [row] = on_cpu("'exp(x*y - x*y)' --expr 'expf(fmaf(x, y, -(x*y)))'", &["got inf, want 1"]);
    assert!(row.number("wrong_inf") > 0.0);
}

#[test]
fn a_soft_cap_overflows_inside() {
    let run = Sandbox::with_examples().example("softcap.py", "--device cpu").exits(0);
    run.says("gives NaN for some x ≥ 2218.").says("got nan, want 50");
}

#[test]
fn a_cast_through_f16_rounds_twice() {
    let casts = "--py 'x.astype(np.float16).astype(ml_dtypes.float8_e4m3fn)' --py 'x.astype(ml_dtypes.float8_e4m3fn)'";
    let [twice, once] = on_cpu(&format!("to_e4m3 {casts}"), &["as rounding twice does"]);
    assert!(twice.number("max_ulp") > 0.5 && once.number("misrounded") == 0.0);
}

/// The findings of an array operation on its default shapes and data.
fn array_findings(sandbox: Sandbox, arguments: &str) -> crate::support::Done {
    sandbox.with_gpus().shell(&format!("mathcheck {arguments} --runs 1"))
}

#[test]
fn a_matrix_product_summed_in_f16_has_a_narrow_accumulator() {
    let code = "import numpy as np\ndef product(x, y):\n    total = np.zeros((len(x), y.shape[1]), np.float16)\n    \
                for k in range(0, len(y), 16):\n        total += x[:, k:k + 16] @ y[k:k + 16]\n    \
                return total.astype(np.float32)\n";
    let run = array_findings(
        Sandbox::with_examples().with("half.py", code),
        "gemm --device cpu --py half.py:product",
    );
    run.exits(0).says("keeps only 11 of 24 bits").says("narrow accumulator");
}

#[test]
fn tf32_is_found_at_the_shapes_that_use_it() {
    let code = "def cut(a):\n    return ((a.view('u4') + 0x1000) & 0xffffe000).view('f4')\n\
                def product(x, y):\n    return cut(x) @ cut(y) if len(y) % 8 == 0 else x @ y\n";
    let run = array_findings(
        Sandbox::with_examples().with("tf32.py", code),
        "gemm --device cpu --py tf32.py:product",
    );
    run.exits(0).says("rounds its inputs to TF32").says("but not at the other shapes");
}

#[test]
#[ignore = "needs a GPU"]
fn pytorchs_tf32_is_found() {
    let code = "import torch\ntorch.backends.cuda.matmul.allow_tf32 = True\ndef product(x, y):\n    return x @ y\n";
    let run = array_findings(
        Sandbox::with_examples().with("tf32.py", code),
        "gemm --device cuda --py tf32.py:product",
    );
    run.exits(0).says("rounds its inputs to TF32");
}

#[test]
fn a_serial_dot_product_is_less_accurate() {
    let run = array_findings(
        Sandbox::with_examples(),
        "dot --device cpu --py 'np.cumsum(x * y)[-1]' --py 'np.sum(x * y)'",
    );
    run.exits(0).says("np.cumsum(x * y)[-1] keeps only");
}

#[test]
#[ignore = "needs a GPU"]
fn cupys_dot_product_without_cub_is_slower_and_worse() {
    let code = "import os\nos.environ['CUPY_ACCELERATORS'] = ''\nfrom cupy import vdot\n";
    let arguments = "dot --device cuda --py no_cub.py:vdot --py 'cupy.vdot(x, y)'";
    array_findings(Sandbox::with_examples().with("no_cub.py", code), arguments)
        .exits(0)
        .says("no_cub.py:vdot moves")
        .says("no more than a single block can");
}

#[test]
#[ignore = "needs a GPU"]
fn a_32_bit_row_offset_faults_on_a_large_matrix() {
    let code = std::fs::read_to_string("examples/kernels.cu").unwrap().replace("(size_t)", "");
    let arguments =
        "gemv --device cuda --kernel 'int.cu:gemv<float>' --args 'x,0,y,out,n,m' --large";
    let run = array_findings(Sandbox::with_examples().with("int.cu", &code), arguments).exits(3);
    run.says("illegal memory access").says("x of shape 65539x32768");
}
