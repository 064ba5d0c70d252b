//! What the gates that `--init` writes protect.

use crate::support::Sandbox;

/// Writes a gate for `right`, which must pass it. Each of the `broken` ones must fail it.
#[track_caller]
fn assert_protects(check: &str, right: &str, broken: &[&str]) -> String {
    let sandbox = Sandbox::new();
    let gate = |status, body: &str| {
        let imports = "import numpy as np\nfrom scipy.special import erf\nnp.seterr(all='ignore')";
        sandbox.write("m.py", format!("{imports}\ndef f(x, y=None): return {body}\n"));
        // Python would reuse the compiled form of a file of the same size and second.
        sandbox.shell("rm -rf __pycache__");
        if !sandbox.path("mathcheck.toml").exists() {
            sandbox.run(0, &format!("gate --init --device cpu -- {check} --py m.py:f"));
        }
        sandbox.run(status, "gate --format csv");
    };
    gate(0, right);
    broken.iter().for_each(|body| gate(1, body));
    let text = sandbox.read("mathcheck.toml");
    assert!(!text.contains("expect-failure"), "{text}");
    text
}

#[test]
fn one_fault_buys_no_more() {
    let right = "np.where(x == 3, np.nan, abs(x))";
    let broken = ["np.where(x >= 3, np.nan, abs(x))", "np.where(x == 4, np.nan, abs(x))"];
    let text = assert_protects("fabs --dtype f16", right, &broken);
    assert!(text.contains(r#"allow = ["wrong_nan:1", "wrong_nan:3..3"]"#), "{text}");
}

#[test]
fn a_tail_that_cancels_leaves_the_rest_held_tight() {
    let gelu = "0.5 * x * (1 + erf(x * 0.5**0.5))";
    let small_ones_off = format!("{gelu} * np.where(abs(x) < 1e-3, 1.001, 1).astype(x.dtype)");
    let tail_off = format!("{gelu} + np.where(x < -20, 1e-4, 0).astype(x.dtype)");
    assert_protects("gelu --samples 1e4", gelu, &["np.zeros_like(x)", &small_ones_off, &tail_off]);
}

#[test]
fn a_kernel_that_is_no_better_than_zeros_gets_no_gate() {
    let sandbox = Sandbox::new();
    for check in ["exp --samples 1e3", "hypot --samples 1e3"] {
        let init = format!("gate --init --device cpu -- {check} --py 'np.zeros_like(x)'");
        sandbox.run(3, &init).says("zeros would pass");
    }
    assert!(!sandbox.path("mathcheck.toml").exists());
}
