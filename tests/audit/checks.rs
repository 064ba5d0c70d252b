//! Each check finds its own fault, and no other check does.

use crate::{ROWS, VECTOR, audit, csv, sandbox};

#[test]
fn a_steady_subject_is_stable_with_a_bound() {
    let done = csv(0, &format!("{ROWS} --lib s.so:steady --require alignment,layout,batch"));
    assert_eq!(done.with_verdict("stable"), "repeat load process alignment layout batch");
    let repeat = done.row("", "repeat");
    assert_eq!([&repeat["runs"], &repeat["distinct"]], ["300", "1"]);
    assert!(repeat["chance_below"].starts_with("0.00993"), "{repeat:?}");
    assert_eq!(done.row("", "process")["runs"], "8");
    let told = audit(0, &format!("{ROWS} --lib s.so:steady --skip process,alignment,layout,batch"))
        .says("no difference in 300 runs of repeat and load (a chance below 0.99% a run)")
        .says("at these shapes: 4x601");
    assert!(!told.prose().to_lowercase().contains("determinis"));
}

#[test]
fn each_fault_shows_in_its_own_check_alone() {
    for (check, status) in [("process", 1), ("alignment", 0), ("layout", 0), ("batch", 0)] {
        let done = csv(status, &format!("{ROWS} --lib s.so:by_{check} --processes 3 --runs 30"));
        assert_eq!(done.with_verdict("varies"), check);
        assert_eq!(done.with_verdict("inconclusive"), "");
        assert_eq!(done.row("", check)["cause"], "rounding");
    }
    let done = csv(1, &format!("{ROWS} --lib s.so:by_load --skip process,alignment,layout,batch"));
    assert_eq!([done.with_verdict("stable"), done.with_verdict("varies")], ["repeat", "load"]);
}

#[test]
fn a_check_fails_the_audit_only_if_it_is_required() {
    let arguments = format!("{ROWS} --lib s.so:by_batch --skip process,alignment,layout");
    audit(0, &arguments).says("depends on the batch (with row").says("--require batch");
    audit(1, &format!("{arguments} --require batch")).says("varies (batch)");
    audit(3, &format!("{arguments} --require launch")).says("has no launch check");
}

#[test]
fn rare_faults_and_those_of_a_first_call_are_found() {
    for subject in ["rarely", "first_call"] {
        let done = csv(1, &format!("{ROWS} --lib s.so:{subject} --skip process,alignment,layout"));
        let repeat = done.row("", "repeat");
        assert_eq!([&repeat["verdict"], &repeat["distinct"]], ["varies", "2"]);
        assert_eq!(done.row("", "batch")["verdict"], "inconclusive");
    }
}

#[test]
fn a_race_is_told_from_rounding() {
    for function in [VECTOR, "--device cpu --n 601 --out-shape 1"] {
        let subjects = "--lib s.so:racing --lib s.so:when_long";
        let done = csv(1, &format!("{function} {subjects} --skip process,alignment,layout,batch"));
        assert_eq!(done.row("racing", "repeat")["cause"], "race");
        assert_eq!(done.row("when_long", "repeat")["cause"], "rounding");
    }
}

#[test]
fn variation_comes_with_its_smallest_size_and_a_stable_choice() {
    let sandbox = sandbox();
    let arguments = "sum --device cpu --lib s.so:when_long --variant exact --runs 10";
    let done = sandbox
        .run(
            1,
            &format!("audit {arguments} --skip load,process,alignment,layout,batch,launch --out o"),
        )
        .says("The smallest shape found to show it is 512.")
        .says("The fastest stable variant is exact");
    assert!(sandbox.files("o").iter().any(|file| file.starts_with("spread")));
    sandbox.shell(done.commands()[0]).exits(1).says("when_long varies (repeat)");
}

#[test]
fn built_in_sums_behave_as_they_are_built_to() {
    let done = csv(1, "sum --device cpu --processes 2 --runs 100");
    for check in ["repeat", "load", "process", "alignment", "layout", "batch", "launch"] {
        assert_eq!(done.row("exact", check)["verdict"], "stable");
        let fixed = if check == "launch" { "varies" } else { "stable" };
        assert_eq!(done.row("fixed-order", check)["verdict"], fixed);
    }
    assert_eq!(done.row("atomic", "load")["verdict"], "varies");
    let ulp = |variant| done.row(variant, "repeat")["max_ulp"].parse::<f64>().unwrap();
    assert!(ulp("exact") <= 0.5 && ulp("fixed-order") > 10.0);
}

