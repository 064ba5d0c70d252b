//! `gate --baseline` and `diff`.

use crate::support::Sandbox;

/// `x` itself, but 20 steps off at 1.001, which hides lesser errors from every maximum.
const KERNEL: &str = "\
__device__ float off(float x, int steps) { return x + steps * 0x1p-23f; }
__device__ float f(float x) { return off(x, x == 1.001f ? 20 : x == 1.002f ? STEPS : 0); }";
const GATE: &str = "[[check]]\nfunction = 'fabs'\nexpr = 'f(x)'\ninclude = 'f.cuh'\nmax-ulp = 50\n";

pub fn plant(sandbox: &Sandbox, steps: i32) {
    sandbox.write("f.cuh", KERNEL.replace("STEPS", &steps.to_string()));
}

pub fn gate(range: &str) -> String {
    format!("{GATE}range = '{range}'\n")
}

#[test]
fn a_regression_at_one_input_fails_far_below_the_maximum() {
    let (sandbox, text) = (Sandbox::new(), gate("1..1.01"));
    for steps in [0, 1, 2, 10, 11] {
        plant(&sandbox, steps);
        sandbox.gate(0, &text, &format!("--device cpu --out {steps}"));
    }
    sandbox.gate(0, &text, "--device cpu --baseline 11/run.json");
    let done =
        sandbox.gate(1, &text, "--device cpu --seed 2 --baseline 10/run.json").says("mean error");
    assert!(done.commands()[0].contains("--expr 'f(x)'"));
    sandbox.run(1, "diff 0 1").says("at least 1 step off for 2 inputs, up from 1");
    sandbox.run(1, "diff 1 2").says("at least 2 steps off for 2 inputs, up from 1");
    sandbox.run(0, "diff 2 1").says("is more accurate");
    sandbox.run(0, "diff 2 2").says("Every result is the same");
}

#[test]
fn the_baselines_worst_inputs_are_replayed_when_the_inputs_change() {
    let (sandbox, text) = (Sandbox::new(), gate("1..1.01"));
    plant(&sandbox, 30);
    sandbox.gate(0, &text, "--device cpu --out old");
    plant(&sandbox, 31);
    let sampled = format!("{text}samples = 10\ndata = 'random'");
    assert_eq!(sandbox.gate(0, &sampled, "--device cpu").rows()[0]["max_steps"], "0");
    sandbox.gate(1, &sampled, "--device cpu --baseline old --out new").says("31, up from 30");
    // A run that replayed inputs is a baseline like any other.
    let again = sandbox.gate(0, &sampled, "--device cpu --baseline new");
    assert!(!again.prose().contains("not compared"), "{}", again.err);
    // Limits promise nothing outside their range.
    sandbox.gate(0, &gate("1.005..1.01"), "--device cpu --baseline old");
}

#[test]
fn a_new_class_of_fault_is_worse_and_curing_one_is_not() {
    let sandbox = Sandbox::new();
    for (name, result) in [("nan", "nan"), ("near", "0x1.000002p+1")] {
        sandbox.write("k.csv", format!("x,k\n4,{result}\n9,0x1.800004p+1\n"));
        sandbox.run(0, &format!("sqrt --recorded k.csv --format csv --out {name}"));
    }
    sandbox.run(0, "diff nan near").says("is more accurate");
    sandbox.run(1, "diff near nan").says("NaN for 1 input, up from 0");
}

#[test]
fn time_and_environment_are_told_and_never_failed() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "exp --device cpu --samples 1e3 --format json >old.json");
    let mut new = sandbox.json("old.json");
    new["environment"]["variables"]["NVIDIA_TF32_OVERRIDE"] = "0".into();
    let findings = &mut new["checks"][0]["findings"];
    findings["device"]["driver"] = "another".into();
    findings["results"]["elementwise"]["rows"][0]["speed"]["in_registers"] =
        serde_json::json!({"median": 1e9, "spread": 0});
    sandbox.write("new.json", new.to_string());
    let done = sandbox.run(0, "diff old.json new.json").says("as long as in the baseline");
    done.says("and is \"another\"").says("NVIDIA_TF32_OVERRIDE was unset");
}

