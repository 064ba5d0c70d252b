//! Gate files.

use crate::support::{RECORDING, Sandbox};

const SQRT: &str = "[[check]]\nfunction = 'sqrt'\nrecorded = 'r.csv'\n";
const EXP: &str = "[[check]]\nfunction = 'exp'\nsamples = 1e3\n";

#[test]
fn every_check_runs_and_the_worst_verdict_wins() {
    let sandbox = Sandbox::new();
    let text =
        format!("[defaults]\nmax_steps = 0\n{SQRT}variant = 'off'\n{SQRT}variant = ['good']\n");
    let done = sandbox.gate(1, &text, "").says("of 2 checks, 1 passed and 1 failed");
    assert_eq!(done.rows().len(), 2);
    sandbox.shell(done.commands()[0]).exits(1);
    sandbox.gate(0, &text.replace("'off'", "'off'\nmax-steps = 1"), "");
}

#[test]
fn a_faulty_file_is_refused_with_its_line_before_anything_runs() {
    let sandbox = Sandbox::new();
    let first = "[[check]]\nfunction = 'exp'\npy = 'open(\"ran\", \"w\") and x'\nmax-ulp = 1\n";
    for (second, message) in [
        ("max-ulps = 1", "line 8: there is no key \"max-ulps\"; did you mean max-ulp?"),
        ("max-ulp = nan", "line 8: invalid value 'nan' for 'max-ulp'"),
        ("max-ulp = [1, 2]", "line 8: max-ulp takes one value"),
        ("max-ulp = 1\nmax_ulp = 2", "max-ulp is given twice"),
        ("max-ulp = ", "line 8:"),
        ("dtype = 'f31'", "line 8: invalid value 'f31' for 'dtype'"),
        ("ftz = 'yes'", "line 8: ftz takes true or false"),
        ("max-ulp = 1\nvariant = 'exq'", "line 5: exp in f32 has no variant \"exq\""),
        ("max-ulp = 1\nvariant = []", "line 9: variant is an empty list"),
        ("max-ulp = 1\nrange = '2..1'", "the low end is above"),
        ("max-ulp = 1\nexpect-failure = true", "line 9: expect-failure takes the reason"),
        ("max-ulp = 1\nexpr = 'x'\ninclude = 'absent.cuh'", "absent.cuh"),
        ("max-ulp = 1\nshard = '1/2'", "line 9: shard goes on the command line"),
        ("repeatable = false", "line 5: this check has no limit"),
        ("max-ulp = 0.4", "even correct rounding"),
        ("max-abs = 1e-3", "even correct rounding"),
        ("max-ulp = 1.7e7", "all zeros would pass"),
        ("max-abs = 1e-3\nrange = '-20..-10'", "all zeros would pass"),
        ("max-rel = 1", "all zeros would pass"),
        ("max-ulp = 1\n[[checks]]", "did you mean check?"),
    ] {
        let done =
            sandbox.gate(2, &format!("{first}{EXP}{second}\n"), "--device cpu").says(message);
        assert!(done.out.is_empty() && !sandbox.path("ran").exists(), "{second}");
    }
    sandbox.gate(2, "# nothing\n", "").says("no [[check]]");
    sandbox.gate(2, &"#".repeat(2 << 20), "").says("at most 1 MiB");
    sandbox.gate(2, &format!("a = {}", "[".repeat(100_000)), "").says("line 1");
    sandbox.run(2, "gate absent.toml").says("absent.toml");
}

#[test]
fn an_absolute_limit_below_half_a_step_of_bf16_is_refused() {
    let sandbox = Sandbox::new();
    let text = "[[check]]\nfunction = 'mul'\ndtype = 'bf16'\nrange = ['4..5.6', '4..5.6']\nmax-abs = 0.06\n";
    sandbox.gate(2, text, "--device cpu").says("even correct rounding");
    sandbox.gate(0, &text.replace("0.06", "0.0625"), "--device cpu");
}

