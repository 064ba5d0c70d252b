use super::*;
use crate::device::DeviceChoice;
use crate::device::nvrtc::Nvrtc;
use crate::format::Format;
use crate::request::{OwnSubjects, file_name};
use crate::subject::expression::Expression;
use crate::tensor::{Element, Tensor};

fn computation(arity: usize, elementwise: bool) -> Computation {
    let inputs = vec![Element::Float(Format::F32); arity];
    Computation { elementwise, ..Computation::new("f", inputs, Format::F32) }
}

fn build(
    check: &Check,
    computation: &Computation,
    device: &Device,
) -> Result<Vec<Box<dyn Subject>>> {
    UserCode::of(check)?.build(computation, device)
}

fn cpu() -> Device {
    Device::open(DeviceChoice::Cpu).unwrap()
}

fn check(set: impl FnOnce(&mut OwnSubjects)) -> Check {
    let mut check = Check { device: DeviceChoice::Cpu, ..Check::new("f") };
    set(&mut check.own);
    check
}

pub(super) fn with_request<T>(
    set: impl FnOnce(&mut OwnSubjects),
    text: &str,
    test: impl FnOnce(&BuildOrder) -> T,
) -> T {
    let (code, computation, device) =
        (&UserCode::of(&check(set)).unwrap(), &computation(1, true), &cpu());
    test(&BuildOrder {
        kind: crate::request::SubjectKind::Expr,
        code,
        computation,
        device,
        text,
        position: 0,
        label: Label::default(),
    })
}

fn tensor(values: &[f32], shape: &[u64]) -> Tensor {
    Tensor::dense(&cpu().upload(values).unwrap(), Element::Float(Format::F32), shape)
}

#[test]
fn a_header_may_use_mathchecks_own_names_and_host_headers() {
    let header = tempfile::NamedTempFile::new().unwrap();
    let text = "#define INLINE static __device__\n#define PACK 2\ntypedef long u64; struct Grid {};\n\
                INLINE float load(float x) { return x * PACK; }\n";
    for (start, compiler_flag) in
        [("", "--std=c++17"), ("#include <map>\n#include <atomic>\n", "-O3")]
    {
        std::fs::write(&header, format!("{start}{text}")).unwrap();
        let set = |own: &mut OwnSubjects| {
            own.expr.push("load(x)".into());
            own.include.push(header.path().into());
            own.flags.push(compiler_flag.into());
        };
        let definition = with_request(set, "load(x)", expr::define).unwrap();
        let whole = Expression::source(&definition);
        assert_eq!(Nvrtc::get().unwrap().compile(&whole, "sm_90").is_ok(), start.is_empty());
        source::compile_cuda(&whole, "sm_90").unwrap();
        let output = tensor(&[0.0], &[1]);
        let subject = with_request(set, "load(x)", expr::build).unwrap();
        subject.run(&[tensor(&[3.0], &[1])], std::slice::from_ref(&output)).unwrap();
        assert_eq!(output.buffer.read::<f32>().unwrap(), [6.0]);
    }
}

#[test]
fn a_gpu_compile_error_points_at_the_expression() {
    let definition = with_request(|_| {}, "tanhh(x)", expr::define).unwrap();
    let error = source::compile_cuda(&Expression::source(&definition), "sm_90").err().unwrap();
    assert_eq!(error.exit_status(), 2);
    assert!(error.to_string().contains("--expr(1): error: identifier \"tanhh\""), "{error}");
}

#[test]
fn python_sees_strided_and_aliased_inputs_and_cannot_change_them() {
    let transposed = Tensor { strides: vec![1, 2], ..tensor(&[1., 2., 3., 4., 5., 6.], &[2, 3]) };
    let inputs = [transposed.clone(), transposed];
    for code in ["numpy.multiply(x, y, out=x)[0]", "jnp.multiply(x, y)[0]"] {
        let subjects =
            build(&check(|own| own.py.push(code.into())), &computation(2, false), &cpu()).unwrap();
        let output = tensor(&[0.0; 3], &[3]);
        subjects[0].run(&inputs, std::slice::from_ref(&output)).unwrap();
        assert_eq!(output.buffer.read::<f32>().unwrap(), [1., 9., 25.], "{code}");
        assert_eq!(inputs[0].buffer.read::<f32>().unwrap(), [1., 2., 3., 4., 5., 6.]);
    }
}

#[test]
fn python_gives_several_outputs() {
    let check = check(|own| own.py.push("numpy.sum(x), x[::-1]".into()));
    let outputs = [tensor(&[0.0], &[]), tensor(&[0.0; 2], &[2])];
    build(&check, &computation(1, false), &cpu()).unwrap()[0]
        .run(&[tensor(&[1., 2.], &[2])], &outputs)
        .unwrap();
    assert_eq!(
        outputs.map(|output| output.buffer.read::<f32>().unwrap()),
        [vec![3.], vec![2., 1.]]
    );
}

#[test]
fn one_text_in_two_languages_makes_two_named_rows() {
    let check = check(|own| (own.expr, own.opencl) = (vec!["x+x".into()], vec!["x+x".into()]));
    let subjects = build(&check, &computation(1, true), &cpu()).unwrap();
    for (subject, name) in subjects.iter().zip(["expr:x+x", "opencl:x+x"]) {
        let output = tensor(&[0.0; 3], &[3]);
        subject.run(&[tensor(&[1., 2., 3.], &[3])], std::slice::from_ref(&output)).unwrap();
        assert_eq!(output.buffer.read::<f32>().unwrap(), [2., 4., 6.]);
        assert_eq!(subject.label().variant, name);
        assert_eq!(
            UserCode::of(&check).unwrap().labels().find(|it| it.name() == *name).unwrap().option,
            subject.label().option
        );
        let alone = Check { own: check.own.only(subject.label().option.as_ref()), ..check.clone() };
        assert_eq!(UserCode::of(&alone).unwrap().labels().count(), 1);
    }
}

#[test]
fn a_file_and_a_name_part_at_a_single_colon() {
    let parted = file_name::file_and_name("a:b/k.cu:my::k<std::size_t>");
    assert_eq!(parted, Some(("a:b/k.cu".as_ref(), "my::k<std::size_t>")));
    assert_eq!(file_name::file_and_name("k.cu"), None);
}
