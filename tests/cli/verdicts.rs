//! Broken kernels that must fail, and right ones that must pass.

use crate::support::{Done, Sandbox};

const ON_CPU: &str = "--device cpu --format csv";

#[track_caller]
fn judged(sandbox: &Sandbox, status: i32, arguments: &str) -> Done {
    sandbox.run(status, &format!("{arguments} {ON_CPU}"))
}

#[test]
fn a_fault_at_some_lengths_of_call_fails() {
    let sandbox = Sandbox::new();
    let conditions = ["x.size%8", "x.size==1", "x.size==64", "x.size%256==255", "x.size>2**24"];
    for (condition, inputs) in conditions.into_iter().zip(
        ["--dtype f16", "--dtype f64 --samples 1e3", "--exhaustive --range=1..1.01"].iter().cycle(),
    ) {
        let subject = format!("--py 'x if {condition} else np.exp(x)'");
        judged(&sandbox, 1, &format!("exp {inputs} {subject} --max-ulp 4 --accuracy-only"))
            .says("in a call of");
    }
    judged(&sandbox, 0, "exp --dtype f16 --py 'np.exp(x)' --max-ulp 1");
}

#[test]
fn no_call_goes_unchecked() {
    let sandbox = Sandbox::new();
    let check = "exp --dtype f16 --range=0..1 --py k.py:f --max-ulp 1";
    for (status, condition) in
        [(1, "x.size == 2**18"), (1, "x.size == 512"), (3, "next(calls) == 1")]
    {
        let imports = "import itertools, numpy as np\ncalls = itertools.count()";
        sandbox.write(
            "k.py",
            format!("{imports}\ndef f(x): return x * np.nan if {condition} else np.exp(x)"),
        );
        judged(&sandbox, status, check);
    }
}

#[test]
fn the_replay_of_a_fault_in_a_tail_shows_it() {
    let sandbox = Sandbox::new();
    let subject = "--py 'x if x.size==7 else np.exp(x)'";
    let failed = judged(&sandbox, 1, &format!("exp --dtype f16 {subject} --max-ulp 1"));
    let replay = failed.commands().into_iter().find(|line| line.contains("--at")).unwrap();
    sandbox.shell(replay).exits(0).says("in a call of 7 inputs it gives");
}

#[test]
fn a_tail_that_swallows_nan_fails() {
    let subject = "--py 'np.exp(x if x.size>3 else np.where(np.isnan(x), 0, x))'";
    let check = format!("exp --dtype f16 {subject} --max-ulp 1 --accuracy-only");
    assert_eq!(judged(&Sandbox::new(), 1, &check).rows()[0]["wrong_nan"], "1");
}

#[test]
fn an_answer_kept_for_each_shape_fails() {
    let sandbox = Sandbox::new();
    let source =
        "import numpy as np\nkept = {}\ndef f(x): return kept.setdefault(x.shape, np.exp(x))";
    sandbox.write("k.py", source);
    for inputs in ["--dtype f16", "--dtype f64 --samples 1e3", "--data edge"] {
        judged(&sandbox, 1, &format!("exp {inputs} --py k.py:f --max-ulp 2 --accuracy-only"));
    }
}

#[test]
fn an_unwritten_tail_is_named() {
    let sandbox = Sandbox::new();
    let source = "#include <math.h>
        struct A { _Float16* data; long size; };
        int f(struct A* x, struct A* out) {
            for (long i = 0; i < x->size / 8 * 8; i++) out->data[i] = expf(x->data[i]);
            return 0;
        }";
    sandbox.write("k.c", source);
    sandbox.shell("cc -O2 -shared -fPIC k.c -o k.so -lm").exits(0);
    judged(&sandbox, 3, "exp --dtype f16 --lib k.so:f --max-ulp 1").says("left outputs unwritten");
}

