use proptest::prelude::*;

use super::*;
use crate::device::nvcc::Nvcc;
use crate::device::{DeviceChoice, host_compiler};
use crate::format::Format;
use crate::subject::own::tests::with_request;
use crate::tensor::Element;
use crate::testing::seeded;

const EXAMPLES: &str = "examples/kernels.cu";

fn compile(file: &Path, name: &str) -> Result<crate::device::nvrtc::Built> {
    let source = with_request(
        |_| {},
        "",
        |request| wrap(request, &std::path::absolute(file).unwrap(), name),
    );
    source::compile_cuda(&source?, "sm_90")
}

/// The tensors of a 3 x 5 matrix-vector product.
fn with_gemv<T>(test: impl FnOnce(Call) -> T) -> T {
    let memory = Device::open(DeviceChoice::Cpu).unwrap().allocate(256).unwrap();
    let tensor = |shape: &[u64]| Tensor::dense(&memory, Element::Float(Format::F64), shape);
    let names = &Parameter::inputs([Element::Float(Format::F64); 2]);
    test(Call { names, inputs: &[tensor(&[3, 5]), tensor(&[5])], outputs: &[tensor(&[3])] })
}

#[test]
fn a_template_is_found_with_its_parameters_in_source_ptx_and_cubin() {
    let built = compile(EXAMPLES.as_ref(), "gemv<double>").unwrap();
    assert!(built.flags.contains(&"--std=c++17".into()), "NVRTC refused it");
    let signature = Signature::of_source(&built.ptx).unwrap();
    let pointer = Kind::Pointer(Some(Format::F64));
    assert_eq!(
        signature.kinds,
        [pointer, Kind::Float, pointer, pointer, Kind::Integer, Kind::Integer]
    );
    assert!(signature.symbol.starts_with("_Z4gemvIdE"), "{}", signature.symbol);
    let of_ptx = Signature::of_ptx(&built.ptx, "gemv").unwrap();
    assert_eq!(
        (&of_ptx.symbol, of_ptx.kinds.len(), of_ptx.kinds[1]),
        (&signature.symbol, 6, Kind::Float)
    );
    assert_eq!(Signature::of_cubin(&built.cubin, "gemv").unwrap().symbol, signature.symbol);
    let listed = Signature::of_cubin(&built.cubin, "gem").unwrap_err().to_string();
    assert!(listed.contains("fast_exp") && listed.contains(&signature.symbol), "{listed}");
}

#[test]
fn a_file_with_host_code_builds_as_it_stands() {
    let file = tempfile::Builder::new().suffix(".cu").tempfile().unwrap();
    let text = "#include <vector>\nnamespace my { template <int N> static __global__ void k(float* __restrict__ out, \
                int2 pair) { *out = N; } }\nint main() { my::k<1><<<1, 1>>>(0, {}); }";
    std::fs::write(&file, text).unwrap();
    let signature = Signature::of_source(&compile(file.path(), "my::k<2>").unwrap().ptx).unwrap();
    assert_eq!(signature.kinds, [Kind::Pointer(Some(Format::F32)), Kind::Struct]);
    assert!(signature.symbol.contains("1kILi2E"), "{}", signature.symbol);
    let error = compile(file.path(), "missing").err().unwrap();
    assert!(
        error.exit_status() == 2 && error.to_string().contains("\"missing\" is undefined"),
        "{error}"
    );
}