#[test]
fn a_documented_bound_that_zeros_would_keep_is_refused() {
    let sandbox = Sandbox::new();
    let text = "[[check]]\nfunction = 'jn'\nsamples = 1000\nallow = 'flushed'\ndocumented = 'cuda'";
    let zeros = format!("{text}\nexpr = '0.0f'\nrange = '0..128,1..10'");
    sandbox.gate(2, &zeros, "--device cpu").says("all zeros would pass");
    sandbox.gate(1, &zeros.replace("1..10", "100..200"), "--device cpu").says("breaks its bound");
}

#[test]
fn a_gate_runs_on_the_cpu_only_if_it_asks_to() {
    let sandbox = Sandbox::new();
    sandbox.gate(3, &format!("{EXP}max-ulp = 1"), "--junit out.xml").says("no usable GPU");
    assert!(sandbox.read("out.xml").contains("errors=\"1\""));
    sandbox.gate(0, &format!("{EXP}max-ulp = 1"), "--device cpu --out first");
    sandbox.gate(0, &format!("{EXP}max-ulp = 1\ndevice = 'cpu'"), "");
    sandbox.gate(3, EXP, "--baseline first").says("no usable GPU");
    sandbox
        .gate(2, &format!("{EXP}max-ulp = 1\ndevice = 'cpu'"), "--device cuda")
        .says("no effect");
}

#[test]
fn an_expected_failure_fails_once_it_passes() {
    let sandbox = Sandbox::new();
    let text = format!("{SQRT}max-steps = 0\nexpect-failure = 'a known slip'\nvariant = ");
    sandbox.gate(0, &format!("{text}'off'"), "").says("XFAIL").says("a known slip");
    sandbox.gate(1, &format!("{text}'good'"), "").says("It passes, but is expected to fail");
    let crash =
        format!("{EXP}max-steps = 0\nexpect-failure = 'slow'\nexpr = '(__builtin_trap(), x)'");
    sandbox.gate(3, &crash, "--device cpu").says("did not finish");
}

#[test]
fn a_limit_can_hold_on_a_range_alone() {
    let sandbox = Sandbox::new();
    let text = format!(
        "{SQRT}name = 'root'\nvariant = 'off'\nmax-steps = 1\n[[check.within]]\nmax-steps = 0\n"
    );
    assert_eq!(sandbox.gate(0, &format!("{text}range = '3..5'"), "").rows().len(), 2);
    sandbox.gate(1, &format!("{text}range = '1..5'"), "").says("[root in 1..5] FAIL");
    sandbox.gate(2, &format!("{text}range = '7..9'"), "").says("no inputs");
    sandbox.gate(2, &text, "").says("needs a range");
}

#[test]
fn paths_start_from_the_gate_file_and_replays_work_from_here() {
    let sandbox = Sandbox::new();
    sandbox.write("a b/there.csv", RECORDING);
    let text =
        format!("\u{feff}{SQRT}variant = 'off'\nmax-steps = 0\n").replace("r.csv", "there.csv");
    sandbox.write("a b/gate.toml", text.replace('\n', "\r\n"));
    let done = sandbox.run(1, "gate 'a b/gate.toml' --format csv --out saved");
    sandbox.shell(done.commands()[0]).exits(1).says("FAIL: off");
    assert!(sandbox.path("saved/run.json").exists());
}