#[test]
fn narrow_formats_get_data_that_shows_an_order() {
    for dtype in ["f16", "bf16", "f64"] {
        let skip = "--skip load,process,alignment,layout,batch";
        let done = csv(
            0,
            &format!("sum --device cpu --dtype {dtype} --variant fixed-order --runs 30 {skip}"),
        );
        assert_eq!(
            [done.with_verdict("stable"), done.with_verdict("varies")],
            ["repeat", "launch"]
        );
    }
}

#[test]
fn what_cannot_show_a_fault_is_inconclusive() {
    let arguments = "--lib s.so:when_long --runs 20 --processes 1 --skip alignment,layout,batch";
    // Ones add up exactly in any order, so the fault is there but cannot be seen.
    let sandbox = sandbox();
    sandbox.write("ones.csv", format!("x\n{}", "1\n".repeat(601)));
    let done = sandbox
        .run(3, &format!("audit sum --device cpu --input ones.csv {arguments} --format csv"));
    assert_eq!(done.with_verdict("inconclusive"), "repeat load process");
    let alone = format!("RAYON_NUM_THREADS=1 mathcheck audit {VECTOR} --variant serial --runs 20");
    sandbox.shell(&alone).exits(3).says("an atomic sum of the same inputs did not vary either");
    // One block takes all these terms, so the atomic sum cannot vary, though the control does.
    let done = csv(3, "sum --device cpu --n 200 --variant atomic --runs 20 --processes 1");
    assert_eq!(done.with_verdict("stable"), "");
    audit(3, "--py 'x * np.nan' --n 601 --runs 20 --skip process").says("every result is NaN");
}

#[test]
fn a_misbehaving_subject_is_never_stable() {
    let run = |subject: &str| csv(3, &format!("{VECTOR} --lib s.so:{subject} --runs 20"));
    run("writes_nothing").says("it left 1 output unwritten");
    run("spoils_input").says("it wrote to its inputs");
    csv(3, "--device cpu --shape 4x601 --out-shape 2 --lib s.so:steady")
        .says("it wrote after its output");
}

#[test]
fn a_crash_at_another_alignment_costs_only_that_row() {
    let arguments = format!("{ROWS} --lib s.so:needs_alignment --runs 30 --skip process,layout");
    let done = csv(0, &arguments);
    assert_eq!(
        [done.with_verdict("stable"), done.with_verdict("inconclusive")],
        ["repeat load batch", "alignment"]
    );
    audit(3, &format!("{arguments} --require alignment")).says("aborted");
}

#[test]
fn python_needs_no_reference_and_may_return_several_outputs() {
    let sandbox = sandbox();
    let code = "import itertools, numpy\n\
                calls = itertools.count()\n\
                def f(x, y):\n    \
                    places = numpy.arange(5)\n    \
                    places[3] += next(calls) == 0\n    \
                    return x @ y, places\n";
    sandbox.write("f.py", code);
    let arguments = "audit --py f.py:f --shape 8x300:300x2 --runs 20 --skip process --format csv";
    let row = sandbox.run(1, arguments).row("", "repeat");
    assert_eq!([&row["first_output"], &row["first_index"], &row["spread_ulp"]], ["1", "3", "1"]);
}

#[test]
fn python_batches_cut_the_inputs_that_belong_to_them() {
    let batch = |code: &str| {
        let arguments = format!("--py '{code}' --shape 40x40 --runs 20 --skip load,process,layout");
        let rows = csv(0, &arguments).rows();
        rows.iter().find(|row| row["check"] == "batch").map(|row| row["verdict"].clone())
    };
    assert_eq!(batch("x * y").as_deref(), Some("stable"));
    assert_eq!(batch("(x[:, :, None] * y).sum(1)").as_deref(), Some("stable"));
    assert_eq!(batch("x / abs(x).max()").as_deref(), Some("varies"));
    assert_eq!(batch("x.sum(0)"), None);
}

#[test]
fn elementwise_functions_are_audited_and_scored() {
    let arguments =
        "sqrt --device cpu --n 601 --samples 1000 --runs 30 --skip process --require batch";
    let done = csv(0, &format!("{arguments} --expr 'sqrtf(x)' --max-ulp 0.5"));
    assert_eq!(done.with_verdict("stable"), "repeat load alignment batch");
    audit(1, &format!("{arguments} --expr 'sqrtf(x) * 1.001f' --max-ulp 0.5"))
        .says("over the limit of 0.5");
}