#[test]
fn a_comparison_of_nothing_is_never_green() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "sqrt --recorded r.csv --format json >six.json");
    sandbox.run(0, "cbrt --recorded r.csv --format json >other.json");
    sandbox.run(2, "diff six.json other.json").says("none of these checks");
    sandbox.run(0, "sqrt --recorded r.csv --variant good --format json >good.json");
    sandbox.run(0, "sqrt --recorded r.csv --variant off --format json >off.json");
    sandbox.run(3, "diff good.json off.json").says("no row in common");
    sandbox.write("r.csv", "x,good\n4,2\n");
    sandbox.run(0, "sqrt --recorded r.csv --format json >one.json");
    sandbox.run(3, "diff six.json one.json").says("off is in the baseline, but has no row now");
}

#[test]
fn a_new_check_is_not_held_to_another_checks_results() {
    let sandbox = Sandbox::new();
    let check = "[[check]]\nfunction = 'exp'\nsamples = 100\nrange = '0..1'\nmax-ulp = 9\nexpr = ";
    let old = format!("{check}'expf(x)'\n");
    sandbox.gate(0, &old, "--device cpu --out old");
    let new = format!("{old}{check}'expf(x) * 1.0000002f'");
    let done = sandbox.gate(0, &new, "--device cpu --baseline old");
    assert_eq!(done.prose().matches("is not in the baseline").count(), 1, "{}", done.err);
}

#[test]
fn variation_fails_only_in_new_code_that_never_varied_before() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "sum --variant exact --n 9,99 --data uniform --format json >steady.json");
    for (file, row) in [("first.json", 0), ("second.json", 1)] {
        let mut run = sandbox.json("steady.json");
        run["checks"][0]["findings"]["results"]["array"]["rows"][row]["repeat"]["distinct"] =
            2.into();
        sandbox.write("same-code.json", run.to_string());
        sandbox.run(0, "diff steady.json same-code.json");
        let rows = run["checks"][0]["findings"]["results"]["array"]["rows"].as_array_mut().unwrap();
        rows.iter_mut().for_each(|row| row["label"]["code"] = file.into());
        sandbox.write(file, run.to_string());
    }
    sandbox.run(1, "diff steady.json first.json").says("gave 2 different results");
    sandbox.run(0, "diff first.json second.json").says("exact varies from run to run");
}

#[test]
fn on_other_inputs_faults_are_compared_by_their_rate() {
    let sandbox = Sandbox::new();
    for (name, inputs, faults) in
        [("old", 100, 4), ("alike", 200, 9), ("bad", 200, 99), ("all", 3, 3)]
    {
        let row = |n: u32| format!("{},{}\n", n * n, if n <= faults { f64::NAN } else { n.into() });
        sandbox.write("k.csv", format!("x,k\n{}", (1..=inputs).map(row).collect::<String>()));
        sandbox.run(0, &format!("sqrt --recorded k.csv --format csv --out {name}"));
    }
    sandbox.run(0, "diff old alike");
    sandbox.run(1, "diff old bad").says("for 99 inputs of 200, up from 4 of 100");
    sandbox.run(1, "diff old all").says("has only faults");
}

#[test]
fn a_regression_at_x_and_at_minus_x_does_not_cancel() {
    let sandbox = Sandbox::new();
    let text = "[[check]]\nfunction = 'neg'\nexpr = 'f(x)'\ninclude = 'f.cuh'\nmax-ulp = 50\nsamples = 10000";
    let raised = |also: &str| {
        let code = format!(
            "float f(float x) {{ return x == 100 ? 1e-4f - x : {also} ? nextafterf(-x, 99) : -x; }}"
        );
        sandbox.write("f.cuh", code);
    };
    raised("false");
    sandbox.gate(0, text, "--device cpu --out old");
    raised("fabsf(x) == 10");
    sandbox.gate(1, text, "--device cpu --baseline old").says("for 3 inputs, up from 1");
}

