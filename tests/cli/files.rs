//! Run folders, saved JSON and Ctrl-C.

use crate::support::Sandbox;

#[test]
fn a_table_run_is_saved_in_a_folder_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "exp --samples 1e3 --format csv");
    assert_eq!(sandbox.files(""), ["r.csv"]);
    sandbox.shell("mathcheck exp --samples 1e3 & mathcheck exp --samples 1e3; wait").exits(0);
    let [ignore, first, _] = &sandbox.files("reports/runs")[..] else { panic!("not two runs") };
    assert_eq!(ignore, ".gitignore");
    let plots = ["accuracy-and-speed.png", "error-by-input.png", "error-histogram.png"];
    let expected = [&plots[..], &["index.html", "results.csv", "run.json"]].concat();
    assert_eq!(sandbox.files(&format!("reports/runs/{first}")), expected);
}

#[test]
fn nothing_is_overwritten_unasked() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "exp --samples 1e3 --out run");
    let first = sandbox.read("run/run.json");
    sandbox.run(2, "sqrt --recorded r.csv --out run").says("--overwrite");
    sandbox.run(2, "sqrt --recorded r.csv --junit ./r.csv").says("also uses");
    sandbox.run(2, "sqrt --recorded r.csv --out new --markdown new/run.json").says("also uses");
    sandbox.run(0, "sqrt --recorded r.csv --format json >run/other.json");
    sandbox.run(2, "report run/other.json").says("not this run's page");
    assert_eq!(sandbox.read("run/run.json"), first);
    sandbox.run(0, "sqrt --recorded r.csv --out run --overwrite");
    assert!(!sandbox.path("run/accuracy-and-speed.png").exists());
    assert_eq!(sandbox.json("run/run.json")["rows"][0]["function"], "sqrt");
}

#[test]
fn report_rebuilds_the_same_page() {
    let sandbox = Sandbox::new();
    sandbox.run(1, "exp --samples 1e3 --device cpu --max-steps 0 --out run");
    let page = sandbox.read("run/index.html");
    std::fs::remove_file(sandbox.path("run/index.html")).unwrap();
    sandbox.run(0, "report run/run.json").says("FAIL");
    assert_eq!(sandbox.read("run/index.html"), page);
}

#[test]
fn the_json_holds_the_environment() {
    let sandbox = Sandbox::new();
    let command = "CUBLAS_WORKSPACE_CONFIG=:16:8 TOKEN=hush mathcheck exp --samples 1e3 --seed 5 --format json >r.json";
    sandbox.shell(command).exits(0);
    let run = sandbox.json("r.json");
    let findings = &run["checks"][0]["findings"];
    assert_eq!((&run["schema_version"], &findings["check"]["seed"]), (&2.into(), &5.into()));
    assert_eq!(run["environment"]["variables"]["CUBLAS_WORKSPACE_CONFIG"], ":16:8");
    assert!(findings["device"]["compiler"].is_string() && findings["device"]["driver"].is_string());
    assert!(
        findings["results"]["elementwise"]["rows"][0]["label"]["flags"].to_string().contains("-O2")
    );
    assert!(!sandbox.read("r.json").contains("hush"));
}

#[test]
fn a_newer_or_damaged_file_gets_a_clear_error() {
    let sandbox = Sandbox::new();
    let good = sandbox.run(0, "sqrt --recorded r.csv --format json").out;
    let changed = |pointer: &str, value: serde_json::Value| {
        let mut run: serde_json::Value = serde_json::from_str(&good).unwrap();
        *run.pointer_mut(pointer).unwrap() = value;
        run.to_string()
    };
    let steps = "/checks/0/findings/results/elementwise/rows/0/tally/measured/steps";
    for (text, message) in [
        (changed("/schema_version", 3.into()), "needs a newer mathcheck"),
        (changed(steps, serde_json::json!({"200": 1})), "damaged"),
        (changed("/checks/0/findings/results/elementwise/rows", serde_json::json!([])), "damaged"),
        (changed(&steps.replace("steps", "count"), u64::MAX.into()), "damaged"),
        (good[..good.len() / 2].to_owned(), "damaged"),
        ("{\"schema_version\": 1}".to_owned(), "missing field"),
        ("[".repeat(100_000), "damaged"),
        (String::new(), "damaged"),
    ] {
        sandbox.write("bad.json", text);
        sandbox.run(2, "report bad.json").says("bad.json").says(message);
    }
    // As PowerShell redirects it.
    sandbox.write(
        "wide.json",
        format!("\u{feff}{good}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    sandbox.run(0, "report wide.json --format csv");
}

#[test]
fn ctrl_c_keeps_the_finished_checks_and_marks_them_partial() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "slow.py",
        "import time, numpy\ndef f(x):\n    open('started', 'w')\n    time.sleep(50)\n",
    );
    let checks = "[defaults]\nfunction = 'sqrt'\nmax-ulp = 1\n[[check]]\nrecorded = 'r.csv'\nvariant = 'good'\n\
                  [[check]]\npy = 'slow.py:f'\nsamples = 10\n";
    sandbox.write("mathcheck.toml", checks);
    sandbox.interrupt("gate --out run --junit out.xml");
    let run = sandbox.json("run/run.json");
    assert_eq!((&run["partial"], &run["status"]), (&true.into(), &"undecided".into()));
    assert_eq!(run["rows"].as_array().unwrap().len(), 1);
    assert!(sandbox.read("run/index.html").contains("is partial"));
    assert!(sandbox.read("out.xml").contains("errors=\"1\""));
    sandbox.run(2, "gate --baseline run").says("interrupted");
}

