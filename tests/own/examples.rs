//! The examples that a CPU can run, and the reproducers.

use crate::support::Sandbox;

#[test]
fn the_expression_example_shows_both_its_faults() {
    let [row] = Sandbox::with_examples()
        .example("my_tanh.cuh", "--device cpu --samples 2000 --format csv")
        .exits(0)
        .table();
    assert!(row.number("wrong_nan") > 0.0 && row.number("max_ulp") > 1e6);
}

#[test]
fn the_library_example_overflows() {
    let [row] = Sandbox::with_examples()
        .example("host_library.c", "--samples 2000 --format csv")
        .exits(0)
        .table();
    assert!(row.number("wrong_inf") > 0.0);
}

#[test]
fn exported_inputs_come_back_and_show_which_result_is_right() {
    let sandbox = Sandbox::with_examples();
    let [wide, exp_log] = sandbox.example("elsewhere.py", "--format csv").exits(0).table();
    wide.assert_within(0.5001);
    assert!(wide.number("inputs") >= 1e5 && exp_log.number("wrong_nan") > 0.0);
    let from = |input: &str| {
        let [row] = sandbox
            .shell(&format!("mathcheck pow --device cpu --expr 'x*y' --format csv {input}"))
            .exits(0)
            .table();
        ["inputs", "misrounded", "worst_x", "worst_y"].map(|column| row.text(column).to_owned())
    };
    assert_eq!(
        from("--input inputs/inputs.csv"),
        from("--input inputs/x.npy --input inputs/y.npy")
    );
    sandbox.shell("mathcheck export exp --out inputs").exits(2).says("already");
}

#[test]
fn an_array_operation_is_exported_and_scored() {
    let sandbox = Sandbox::with_examples();
    let exported = sandbox
        .shell("mathcheck export gemv --shape 7x33 --data uniform --out inputs")
        .exits(0)
        .out;
    let [x, y] =
        ["x.npy", "y.npy"].map(|name| exported.lines().find(|line| line.ends_with(name)).unwrap());
    let code = format!("import numpy; numpy.save('mine', numpy.load('{x}') @ numpy.load('{y}'))");
    let sandbox = sandbox.with("product.py", &code);
    sandbox.shell("python3 product.py").exits(0);
    let line = format!("mathcheck gemv --input {x} --input {y} --recorded mine.npy --format csv");
    sandbox.shell(&line).exits(0).table::<1>()[0].assert_within(33.0);
}

#[test]
fn the_cuda_library_example_builds() {
    Sandbox::with_examples().build("nvcc -arch=sm_90 -c examples/cub_library.cu");
}

#[test]
fn opencl_allows_a_derived_function_only_in_relaxed_math() {
    let derived = "exp10 --opencl 'exp2(x*log2(10.0f))' --opencl-platform portable --accuracy-only";
    Sandbox::with_examples().quick(&format!("{derived} --documented opencl --fast-math")).exits(0);
    Sandbox::with_examples().quick(&format!("{derived} --documented opencl")).exits(1);
}

#[test]
fn opencl_tells_pow_from_powr_and_takes_the_modes() {
    let sandbox = Sandbox::with_examples();
    let on_pocl = "--opencl-platform portable --accuracy-only";
    let [pow, powr] = sandbox
        .quick(&format!("pow --opencl 'pow(x,y)' --opencl 'powr(x,y)' {on_pocl}"))
        .exits(0)
        .table();
    assert!(pow.number("wrong_nan") == 0.0 && powr.number("wrong_nan") > 0.0);
    let [default, ftz] =
        sandbox.quick(&format!("mul --opencl 'x*y' --ftz {on_pocl}")).exits(0).table();
    assert!(default.number("misrounded") == 0.0 && ftz.number("flushed") > 0.0);
    sandbox
        .quick("exp --opencl 'exp(x)' --opencl-device absent")
        .exits(3)
        .says("Portable Computing Language");
}

#[test]
fn a_machine_without_opencl_is_told_what_to_install() {
    // The loader stops at the first file of that name.
    let sandbox = Sandbox::with_examples().with("libOpenCL.so.1", "");
    let without = |setting: &str| {
        sandbox.shell(&format!("{setting} mathcheck exp --opencl x --device cpu --at=1")).exits(3)
    };
    without("LD_LIBRARY_PATH=.").says("libOpenCL.so.1 was not found; install ocl-icd-libopencl1");
    without("OCL_ICD_VENDORS=examples").says("OpenCL has no device");
}

#[test]
fn an_edited_header_and_the_flags_take_effect() {
    let misrounded = |sandbox: &Sandbox, flags: &str| {
        let run = sandbox.quick(&format!("sqrt --expr 'f(x)' --include f.h {flags}"));
        run.exits(0).table::<1>()[0].number("misrounded")
    };
    let sandbox = Sandbox::with_examples()
        .with("f.h", "#include \"inner.h\"")
        .with("inner.h", "#define f sqrtf");
    assert_eq!(misrounded(&sandbox, ""), 0.0);
    assert!(misrounded(&sandbox, "--flags '-O1 -Dsqrtf=cbrtf -w'") > 0.0);
    assert!(misrounded(&sandbox.with("inner.h", "#define f cbrtf"), "") > 0.0);
}

#[test]
fn reproducers_give_what_mathcheck_got() {
    for (arguments, x) in [
        ("tanh --expr 'my_tanh(x)' --include examples/my_tanh.cuh", 0.5f64.powi(20)),
        ("sqrt --expr 'sqrtf(float{x})' --ftz", 0.5f64.powi(140)),
        ("tanh --py examples/softcap.py:softcap", -3.0),
        ("exp --dtype f64 --py 'jnp.exp(x)'", 0.1),
        ("exp --dtype bf16 --py 'np.exp(x)'", f64::NEG_INFINITY),
    ] {
        Sandbox::with_examples().assert_reproduces(&format!("{arguments} --device cpu"), x);
    }
    let code = "#include \"examples/mathcheck.h\"\nMATHCHECK_FUNCTION(f) {\n\
                for (long i = 0; i < in->size; i++) ((float*)out->data)[i] = ((float*)in->data)[i] / 3;\n\
                return 0; }";
    let sandbox = Sandbox::with_examples().with("f.c", code);
    sandbox.build("cc -shared -fPIC f.c -o f.so");
    sandbox.assert_reproduces("exp --lib f.so:f --device cpu", 2.0);
}

#[test]
fn array_reproducers_give_what_mathcheck_got() {
    Sandbox::with_examples().assert_reproduces_gemv("--device cpu --py '(x * y).cumsum(1)[:, -1]'");
    let code = "#include \"examples/mathcheck.h\"\nMATHCHECK_FUNCTION(f) { float *a = in[0].data, *v = in[1].data, *r = out->data;\n\
                for (int i = 0; i < out->size; i++) { r[i] = 0; for (int j = 0; j < in->shape[1]; j++)\n\
                r[i] += a[i * in->strides[0] + j * in->strides[1]] * v[j]; } return 0; }";
    let sandbox = Sandbox::with_examples().with("f.c", code);
    sandbox.build("cc -shared -fPIC f.c -o f.so");
    sandbox.assert_reproduces_gemv("--device cpu --lib f.so:f");
}
