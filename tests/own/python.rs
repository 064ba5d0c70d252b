use crate::support::Sandbox;

#[test]
fn numpy_and_jax_are_judged_side_by_side() {
    let run = Sandbox::with_examples()
        .quick("div --py 'numpy.divide(x, y)' --py 'jnp.divide(x, y)'")
        .exits(0);
    let [numpy, jax] = run.table();
    assert_eq!((numpy.number("misrounded"), numpy.text("device")), (0.0, "cpu"));
    assert_eq!(numpy.number("inputs"), jax.number("inputs"));
    assert!(jax.number("flushed") > 0.0, "XLA flushes subnormals on the CPU");
}

#[test]
fn every_width_reaches_python_unchanged() {
    for dtype in ["f64", "f16", "bf16"] {
        let arguments =
            format!("sqrt --dtype {dtype} --py 'np.sqrt(x)' --py 'jnp.sqrt(x)' --range=1..100");
        Sandbox::with_examples()
            .quick(&arguments)
            .exits(0)
            .table::<2>()
            .iter()
            .for_each(|row| row.assert_within(0.5));
    }
}

#[test]
fn every_width_reaches_pytorch_unchanged() {
    for dtype in ["f64", "f16", "bf16"] {
        let [row] = Sandbox::with_examples()
            .quick(&format!("neg --dtype {dtype} --py=-x --array torch"))
            .exits(0)
            .table();
        assert_eq!((row.number("misrounded"), row.text("device")), (0.0, "cpu"));
    }
}

#[test]
fn pytorch_takes_every_layout() {
    let cases = "--n 3490 --data uniform --layout contiguous,strided,misaligned,aliased";
    let line = format!("mathcheck dot --device cpu --format csv {cases} --py 'torch.dot(x, y)'");
    Sandbox::with_examples()
        .shell(&line)
        .exits(0)
        .table::<4>()
        .iter()
        .for_each(|row| row.assert_within(50.0));
}

#[test]
fn a_constant_made_on_import_has_64_bits() {
    let code = "import jax.numpy as jnp\nLN2 = jnp.log(2.0)\ndef f(x):\n    return x * LN2\n";
    let sandbox = Sandbox::with_examples().with("jx.py", code);
    let check = "'x*log(2)' --dtype f64 --py jx.py:f";
    let rows = sandbox.quick(&format!("{check} --py 'jx.f(x)' --range=1..9")).exits(0).table::<2>();
    rows.iter().for_each(|row| row.assert_within(1.0));
    sandbox.assert_reproduces(&format!("{check} --device cpu"), 3.0);
}

#[test]
fn a_file_of_torch_save_is_converted_by_the_line_that_refuses_it() {
    let code = "import gzip, torch\nx = torch.tensor([4, 9], dtype=torch.bfloat16, requires_grad=True)\n\
                torch.save({'x': x, 'k': x.sqrt()}, 'my run.pt')\n\
                gzip.open('k.csv.gz', 'wt').write('x,k\\n4,2\\n9,3\\n')\n";
    let sandbox = Sandbox::with_examples().with("save.py", code);
    sandbox.shell("python3 save.py").exits(0);
    let check = |file| {
        sandbox.shell(&format!("mathcheck sqrt --dtype bf16 --format csv --recorded '{file}'"))
    };
    for (file, kind, converted) in
        [("my run.pt", "torch.save", "my run.pt.npz"), ("k.csv.gz", "gzip", "k.csv")]
    {
        let refusal = check(file).exits(2).says(kind);
        sandbox.shell(refusal.err.lines().last().unwrap()).exits(0);
        let [row] = check(converted).exits(0).table();
        assert_eq!((row.number("inputs"), row.number("misrounded")), (2.0, 0.0));
    }
}

#[test]
fn array_operations_take_python_too() {
    let line = "mathcheck gemv --device cpu --shape 7x33 --data uniform --layout transposed --format csv --py 'x @ y' --py 'x[::-1] @ y'";
    let [right, upside_down, on_other_data] = Sandbox::with_examples().shell(line).exits(0).table();
    right.assert_within(33.0);
    assert!(upside_down.number("max_ulp") > 1000.0);
    assert_eq!(["variant", "data"].map(|it| on_other_data.text(it)), ["x[::-1] @ y", "ends"]);
}

#[test]
fn prints_reads_and_overwritten_inputs_disturb_nothing() {
    let code = "import os, sys, numpy\nprint('loading')\ndef f(x):\n    os.write(1, b'a,b\\n' * 9)\n    \
                sys.stdin.read()\n    return numpy.sqrt(x, out=x)\n";
    let run = Sandbox::with_examples()
        .with("noisy.py", code)
        .quick("sqrt --py noisy.py:f --py 'np.sqrt(x)'");
    for row in run.exits(0).says("loading").table::<2>() {
        assert_eq!(row.number("misrounded"), 0.0);
    }
}

#[test]
fn an_exception_shows_the_users_traceback_and_keeps_the_other_rows() {
    let sandbox = Sandbox::with_examples()
        .with("bad.py", "def f(x):\n    raise ValueError('no such luck')\n");
    let run = sandbox.quick("sqrt --py bad.py:f --py 'np.sqrt(x)'").exits(3);
    let run = run.says("bad.py\", line 2, in f").says("ValueError: no such luck");
    assert!(!run.err.contains("mathcheck_worker"), "{}", run.err);
    assert_eq!(run.table::<1>()[0].text("variant"), "np.sqrt(x)");
}

#[test]
fn a_wrong_result_is_never_cast() {
    for (code, cause) in [
        ("x.astype(float)", "float64, not float32"),
        ("x[:, None]", "shape ("),
        ("None", "NoneType, not a numpy array"),
        ("np.ma.masked_less(np.sqrt(x), 1)", "it returned masked elements"),
        ("x, x", "2 values, not 1"),
    ] {
        Sandbox::with_examples().quick(&format!("sqrt --py '{code}'")).exits(3).says(cause);
    }
}

#[test]
fn mistakes_in_the_request_are_exit_2() {
    let sandbox = Sandbox::with_examples().with("empty.py", "");
    for (arguments, cause) in [
        ("--py 'np.sqrt(x'", "SyntaxError"),
        ("--py 'nunpy.sqrt(x)'", "nunpy is not defined"),
        ("--py 'x + y'", "y is not defined"),
        ("--py empty.py:f", "defines no function f"),
        ("--py empty.py", "FILE:NAME"),
        ("--py absent.py:f", "absent.py: No such file"),
        ("--py x --python ./absent", "no such program"),
        ("--py x --py x", "given twice"),
        ("--py x --ftz", "--ftz"),
        ("--py x --flags=-O3", "--flags has no effect"),
        ("--py x --timeout soon", "not a time"),
        ("--array jax", "--array has no effect"),
        ("--expr x --grid 1", "--grid goes with --kernel"),
        ("--expr x --include absent.h", "no such file"),
        ("--expr 'sqrtff(x)'", "--expr:1:1: error"),
        ("--opencl 'sqrt(x) + w'", "--opencl:1:11"),
        ("--lib empty.py:f", "empty.py"),
    ] {
        sandbox.quick(&format!("sqrt {arguments}")).exits(2).says(cause);
    }
}

/// `torch.compile` keeps its code there.
#[test]
fn an_expression_keeps_its_globals_from_call_to_call() {
    let code = "np.sqrt(x) if globals() is vars(np).setdefault(\"first\", globals()) else x";
    let [row] = Sandbox::with_examples().quick(&format!("sqrt --py '{code}'")).exits(0).table();
    assert_eq!(row.number("misrounded"), 0.0);
}
