//! Inputs with names and types of their own.

use serde_json::json;

use crate::support::Sandbox;
use crate::{audit, csv, sandbox};

const ONLY_REPEAT: &str = "--device cpu --runs 20 --skip load,process,alignment,layout,batch";
const ALL_CHECKS: &str = "repeat load process alignment layout batch";

/// The tensors of the `mixed` functions in `subjects.c`.
fn mixed(rows: &str, columns: &str) -> [String; 6] {
    ["x=f32[M,N]", "w=f64[N]", "s=f32[M]", "i=i64[M]", "out=f64[M]", "out2=i64[M]"]
        .map(|text| text.replace('M', rows).replace('N', columns))
}

fn options(tensors: &[impl AsRef<str>]) -> String {
    tensors.iter().map(|text| format!(" --tensor '{}'", text.as_ref())).collect()
}

/// `w.npz` has four arrays, and `m.py` has functions that insist on their types and shapes.
fn with_files() -> Sandbox {
    let sandbox = sandbox();
    let save = "import numpy as np; r = np.random.default_rng(1).standard_normal\n\
        a = dict(q=r((8, 601)).astype('f4'), w=r(601).astype('f2'), b=r(601), i=np.arange(8))\n\
        np.savez('w.npz', **a); np.savez('two.npz', q=a['q'], w=a['w']); np.save('a-b.npy', a['q'])";
    sandbox.write("save.py", save);
    sandbox.shell("python3 save.py").exits(0);
    let functions = "def in_order(a, b, c, d):\n    \
        assert [it.dtype.name for it in (a, b, c, d)] == ['float32', 'float16', 'float64', 'int64']\n    \
        return (a * b + c).sum(1) + d\n\
        def by_name(i, b, w, q):\n    return in_order(q, w, b, i)\n\
        def single(a, b):\n    assert a.dtype == b.dtype == 'float32'\n    return a * b\n";
    sandbox.write("m.py", functions);
    sandbox
}

#[test]
fn python_takes_four_inputs_of_mixed_formats() {
    let tensors = options(&["x=f16[8,601]", "w=f32[601]", "b=f64[601]", "a=bf16[8,1]"]);
    let subject = "--py 'np.ascontiguousarray((x * w + b) * a.astype(float)).cumsum(1)'";
    let done = csv(0, &format!("--device cpu --runs 20 --processes 1 {subject} {tensors}"));
    assert_eq!(done.with_verdict("stable"), ALL_CHECKS);
    assert_eq!(done.row("", "repeat")["dtype"], "f16 f32 f64 bf16");
}

#[test]
fn each_check_finds_its_fault_among_mixed_inputs() {
    let arguments = format!("--device cpu --runs 20 {}", options(&mixed("8", "601")));
    let right = csv(0, &format!("{arguments} --processes 1 --lib s.so:mixed"));
    assert_eq!(right.with_verdict("stable"), ALL_CHECKS);
    for check in ["process", "alignment", "layout", "batch"] {
        let skipped = ["load", "process", "alignment", "layout", "batch"];
        let skipped: Vec<_> = skipped.into_iter().filter(|&it| it != check).collect();
        let only = format!("--require {check} --skip {}", skipped.join(","));
        let done = csv(1, &format!("{arguments} {only} --lib s.so:mixed_by_{check}"));
        assert_eq!(done.with_verdict("varies"), check);
    }
}

#[test]
fn named_axes_agree_and_only_they_shrink() {
    let sandbox = sandbox();
    let tensors = options(&mixed("4", "N"));
    let done = sandbox.run(1, &format!("audit {ONLY_REPEAT} --lib s.so:mixed_rarely {tensors}"));
    let done = done.says("The smallest shape found to show it is 4x32:32:4:4.");
    let done = done.says("x in f32, w in f64, s in f32 and i in i64");
    sandbox.shell(done.commands()[0]).exits(1).says("varies from run to run");
}

#[test]
fn named_axes_say_which_inputs_hold_the_batch() {
    let tensors = options(&["x=f32[B,16]", "w=f32[16,16]", "s=f64[B,1]"]);
    let quick = "--device cpu --runs 4 --data cancelling --skip load,process,alignment,layout";
    let done = csv(0, &format!("{quick} --require batch --py '(x + w[3]) * s' {tensors}"));
    assert_eq!(done.row("", "batch")["left_out"], "");
}

