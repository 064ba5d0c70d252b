//! Each way in, on a GPU. These need PyTorch, Triton, CuPy, JAX, nvcc and NVIDIA's OpenCL.

use crate::support::Sandbox;

const FEW: &str = "--device cuda --samples 1e5 --format csv";

fn sandbox() -> Sandbox {
    Sandbox::with_examples().with_gpus()
}

fn on_gpu(sandbox: &Sandbox, arguments: &str) -> crate::support::Done {
    sandbox.shell(&format!("mathcheck {arguments} {FEW}"))
}

#[test]
#[ignore = "needs a GPU"]
fn each_array_library_computes_on_the_gpu() {
    let libraries =
        "--py 'torch.sqrt(x)' --py 'cupy.sqrt(x)' --py 'jnp.sqrt(x)' --py 'numpy.sqrt(x)'";
    let rows =
        on_gpu(&sandbox(), &format!("sqrt --range=1..100 {libraries}")).exits(0).table::<4>();
    rows.iter().for_each(|row| row.assert_within(2.0));
    assert_eq!(rows.map(|row| row.text("device") == "cpu"), [false, false, false, true]);
}

#[test]
#[ignore = "needs a GPU"]
fn each_array_library_takes_every_layout() {
    let libraries = "--py 'torch.dot(x, y)' --py 'cupy.vdot(x, y)' --py 'jnp.vdot(x, y)'";
    let cases = "--n 3490 --data uniform --layout contiguous,strided,misaligned,aliased";
    let run =
        sandbox().shell(&format!("mathcheck dot --device cuda --format csv {cases} {libraries}"));
    run.exits(0).table::<12>().iter().for_each(|row| row.assert_within(50.0));
}

#[test]
#[ignore = "needs a GPU"]
fn compiled_pytorch_runs() {
    let arguments = "exp --range=1..2 --py 'torch.compile(lambda v: v.exp())(x)'";
    on_gpu(&sandbox(), arguments).exits(0).table::<1>()[0].assert_within(8.0);
}

#[test]
#[ignore = "needs a GPU"]
fn the_triton_example_runs() {
    let [row] =
        sandbox().example("triton_silu.py", &format!("{FEW} --range=-4..4")).exits(0).table();
    assert!(row.number("max_ulp") < 16.0 && row.number("wrong_nan") == 0.0);
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_gives_the_same_from_source_ptx_cubin_and_expression() {
    let sandbox = sandbox();
    for kind in ["ptx", "cubin"] {
        sandbox.build(&format!("nvcc -arch=native -{kind} examples/kernels.cu"));
    }
    let kernels = ["examples/kernels.cu", "kernels.ptx", "kernels.cubin"]
        .map(|file| format!("--kernel {file}:fast_exp"));
    let rows = on_gpu(&sandbox, &format!("exp --expr '__expf(x)' {}", kernels.join(" ")))
        .exits(0)
        .table::<4>();
    assert!(rows[0].number("max_ulp") > 10.0);
    assert!(rows.iter().all(|row| row.text("misrounded") == rows[0].text("misrounded")));
    sandbox.assert_reproduces("exp --device cuda --kernel kernels.cubin:fast_exp", 70.3125);
}

#[test]
#[ignore = "needs a GPU"]
fn the_array_examples_run() {
    for (example, case) in [("kernels.cu", "--shape 300x33"), ("cub_library.cu", "--n 3490")] {
        let run = sandbox()
            .example(example, &format!("--device cuda --data uniform --format csv {case}"));
        run.exits(0).table::<1>()[0].assert_within(33.0);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn cuda_reproducers_give_what_mathcheck_got() {
    for subject in [
        "--expr 'my_tanh(x)' --include examples/my_tanh.cuh --fast-math",
        "--kernel examples/kernels.cu:fast_exp",
    ] {
        sandbox().assert_reproduces(&format!("tanh --device cuda {subject}"), 0.1);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn opencl_tells_pow_from_powr_on_the_gpu() {
    let [pow, powr] =
        on_gpu(&sandbox(), "pow --opencl 'pow(x,y)' --opencl 'powr(x,y)'").exits(0).table();
    pow.assert_within(16.0);
    assert!(powr.number("wrong_nan") > 0.0 && powr.text("device") != "cpu");
}

#[test]
#[ignore = "needs a GPU"]
fn faults_and_stray_writes_lose_only_their_rows() {
    let code = "__global__ void wild(float* x, float* out, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x;\n\
                if (i < n) out[x[i] == 12.375f ? 1L << 40 : i] = 0; }\n\
                __global__ void tail(float* x, float* out, int n) { out[blockIdx.x * blockDim.x + threadIdx.x + 1] = 0; }";
    let arguments = "sqrt --kernel k.cu:wild --kernel k.cu:tail --expr 'sqrtf(x)' --also=12.375";
    let run = on_gpu(&sandbox().with("k.cu", code), arguments).exits(3);
    let run = run
        .says("illegal memory access")
        .says("x = 0x1.8cp+3 (12.375) alone")
        .says("past the end of out");
    assert_eq!(run.table::<1>()[0].number("misrounded"), 0.0);
}

#[test]
#[ignore = "needs a GPU"]
fn a_slow_kernel_is_timed_out() {
    let code = "__device__ float slow(float x) { for (int i = 0; i < 5000; i++) __nanosleep(1000000); return x; }";
    let line =
        "mathcheck sqrt --device cuda --at=4 --expr 'slow(x)' --include slow.h --timeout 500ms";
    sandbox().with("slow.h", code).shell(line).exits(3).says("did not return in 500ms");
}

#[test]
#[ignore = "needs a GPU"]
fn array_kernels_reproducers_give_what_mathcheck_got() {
    let launch = "--device cuda --args 'x,0.5,y,out=0,n,m' --block 4";
    sandbox()
        .assert_reproduces_gemv(&format!("--kernel 'examples/kernels.cu:gemv<float>' {launch}"));
    let sandbox =
        sandbox().with("k.cu", "#include \"examples/kernels.cu\"\nauto used = gemv<float>;");
    sandbox.build("nvcc -arch=native -cubin k.cu");
    sandbox.assert_reproduces_gemv(&format!("--kernel k.cubin:gemv {launch} --grid 'cdiv(m, 4)'"));
}