#[test]
fn a_failure_on_one_row_at_one_shape_leaves_the_batch_undecided() {
    let sandbox = sandbox();
    sandbox.write("f.py", "def f(x):\n    assert x.shape != (1, 900)\n    return x.sum(1)\n");
    let arguments = "audit --py f.py:f --runs 20 --skip load,process,layout --require batch";
    sandbox.run(0, &format!("{arguments} --shape 4x601"));
    sandbox.run(3, &format!("{arguments} --shape 4x601 --shape 4x900")).says("AssertionError");
}

#[test]
fn numbers_at_one_shape_do_not_vouch_for_another() {
    let arguments = "--py 'x * np.nan if x.size > 700 else x' --runs 20 --skip load,process";
    audit(0, &format!("{arguments} --n 601"));
    audit(3, &format!("{arguments} --n 601,900")).says("NaN or infinite at 900");
}

#[test]
fn results_that_are_largely_nan_are_named_and_vouch_for_nothing() {
    let quick = "--n 601 --runs 20 --skip load,process";
    audit(3, &format!("--py 'np.sqrt(x)' --data cancelling {quick}"))
        .says("NaN or infinity in 300 of 601 results at 601, cancelling data");
    // Uniform data vouches for the root, and a mask hides nothing that could differ.
    audit(0, &format!("--py 'np.sqrt(x)' {quick}")).says("NaN or infinity in 300 of 601");
    audit(0, &format!("--py 'np.where(x < 0, -np.inf, x)' --data cancelling {quick}"));
}

#[test]
fn subjects_that_repeat_are_not_said_to_agree() {
    let quick = "--n 601 --runs 20 --skip load,process";
    audit(0, &format!("--py x+0 --py x+1 {quick}"))
        .says("The results of x+1 differ from those of x+0")
        .says("Each of x+0 and x+1: against its own first result, no difference");
    assert!(!audit(0, &format!("--py x+0 --py x*1 {quick}")).prose().contains("differ from"));
}

#[test]
fn a_result_that_differs_only_while_it_is_timed_counts() {
    let sandbox = sandbox();
    // The first result and 20 runs come before the timed calls.
    let code =
        "import itertools\ncalls = itertools.count()\ndef f(x): return x + (next(calls) == 25)";
    sandbox.write("late.py", code);
    let skip = "--skip load,process,alignment,layout,batch,launch";
    sandbox.run(1, &format!("audit --py late.py:f --n 601 --data uniform --runs 20 {skip}"));
}

#[test]
fn variation_seen_by_another_checks_process_counts() {
    let skip = "--skip load,process,layout,batch,launch";
    let done = csv(1, &format!("{VECTOR} --lib s.so:in_later_processes --runs 20 {skip}"));
    assert_eq!(done.with_verdict("varies"), "repeat");
}

#[test]
fn a_rare_fault_that_first_shows_in_another_check_is_run_to_run_variation() {
    let sandbox = sandbox();
    let subject =
        "calls = 0\ndef f(x):\n    global calls\n    calls += 1\n    return x + (calls == 70)\n";
    sandbox.write("f.py", subject);
    let skip = "--skip load,process,layout,batch,launch";
    let done = sandbox
        .run(1, &format!("audit --py f.py:f --n 601 --data uniform --runs 50 {skip} --format csv"));
    assert_eq!(done.with_verdict("varies"), "repeat");
}

#[test]
fn shapes_with_no_batch_are_named_and_alone_decide_nothing() {
    let arguments = "--py 'x.sum(1)' --runs 20 --skip load,process,layout --require batch";
    audit(3, &format!("{arguments} --shape 1x601")).says("has no batch check");
    let arguments = format!("{arguments} --shape 1x601 --shape 4x601");
    audit(0, &arguments).says("no batch check at 1x601, since its result has no row");
    assert_eq!(csv(0, &arguments).row("", "batch")["left_out"], "1x601");
}

#[test]
fn ctrl_c_keeps_the_rows_so_far_but_calls_none_stable() {
    let sandbox = sandbox();
    let subject = "import time\ndef f(x):\n    if x.size == 900:\n        open('started', 'w')\n        \
                   time.sleep(50)\n    return x + x\n";
    sandbox.write("f.py", subject);
    let done = sandbox.interrupt("audit --py f.py:f --n 601,900 --runs 20 --format csv");
    assert_eq!(done.with_verdict("inconclusive"), "repeat load alignment layout");
    assert_eq!(done.row("", "repeat")["runs"], "20");
}