#[test]
fn new_inputs_alone_do_not_fail_code_that_cannot_be_seen() {
    let sandbox = Sandbox::new();
    let run = |steps: i32, options: &str| {
        let code = format!("def f(x):\n    return x + (x >= 1.5) * x.dtype.type({steps} * 2**-23)");
        sandbox.write("f.py", code);
        sandbox.run(0, &format!("fabs --device cpu --py f.py:f --accuracy-only {options}"));
    };
    run(2, "--range 1.75..1.76 --out old");
    run(2, "--range 1.5..1.51 --out same");
    run(100, "--range 1.5..1.51 --out worse");
    run(3, "--range 1.75..1.77 --out wider");
    sandbox.run(3, "diff old same").says("which its new inputs may explain");
    sandbox.run(1, "diff old worse");
    sandbox.run(1, "diff old wider");
}

#[test]
fn a_new_breach_fails_a_baseline_whose_bound_covered_almost_no_input() {
    let sandbox = Sandbox::new();
    // The bound ends at -10.001, so it covers the first few inputs. The maximum lies beyond them.
    let run = |status, out: &str, factor: &str| {
        let code = format!("(float)lgamma((double)x)*(x>-4?1.1f:x==-10.001001f?{factor}:1.0f)");
        let inputs = "--range=-10.001004..-3 --exhaustive --accuracy-only --documented cuda";
        sandbox.run(status, &format!("lgamma --device cpu --expr '{code}' {inputs} --out {out}"));
    };
    run(3, "old", "1.0f");
    run(1, "new", "1.0001f");
    sandbox.run(1, "diff old new").says("breaks its documented bound for 1 input");
}

#[test]
fn a_preloaded_math_library_is_not_the_same_code() {
    let sandbox = Sandbox::new();
    sandbox
        .write("worse.c", "double exp(double); float expf(float x) { return exp(x) * 1.000001; }");
    sandbox.shell("cc -shared -fPIC -fno-builtin worse.c -o worse.so -lm").exits(0);
    let text = "[[check]]\nfunction = 'exp'\nsamples = 1000\nrange = '-9..9'\nmax-ulp = 99";
    sandbox.gate(0, text, "--device cpu --out old");
    let again = "mathcheck gate --device cpu --baseline old --seed 2";
    sandbox.shell(again).exits(0);
    sandbox.shell(&format!("LD_PRELOAD=$PWD/worse.so {again}")).exits(1).says("up from");
}

#[test]
fn a_baseline_of_the_first_rules_fails_only_a_changed_kernel() {
    // Under those rules it had no fault. It now has an early infinity, and a NaN swallowed by `max`.
    let results = "x,got\n1,1\nnan,0\n3.4028235e38,inf\n-1,0\n1e-45,0\n";
    let sandbox = Sandbox::new();
    sandbox.write("old.json", include_str!("samples/first-rules.json"));
    let gate = "[[check]]\nfunction = 'max(x,0)'\nrecorded = 'r.csv'\n";
    sandbox.write("r.csv", results);
    sandbox.gate(0, gate, "--baseline old.json --device cpu --out new");
    sandbox.run(0, "diff old.json new").says("scored by other rules");
    sandbox.write("r.csv", results.replace("1,1", "1,2"));
    sandbox.gate(1, gate, "--baseline old.json --device cpu");
}

/// Saves a run of `k.py:f` as `old.json`, as if the first rules had scored it.
fn save_as_of_the_first_rules(sandbox: &Sandbox, check: &str, largest_error: Option<f64>) {
    sandbox.run(0, &format!("{check} --py k.py:f --device cpu --out old"));
    let mut run = sandbox.json("old/run.json");
    let findings = &mut run["checks"][0]["findings"];
    findings.as_object_mut().unwrap().remove("rules").unwrap();
    if let Some(error) = largest_error {
        findings["results"]["elementwise"]["rows"][0]["tally"]["measured"]["ulp"]["error"] =
            error.into();
    }
    sandbox.write("old.json", run.to_string());
}