#[test]
fn infinity_for_a_finite_answer_fails_unless_allowed() {
    let sandbox = Sandbox::new();
    let check = "fabs --dtype f16 --py 'np.where(abs(x)>=65000,np.inf,abs(x))' --max-rel 0.01";
    let failed = judged(&sandbox, 1, check).says("gives infinity just short of overflow");
    assert_eq!(failed.rows()[0]["early_inf"], "34");
    sandbox.write("r.csv", "x,y,got\n1,1.7976931348623157e308,inf\n3,4,5\n");
    let check = "hypot --dtype f64 --recorded r.csv";
    judged(&sandbox, 1, &format!("{check} --max-ulp 2"));
    judged(&sandbox, 0, &format!("{check} --max-ulp 2 --allow early_inf"));
    judged(&sandbox, 1, &format!("{check} --max-ulp 0.9 --allow early_inf"));
    judged(&sandbox, 0, &format!("{check} --documented cuda"));
    sandbox.run(0, &format!("{check} --device cpu")).says("gives infinity just short of overflow");
}

#[test]
fn an_allowance_holds_to_its_count_and_its_range() {
    let sandbox = Sandbox::new();
    sandbox.write("r.csv", "x,got\n1,1\n4,nan\n9,nan\n16,nan\n-1,0\nnan,0\n");
    for (status, allowed) in [
        (0, "wrong_nan"),
        (0, "wrong_nan:5"),
        (1, "wrong_nan:4"),
        (0, "wrong_nan:-1..,wrong_nan:nan"),
        (0, "wrong_nan:4..16,wrong_nan:-1..-1,wrong_nan:nan,wrong_nan:5"),
        (1, "wrong_nan:-1..,wrong_nan:nan,wrong_nan:4"),
        (1, "wrong_nan:-1.."),
        (1, "wrong_nan:-1..15,wrong_nan:nan"),
        (3, "wrong_nan:-1..5,wrong_nan:15..16,wrong_nan:nan"),
        (2, "wrong_nan:"),
        (2, "wrong_nan:1.5"),
        (2, "wrong_nan:2..1"),
    ] {
        judged(&sandbox, status, &format!("sqrt --recorded r.csv --max-ulp 1 --allow {allowed}"));
    }
    let array = "sum --n 8 --data uniform --variant exact --max-error-ratio 1";
    judged(&sandbox, 2, &format!("{array} --allow flushed:0..1")).says("give a count");
}

#[test]
fn a_correct_kernel_that_flushes_passes() {
    let sandbox = Sandbox::new();
    judged(&sandbox, 0, "fma --ftz --variant fma:ftz --max-ulp 0.5 --samples 1e5");
    let flushed = |name| format!("np.where(({name} != 0) & (abs({name}) < 2.0**-126), 0, {name})");
    let subject = format!("--py 'np.arctan2({}, {})'", flushed("x"), flushed("y"));
    judged(&sandbox, 0, &format!("atan2 {subject} --max-ulp 4 --allow flushed --samples 1e5"));
    judged(&sandbox, 1, &format!("atan2 {subject} --max-ulp 4 --samples 1e5"));
}

#[test]
fn a_zero_that_nothing_specifies_may_have_either_sign() {
    let sandbox = Sandbox::new();
    judged(&sandbox, 0, "'exp(x)-1' --py 'np.expm1(x)' --max-ulp 4 --samples 1e4");
    judged(&sandbox, 0, "fmax --documented opencl --samples 1e4");
}

#[test]
fn zeros_from_cancellation_are_not_called_flushing() {
    let sandbox = Sandbox::new();
    let told =
        |arguments| sandbox.run(0, &format!("{arguments} --device cpu --samples 1e4")).prose();
    let naive = told("gelu --variant naive");
    assert!(naive.contains("look like cancellation") && !naive.contains("flushes"), "{naive}");
    let flushing = told("exp --py 'np.where(np.exp(x) < 2.0**-126, np.float32(0), np.exp(x))'");
    assert!(flushing.contains("flushes subnormals"), "{flushing}");
}

#[test]
fn one_extreme_input_does_not_rank_the_rows() {
    let sandbox = Sandbox::new();
    let lines = (1..50).map(|x| format!("{x},{x},{}\n", x + i32::from(x % 3 == 0)));
    sandbox.write("r.csv", format!("x,mostly,often\n60,1e30,1e20\n{}", String::from_iter(lines)));
    sandbox.run(0, "fabs --recorded r.csv --device cpu").says("mostly is the most accurate");
}

#[test]
fn the_csv_of_one_input_has_its_result_whatever_the_class() {
    let done = judged(&Sandbox::new(), 0, "pow --variant exp2-log2 --at=-4,2");
    let row = &done.rows()[0];
    assert_eq!([&row["worst_got"], &row["worst_want"]], ["nan", "0x1p+4"]);
}