#[test]
fn init_writes_a_gate_that_passes_and_is_tight() {
    let sandbox = Sandbox::new();
    sandbox.run(3, "gate --init").says("no usable GPU");
    sandbox.run(0, "gate --init --device cpu -- pow --ftz --samples 1e3");
    let rows = sandbox.run(0, "gate --format csv").rows();
    let whole: Vec<_> = rows.iter().filter(|row| row["inputs"] == rows[0]["inputs"]).collect();
    assert_eq!(whole.len(), 6);
    let written = sandbox.read("mathcheck.toml");
    let limit = written.lines().find_map(|line| line.strip_prefix("max-ulp = ")).unwrap();
    let ratio = limit.parse::<f64>().unwrap() / rows[0]["max_ulp"].parse::<f64>().unwrap();
    assert!((1.0..1.01).contains(&ratio), "{written}");
    let naive = "gate --init lost.toml --device cpu -- hypot --variant naive --samples 1e3";
    sandbox.run(0, naive).says(r#"range = ["0.25..4", "0.25..4"]"#);
    sandbox.run(0, "gate lost.toml --format csv").says("PASS");
    sandbox.run(2, "gate --init --device cpu").says("exists");
    assert_eq!(sandbox.read("mathcheck.toml"), written);
}

#[test]
fn array_checks_are_gated_compared_and_shared_out() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "gate --init --device cpu -- sum --n 1,3490 --variant serial,exact");
    let written = sandbox.read("mathcheck.toml");
    for name in ["sum serial", "sum serial on some data", "sum exact"] {
        assert_eq!(written.matches(&format!("name = {name:?}")).count(), 1, "{written}");
    }
    let rows = sandbox.gate(0, &written, "--out whole").rows().len();
    for index in 1..=3 {
        sandbox.gate(0, &written, &format!("--shard {index}/3 --out part/{index}"));
    }
    assert_eq!(sandbox.run(0, "merge part/* --baseline whole --format csv").rows().len(), rows);

    let sum = "[[check]]\nfunction = 'vdot'\nn = 3490\ndata = 'cancelling'\nvariant = 'fused'\n";
    let failed = sandbox.gate(1, &format!("{sum}max-steps = 0"), "--device cpu");
    sandbox.shell(failed.commands()[0]).exits(1);
    sandbox.gate(2, &format!("{sum}max-ulp = 0.4"), "--device cpu").says("correct rounding");
    sandbox.gate(2, &format!("{sum}max-error-ratio = 1e8"), "--device cpu").says("all zeros");
}

#[test]
fn init_falls_back_on_an_absolute_limit() {
    let sandbox = Sandbox::new();
    // At the float nearest to a zero of j0, a tiny absolute error is a vast number of ULP.
    sandbox.write("j0.csv", "x,k\n8.653728,1e-6\n1,0.7651977\n");
    sandbox.run(0, "gate --init -- j0 --recorded j0.csv").says("max-abs");
    sandbox.run(0, "gate --format csv").says("PASS");
    sandbox.write("j0.csv", "x,k\n8.653728,0\n1,0\n");
    sandbox.run(1, "gate --format csv");
}

#[test]
fn every_subject_of_an_expected_failure_must_fail() {
    let sandbox = Sandbox::new();
    let text = format!("{SQRT}max-steps = 0\nexpect-failure = 'a known slip'\nvariant = ");
    sandbox.gate(0, &format!("{text}['off', 'nan']"), "");
    sandbox.gate(1, &format!("{text}['off', 'good']"), "").says("good passes, but is expected");
}

#[test]
fn init_writes_no_gate_for_an_elementwise_subject_that_varies() {
    let noisy = "--py 'x * np.float16(1 + np.random.rand() / 100)'";
    let init = format!("gate --init --device cpu -- fabs --dtype f16 --range=1..2 {noisy}");
    Sandbox::new().run(3, &init).says("its results vary from run to run");
}

#[test]
fn a_member_of_a_group_that_cannot_run_is_never_green_under_a_limit() {
    let sandbox = Sandbox::new();
    let group = "sincos --device cpu --samples 1e3";
    sandbox.run(0, group);
    sandbox.run(3, &format!("{group} --max-ulp 2")).says("sincospi_sin");
    sandbox.run(0, &format!("{group} --max-ulp 2 --variant sincos_sin,sincos_cos"));
    sandbox.run(2, "trig --dtype e4m3").says("no function of trig takes e4m3");
}

#[test]
fn init_writes_no_gate_that_undecided_inputs_would_stop() {
    let sandbox = Sandbox::new();
    sandbox.run(3, "gate --init --device cpu -- 'sin(2^x)' --samples 1e3").says("undecided input");
    assert!(!sandbox.path("mathcheck.toml").exists());
}