/// A sample is never regenerated: a change that breaks this needs a new schema version, and a
/// reader for the old one.
#[test]
fn the_stored_samples_open() {
    let sandbox = Sandbox::new();
    let samples = [
        (
            include_str!("samples/schema-1.json"),
            "1 passed, 1 failed as expected and 1 failed",
            "Every result is the same",
        ),
        (
            include_str!("samples/schema-2.json"),
            "2 passed, 1 failed and 1 could not be decided",
            "gives the same bits",
        ),
    ];
    for (sample, conclusion, comparison) in samples {
        sandbox.write("old.json", sample);
        let done = sandbox.run(0, "report old.json --format csv --out run --overwrite");
        let (read, stored) = (done.says(conclusion).rows(), sandbox.json("old.json"));
        let stored = stored["rows"].as_array().unwrap();
        assert_eq!(read.len(), stored.len());
        for (read, stored) in read.iter().zip(stored) {
            assert_eq!(read["variant"], stored["variant"]);
            assert_eq!(read["max_ulp"].parse::<f64>().ok(), stored["max_ulp"].as_f64());
        }
        sandbox.run(0, "diff old.json run").says(comparison);
    }
}

#[test]
fn no_output_replaces_a_file_that_a_check_reads() {
    let sandbox = Sandbox::new();
    let files = ["ow/results.csv", "k.py", "k.so", "k.cu", "headers/k.cuh"];
    files.iter().for_each(|file| sandbox.write(file, "x,k\n4,2\n"));
    let check = "[[check]]\nfunction = 'sqrt'\nrecorded = 'results.csv'\nmax-ulp = 1\n";
    sandbox.write("ow/gate.toml", check);
    for arguments in [
        "sqrt --recorded ow/results.csv --out ow --overwrite",
        "sqrt --py k.py:f --junit k.py",
        "sqrt --lib k.so:f --markdown ./k.so",
        "sqrt --kernel k.cu:a::f --junit k.cu",
        "sqrt --expr x --include k.cuh --include-dir headers --junit headers/k.cuh",
        "gate ow/gate.toml --out ow --overwrite",
        "gate ow/gate.toml --junit ow/results.csv",
    ] {
        sandbox.run(2, arguments).says("a file that this run also uses");
    }
    assert!(files.iter().all(|file| sandbox.read(file) == "x,k\n4,2\n"));
}

#[test]
fn no_error_leaves_the_last_runs_summaries() {
    let sandbox = Sandbox::new();
    sandbox.write("ci/bad.toml", "[[check]]\nfunction = 'sqrt'\nmax-upl = 1\n");
    let summaries = "--junit out.xml --markdown=summary";
    for (status, arguments, cause) in [
        (2, "gate ci/bad.toml", "max-upl"),
        (2, "gate absent.toml", "absent.toml"),
        (2, "sqrt --recorded absent.csv", "absent.csv"),
        (2, "sqrt --no-such-option", "no-such-option"),
        (2, "merge absent", "absent"),
        (3, "sqrt --max-ulp 1", "GPU"),
    ] {
        sandbox.run(
            0,
            &format!("sqrt --recorded r.csv --variant good --max-ulp 1 --format csv {summaries}"),
        );
        assert!(sandbox.read("out.xml").contains("errors=\"0\""));
        sandbox.run(status, &format!("{arguments} {summaries}"));
        let (junit, markdown) = (sandbox.read("out.xml"), sandbox.read("summary"));
        assert!(junit.contains("errors=\"1\"") && junit.contains(cause), "{junit}");
        assert!(markdown.contains("ERROR") && markdown.contains(cause), "{markdown}");
    }
    sandbox.run(0, &format!("sqrt --recorded r.csv --format csv {summaries}"));
    sandbox.write("killer.py", "import os\nos.kill(int(os.environ['RUN']), 9)\n");
    sandbox.shell(&format!("RUN=$$ exec mathcheck sqrt --py killer.py:f {summaries}")).exits(-1);
    assert!(sandbox.read("out.xml").contains("did not finish"));
}

#[test]
fn arrays_are_read_as_pandas_and_fortran_write_them() {
    let sandbox = Sandbox::new();
    sandbox.write("x.csv", ",0,1\n0,1.5,2.0\n1,3.0,4.0\n");
    sandbox.write("y.txt", "  0.2D+01\n  0.1D+01\n");
    sandbox.write("k.csv", "0\n5.0\n10.0\n");
    let check =
        "gemv --input x.csv --input y.txt --recorded k.csv --max-ulp 0.5 --device cpu --format csv";
    sandbox.run(0, check);
    sandbox.write("x.csv", "1.5 2\n3   4.5\n");
    sandbox.run(1, check);
}

#[test]
fn rows_sorted_above_the_header_are_not_dropped_as_titles() {
    let sandbox = Sandbox::new();
    sandbox.write("k.csv", "Run,7\n-1,7\nx,k\n4,2\n");
    sandbox.run(2, "sqrt --recorded k.csv --max-ulp 1").says("line 2 is a row of numbers above");
    sandbox.write("k.csv", "Run,7\n2026,\nx,k\n4,2\n");
    sandbox.run(0, "sqrt --recorded k.csv --max-ulp 1 --format csv");
}
