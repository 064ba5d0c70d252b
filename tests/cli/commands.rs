//! Tables, sentences, CSV and the small subcommands.

use crate::support::Sandbox;

#[test]
fn a_formula_may_start_with_a_minus() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "'-x*log(x)' --device cpu --at 1").says("is -0");
    sandbox.run(0, "--device cpu '-x+1' --at 3").says("is -2");
    sandbox.run(0, "'-hypot(1,y)' --device cpu --at 3,0").says("is -1");
    sandbox.run(0, "export '-x*log(x)' --samples 100 --out inputs.csv");
    sandbox.run(0, "gate --init --device cpu -- '-x*x' --samples 1e3");
    sandbox.run(2, "--range -0x1p2..1 --devise cpu exp").says("--device");
    sandbox.run(2, "'-x*log(x)' --devise cpu").says("--device");
}

#[test]
fn a_formula_that_cancels_is_decided_in_every_binade_within_a_small_budget() {
    let sandbox = Sandbox::new();
    for binade in [-31, -24, -18, -17, -5] {
        let inputs = format!("--range 0x1p{binade}..0x1.01p{binade} --exhaustive --budget 1000");
        let done = sandbox.run(0, &format!("'x-tanh(x)' --device cpu {inputs} --format csv"));
        assert_eq!(done.rows()[0]["undecided"], "0", "at 2^{binade}");
    }
}

#[test]
fn a_value_too_near_a_power_of_two_for_mpfr_voids_no_run() {
    let check = "'2-cos(exp(-x))' --device cpu --range 1e4..1e5 --samples 1e4 --max-ulp 1";
    Sandbox::new().run(0, check).says("rounds every result correctly");
}

#[test]
fn a_row_with_undecided_inputs_is_not_called_correct() {
    let done =
        Sandbox::new().run(0, "'atanh(2/(1+exp(-2*x))-1)' --device cpu --expr x --samples 1e3");
    done.says("rounds correctly, apart from what follows").says("undecided inputs");
}

#[test]
fn the_main_job_fits_the_terminal_and_says_what_breaks() {
    let sandbox = Sandbox::new();
    let done = sandbox.run(0, "pow --ftz --samples 1e4");
    let done = done.says("on the CPU").says("No usable GPU").says("pow is the most accurate");
    let done = done.says("gives NaN").says("each maximum is a lower bound");
    let done = done.says("Unavailable here: native_powr").says("reports/runs/");
    for line in done.out.lines().filter(|line| !line.starts_with("    mathcheck")) {
        assert!(line.chars().count() <= 100, "{line}");
    }
    let nan = done.commands().into_iter().find(|line| line.contains("--variant powr ")).unwrap();
    assert_eq!(sandbox.shell(&format!("{nan} --format csv")).exits(0).rows()[0]["wrong_nan"], "1");
}

#[test]
fn the_csv_has_the_promised_columns_and_exact_values() {
    let rows = Sandbox::new().run(0, "sqrt --recorded r.csv --format csv").rows();
    let promised = "function dtype variant mode device inputs max_ulp max_steps mean_ulp misrounded \
        flushed wrong_nan wrong_inf wrong_zero_sign undecided worst_x worst_y worst_got worst_want \
        runs distinct ns_per_call";
    promised.split(' ').for_each(|name| assert!(rows[0].contains_key(name), "{name}"));
    let off =
        ["variant", "worst_x", "worst_got", "worst_want", "max_steps"].map(|name| &rows[1][name]);
    assert_eq!(off, ["off", "0x1p+1", "0x1.6a09e8p+0", "0x1.6a09e6p+0", "1"]);
    let error = (f64::from(2f32.sqrt().next_up()) - 2f64.sqrt()) * 2f64.powi(23);
    assert!((rows[1]["max_ulp"].parse::<f64>().unwrap() - error).abs() < 1e-8);
}

#[test]
fn a_class_of_fault_is_told_with_where_it_begins_and_ends() {
    let sandbox = Sandbox::new();
    let sweep = |code: &str| {
        sandbox.run(0, &format!("fabs --range=1..1.01 --accuracy-only --expr '{code}'"))
    };
    sweep("x > 1.005f ? NAN : x").says("gives NaN for 1.0050001 ≤ x ≤ 1.01 (41,943 inputs");
    sweep("x == 1.001f || x == 1.002f ? NAN : x")
        .says("gives NaN for some 1.001 ≤ x ≤ 1.002 (2 inputs");
}

#[test]
fn error_is_told_by_range_of_input() {
    let check =
        "exp --range=-80..80 --samples 1e5 --expr 'fabsf(x) < 2 ? expf(x) : 1.001f * expf(x)'";
    Sandbox::new().run(0, check).says("within about 1 ULP for |x| < 2.00");
}