#[test]
fn settings_gates_and_baselines_take_tensors() {
    let (sandbox, tensors) = (sandbox(), mixed("8", "601"));
    let line = format!("audit {ONLY_REPEAT} --lib s.so:mixed {}", options(&tensors));
    let varied = sandbox.run(1, &format!("{line} --vary env:START=7 --format csv"));
    assert_eq!(varied.with_verdict("varies"), "vary");
    assert_eq!(varied.row("", "vary")["dtype"], "f32 f64 i64");
    let gate = format!(
        "[[check]]\naudit = true\ndevice = 'cpu'\nruns = 20\nlib = 's.so:mixed'\n\
         skip = 'load,process,alignment,layout,batch'\ntensor = {}\n",
        json!(tensors)
    );
    sandbox.gate(0, &gate, "--out old");
    sandbox.gate(0, &gate, "--baseline old");
    sandbox.shell("START=7 mathcheck gate --baseline old").exits(1).says("gives other bits");
    sandbox.gate(2, &gate.replace("f64[601]", "f65[601]"), "").says("line 7");
}

#[test]
fn arrays_in_files_keep_their_names_and_types() {
    let sandbox = with_files();
    let dtypes = |arguments: &str| {
        let done = sandbox.run(0, &format!("audit {ONLY_REPEAT} --format csv {arguments}"));
        done.rows()[0]["dtype"].clone()
    };
    let subjects = "--py m.py:in_order --py m.py:by_name --py '(q * w + b).sum(1) + i'";
    assert_eq!(dtypes(&format!("--input w.npz {subjects}")), "f32 f16 f64 i64");
    assert_eq!(dtypes("--input two.npz --py 'q * w'"), "f32 f16");
    // Arrays that can stand for x and y are converted to the --dtype.
    assert_eq!(dtypes("--input two.npz --py m.py:single"), "f32");
    assert_eq!(dtypes("--input two.npz --py 'x * y'"), "f32");
    let tensors = options(&["w=f64[N]", "q=f32[M,N]"]);
    assert_eq!(dtypes(&format!("--input w.npz --py 'q * w' {tensors}")), "f64 f32");
    for (arguments, cause) in [
        ("--tensor 'q=f32[N,N]' --input w.npz", "but q=f32[N,N] needs [8, 8]"),
        ("--tensor 'q=f32[N]' --input w.npz", "which is not that of q=f32[N]"),
        ("--tensor 'q=f16[M,N]' --input w.npz", "item 0"),
        ("--input w.npz --input a-b.npy", "an input cannot be called \"a-b\""),
        ("--input w.npz --input two.npz", "two inputs are called q"),
        ("--input w.npz --dtype bf16", "--dtype bf16 has no effect"),
    ] {
        sandbox.run(2, &format!("audit --py q {arguments}")).says(cause);
    }
}

#[test]
fn an_expression_in_cpp_takes_named_inputs() {
    let tensors = options(&["a=f64[3,601]", "b=f64[3,601]"]);
    let done = csv(0, &format!("{ONLY_REPEAT} --expr 'a / b' {tensors}"));
    assert_eq!(done.with_verdict("stable"), "repeat");
}

#[test]
fn bad_or_idle_tensors_are_refused() {
    for (arguments, tensors, cause) in [
        ("--py x", "x", "is not NAME=DTYPE[AXES]"),
        ("--py x", "2x=f32[3]", "is not NAME=DTYPE[AXES]"),
        ("--py x", "x=float[3]", "is not a type"),
        ("--py x", "x=f32[0]", "neither a name nor a positive whole number"),
        ("--py x", "x=f32[M,,N]", "neither a name nor a positive whole number"),
        ("--py x", "x=f32[2^40,2^40,N]", "past the limit"),
        ("--py x", "x=f32[3] x=f64[3]", "two inputs are called x"),
        ("--py x", "x=f32[3] w=f32[3]", "no expression uses w"),
        ("--py x+y", "x=f32[3]", "y is not defined"),
        ("--py in", "in=f32[3]", "in is a keyword of Python"),
        ("--py x", "x=i64[3]", "must hold floats"),
        ("--py x", "x=e4m3[3]", "give them with --input"),
        ("--py x --n 5", "x=f32[N]", "--tensor gives the shapes"),
        ("--py x --dtype f64", "x=f32[N]", "--dtype f64 has no effect"),
        ("--py x", "x=f32[N] out=f32[N]", "only --kernel and --lib need"),
        ("sum", "x=f32[N]", "with no function named"),
        ("--expr a+b", "a=f32[3] b=f64[3]", "floats of one format"),
        ("--lib s.so:steady", "x=f32[N] out2=f32[N]", "in that order"),
        ("--lib s.so:steady", "x=f32[N] out=f32[M]", "no input has the axis M"),
        ("--lib s.so:steady", "x=f32[N] out=f32[2^40,2^40]", "past the limit"),
        ("--lib s.so:steady --out-shape 1", "x=f32[N] out=f32[]", "not both"),
    ] {
        let tensors = options(&Vec::from_iter(tensors.split(' ')));
        audit(2, &format!("--device cpu {arguments} {tensors}")).says(cause);
    }
    sandbox().run(2, "sum --tensor 'x=f32[3]'").says("are for `mathcheck audit`");
}