#[test]
fn arguments_take_the_type_of_their_parameter() {
    let encode = |text: &str, parameter| {
        with_gemv(|call| {
            Launcher::new([Some(text), None, None, None], &[], vec![parameter])?.encode(call)
        })
    };
    for (text, parameter, bytes) in [
        ("n", (Kind::Integer, 4), &5i32.to_le_bytes()[..]),
        ("m*x.stride[0]", (Kind::Unknown, 8), &15i64.to_le_bytes()),
        ("-1", (Kind::Integer, 2), &[0xff; 2]),
        ("1", (Kind::Float, 8), &1f64.to_le_bytes()),
        ("n", (Kind::Float, 4), &5f32.to_le_bytes()),
        ("1e-5f", (Kind::Unknown, 4), &1e-5f32.to_le_bytes()),
        ("0", (Kind::Pointer(None), 8), &[0; 8]),
    ] {
        assert_eq!(encode(text, parameter).unwrap(), [bytes], "{text}");
    }
    for (text, parameter, cause) in [
        ("x", (Kind::Pointer(Some(Format::F32)), 8), "takes f32"),
        ("x", (Kind::Integer, 8), "does not take a pointer"),
        ("n", (Kind::Pointer(None), 8), "takes a pointer"),
        ("1.5", (Kind::Integer, 4), "whole number"),
        ("65536*65536", (Kind::Integer, 4), "does not fit"),
        ("x,y", (Kind::Unknown, 8), "takes 1 arguments"),
    ] {
        let error = encode(text, parameter).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn launch_shapes_follow_the_sizes() {
    let launch = |grid, block| {
        let options = [Some("0"), grid, block, Some("8*n")];
        with_gemv(|call| Launcher::new(options, &[], vec![(Kind::Integer, 4)])?.launch(call))
    };
    let shaped = launch(Some("(n + 1) / 2, cdiv(m, 2)"), Some("32,min(n,4)")).unwrap();
    assert_eq!((shaped.blocks, shaped.threads, shaped.shared_bytes), ([3, 2, 1], [32, 4, 1], 40));
    assert_eq!(launch(None, Some("2")).unwrap().blocks, [2, 1, 1]);
    for grid in ["n/256", "n/0", "1,1,1,1", "(n", "rows", &"(".repeat(100_000)] {
        assert!(launch(Some(grid), None).is_err(), "{grid}");
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn sizes_are_worked_out_as_in_c(a in 0..999i64, b in 1..999i64, junk in "[-+*/(), nmx.0-9é\\[\\]]{0,12}") {
        let text = format!("{a} - n - -m*{a}/{b} + ({a}+{b})*x.shape[1]");
        prop_assert_eq!(with_gemv(|call| call.evaluate(&text)), Ok(a - 5 + 3 * a / b + (a + b) * 5));
        if let Err(error) = with_gemv(|call| call.evaluate(&junk)) {
            prop_assert_eq!(error.exit_status(), 2);
        }
    }
}

#[test]
fn reproducers_are_sound_cuda() {
    let options = [Some("x,0.5,y,out=0,x.shape[0],m"), Some("cdiv(m, 4)"), Some("min(n, 4)"), None];
    let sizes = [8, 4, 8, 8, 4, 4].map(|bytes| (Kind::Unknown, bytes));
    let launcher = Launcher::new(options, &[], sizes.into()).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let mut files = Vec::new();
    for (kernel, elementwise) in
        [("examples/kernels.cu:gemv<float>", false), ("k.cubin:gemv", true)]
    {
        let code = with_request(
            |_| {},
            kernel,
            |request| {
                let computation = Computation {
                    inputs: Parameter::inputs([request.computation.inputs[0].element; 2]),
                    elementwise,
                    ..request.computation.clone()
                };
                reproducer::write(
                    &BuildOrder {
                        kind: crate::request::SubjectKind::Kernel,
                        computation: &computation,
                        label: Label::default(),
                        ..*request
                    },
                    &launcher,
                    "gemv",
                )
            },
        );
        files.push(scratch.path().join(format!("{elementwise}.cu")));
        std::fs::write(&files[files.len() - 1], code.replace("{outputs}", "7")).unwrap();
    }
    let mut nvcc = std::process::Command::new(&Nvcc::get().unwrap().path);
    nvcc.arg(format!("-I{}", env!("CARGO_MANIFEST_DIR"))).arg("-ptx").args(files);
    host_compiler::run(nvcc.current_dir(&scratch)).unwrap();
}

#[test]
fn arguments_use_the_names_of_any_number_of_inputs() {
    let memory = Device::open(DeviceChoice::Cpu).unwrap().allocate(256).unwrap();
    let element = Element::Float(Format::F32);
    let names = ["q", "k", "outer", "w"].map(|name| Parameter { name: name.into(), element });
    let tensors =
        [2, 3, 4, 5, 1].map(|n| Tensor::dense(&memory.slice(32 * n, 32), element, &[n as u64]));
    let call = Call { names: &names, inputs: &tensors[..4], outputs: &tensors[4..] };
    let options = [Some("w,outer,k,q,out,outer.size*w.shape[0]+n"), None, Some("1"), None];
    let launcher = Launcher::new(options, &[], vec![(Kind::Unknown, 8); 6]).unwrap();
    let addresses = [3, 2, 1, 0, 4].map(|at| tensors[at].buffer.address());
    let wanted: Vec<_> = addresses.into_iter().chain([22]).map(u64::to_le_bytes).collect();
    assert_eq!(launcher.encode(call).unwrap(), wanted);
    assert_eq!(launcher.launch(call).unwrap().blocks, [2, 1, 1]);
    assert!(call.tensor("x").is_none());
}