#[test]
fn rows_with_the_same_code_are_named() {
    let twice = "exp --samples 1e3 --expr 'expf(x)' --expr '(expf(x))'";
    Sandbox::new().run(0, twice).says("expf(x) and (expf(x)) compiled to the same code");
}

#[test]
fn one_input_is_explained_with_both_readings_and_nothing_is_saved() {
    let sandbox = Sandbox::new();
    let done = sandbox.run(0, "fabs --at=0x1p-149 --expr 'x * 0'");
    done.says("flushed or misrounded").says("two readings").says("rounding error of 1.00 ULP");
    sandbox.run(0, "sqrt --at 2").says("1.41421356237309504880").says("0x1.6a09e6p+0");
    assert_eq!(sandbox.files(""), ["r.csv"]);
}

#[test]
fn a_group_runs_each_function_into_one_table() {
    let sandbox = Sandbox::new();
    let done =
        sandbox.run(0, "all --variant exp,log --samples 1e3 --device cpu").says("2 checks in f32");
    assert_eq!(done.out.matches("variant").count(), 1, "{}", done.out);
    sandbox.run(2, "all --variant exq").says("no function of all has a variant \"exq\"");
    sandbox.run(2, "all --expr x").says("several functions");
}

#[test]
fn the_cpu_never_stands_in_for_a_verdict() {
    let sandbox = Sandbox::new();
    for arguments in ["exp --device cuda", "exp --max-ulp 2", "all --repeatable"] {
        assert_eq!(sandbox.run(3, arguments).says("no usable GPU").out, "");
    }
}

#[test]
fn list_doctor_and_completions_answer() {
    let sandbox = Sandbox::new();
    let list = sandbox.run(0, "list").says("native_powr");
    assert!(list.out.lines().all(|line| line.chars().count() <= 100));
    assert!(sandbox.run(0, "list --format csv").rows().iter().any(|row| row["name"] == "erfc"));
    sandbox.run(0, "doctor").says("missing GPU").says("found C++ compiler");
    sandbox
        .shell("MATHCHECK_CUDA_PATH=. mathcheck doctor")
        .exits(0)
        .says("pip install nvidia-cuda-nvrtc");
    sandbox.shell("mathcheck completions bash >done.sh && bash -n done.sh").exits(0);
    assert!(sandbox.read("done.sh").contains("--max-ulp"));
    sandbox.run(2, "").says("Usage");
    sandbox.run(2, "--ftz").says("<FUNCTION>");
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_is() {
    let sandbox = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = sandbox.command("mathcheck sqrt --recorded r.csv --max-ulp 1 --format csv");
    assert_eq!(command.stdout(writer).output().unwrap().status.code(), Some(1));
    sandbox
        .run(3, "sqrt --recorded r.csv --format csv >/dev/full")
        .says("cannot write the results");
}

#[test]
fn a_pattern_of_errors_is_given_its_cause() {
    let sandbox = Sandbox::new();
    let narrow = "sqrt --dtype f64 --samples 1e4 --range=1e-30..1e30 --expr 'sqrtf(x)'";
    sandbox.run(0, narrow).says("only as accurate as f32: about 24 of 53 bits");
    sandbox.run(0, "to_e4m3 --variant via-f16 --samples 1e5").says("as rounding twice does");
    sandbox.run(0, "pow --samples 100 --expr 'expf(y * logf(x))'").says("It misses exact results");
    let flips = "logsigmoid --ftz --samples 100 --expr 'fminf(0, x) - log1pf(expf(-fabsf(x)))'";
    sandbox.run(0, flips).says("Flushing changes a sign");
    sandbox.run(0, "exp --dtype f64 --samples 100 --search 1e6").says("tried by the search");
    let sound = sandbox.run(0, "to_e4m3 --variant direct --samples 1e5").prose();
    assert!(!sound.contains("twice") && !sound.contains("bits are right"), "{sound}");
}

#[test]
fn a_subject_that_crashes_is_rerun_alone() {
    let check = "exp --samples 10 --expr 'expf(x)' --expr '(__builtin_trap(), x)' --format csv";
    let done = Sandbox::new().run(3, check);
    assert_eq!(done.commands(), ["mathcheck exp --samples 10 --expr '(__builtin_trap(), x)'"]);
}

#[test]
fn an_audit_is_read_by_the_library_and_refused_by_init_and_export() {
    for (text, function) in [("audit sum", "sum"), ("audit --py x", "")] {
        let check: mathcheck::Check = text.parse().unwrap();
        assert_eq!((check.audit.audit, check.function.as_str()), (true, function));
    }
    let sandbox = Sandbox::new();
    sandbox.run(2, "gate --init -- audit sum").says("audit = true");
    sandbox.run(2, "export sum --n 9 --processes 2 --out inputs").says("audit");
    sandbox.run(2, "export sum --n 9 --audit --out inputs").says("no effect");
}