#[test]
fn a_baseline_of_the_first_rules_shows_a_newly_broken_tail() {
    let sandbox = Sandbox::new();
    sandbox.write("k.py", "def f(x): return abs(x)");
    save_as_of_the_first_rules(&sandbox, "fabs --dtype f16", None);
    let gate = "[[check]]\nfunction = 'fabs'\ndtype = 'f16'\npy = 'k.py:f'\n";
    sandbox.write("k.py", "def f(x): return x if x.size == 7 else abs(x)");
    sandbox.gate(1, gate, "--baseline old.json --device cpu").says("in a call of 7 inputs");
}

#[test]
fn a_maximum_that_the_first_rules_overstated_hides_no_drift() {
    let sandbox = Sandbox::new();
    sandbox.write("k.py", "def f(x): return x * x");
    save_as_of_the_first_rules(&sandbox, "'x*x' --samples 500 --range=1..4", Some(1e7));
    let gate = "[[check]]\nfunction = 'x*x'\nsamples = 500\nrange = '1..4'\npy = 'k.py:f'\n";
    sandbox.gate(0, gate, "--baseline old.json --device cpu --seed 2");
    sandbox.write("k.py", "def f(x): return x * x * x.dtype.type(1.00001)");
    sandbox.gate(3, gate, "--baseline old.json --device cpu --seed 2").says("rules overstated");
}

#[test]
fn faults_that_the_first_rules_overstated_hide_no_new_ones() {
    let sandbox = Sandbox::new();
    let check = "'max(x,0)' --recorded r.csv --device cpu";
    sandbox.write("r.csv", "x,got\nnan,0\n1,1\n2,2\n");
    sandbox.run(0, &format!("{check} --out old"));
    // Those rules wanted 0 for NaN, and so counted the right result as the fault.
    let mut run = sandbox.json("old/run.json");
    let findings = &mut run["checks"][0]["findings"];
    findings.as_object_mut().unwrap().remove("rules").unwrap();
    let tally = &mut findings["results"]["elementwise"]["rows"][0]["tally"];
    let case = &mut tally["wrong_nan"]["first"]["case"];
    (case["got"], case["want"]) = (case["want"].clone(), case["got"].clone());
    sandbox.write("old.json", run.to_string());
    let gate = "[[check]]\nfunction = 'max(x,0)'\nrecorded = 'r.csv'\n";
    sandbox.write("r.csv", "x,got\nnan,nan\n1,1\n2,2\n");
    sandbox.gate(0, gate, "--baseline old.json --device cpu");
    sandbox.write("r.csv", "x,got\nnan,nan\n1,1\n2,nan\n");
    sandbox.gate(3, gate, "--baseline old.json --device cpu").says("rules overstated");
}

#[test]
fn a_baseline_of_the_first_rules_fails_a_broken_kernel_that_varies() {
    let sandbox = Sandbox::new();
    let kernel = |sum: &str| {
        let imports = "import itertools, numpy as np\ncalls = itertools.count()";
        format!("{imports}\ndef f(x): return np.nextafter({sum}, next(calls) % 2 * x.size)")
    };
    sandbox.write("k.py", kernel("x.sum()"));
    save_as_of_the_first_rules(&sandbox, "sum --n 100 --data uniform", None);
    let gate = "[[check]]\nfunction = 'sum'\nn = 100\ndata = 'uniform'\npy = 'k.py:f'\n";
    sandbox.gate(0, gate, "--baseline old.json --device cpu");
    sandbox.write("k.py", kernel("x.sum() * x.dtype.type(1.001)"));
    sandbox.gate(1, gate, "--baseline old.json --device cpu").says("an error ratio");
}
