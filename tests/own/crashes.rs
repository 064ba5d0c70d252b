//! Kernels that crash, hang, exit or write out of bounds.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use crate::support::{Done, Sandbox};

const SOUND: &str = "--expr 'sqrtf(x)'";

#[track_caller]
fn assert_only_the_sound_row_is_left(run: Done) {
    let [row] = run.exits(3).table();
    assert_eq!((row.text("variant"), row.number("misrounded")), ("sqrtf(x)", 0.0));
}

/// A library whose `f` is a square root that also does `fault` for each element `i`.
fn library(fault: &str) -> Sandbox {
    let code = format!(
        "#include <math.h>\n#include <stdlib.h>\n#include \"examples/mathcheck.h\"\n\
         MATHCHECK_FUNCTION(f) {{ float *x = in->data, *y = out->data; long n = out->size;\n\
         for (long i = 0; i < n; i++) {{ y[i] = sqrtf(x[i]); {fault}; }} return 0; }}"
    );
    let sandbox = Sandbox::with_examples().with("f.c", &code);
    sandbox.build("cc -shared -fPIC f.c -o f.so -lm");
    sandbox
}

#[test]
fn a_death_is_traced_to_its_input() {
    for (fault, what) in [
        ("*(volatile int*)0 = 1", "crashed (segmentation fault)"),
        ("abort()", "aborted"),
        ("exit(0)", "exited with status 0"),
        ("for (;;)", "did not return in 1s (see --timeout)"),
    ] {
        let sandbox = library(&format!("if (x[i] == 12.375f) {fault}"));
        let run = sandbox.quick(&format!("sqrt --lib f.so:f {SOUND} --also=12.375 --timeout 1s"));
        assert_only_the_sound_row_is_left(
            run.says(&format!("it {what} on x = 0x1.8cp+3 (12.375) alone")),
        );
    }
}

#[test]
fn an_expression_that_crashes_in_a_sweep_is_traced_too() {
    let crashing = "--expr 'x == 1.25f ? *(volatile float*)0 : x'";
    let line = format!(
        "mathcheck sqrt --device cpu --exhaustive --range=1..1.5 --format csv {crashing} {SOUND}"
    );
    assert_only_the_sound_row_is_left(
        Sandbox::with_examples().shell(&line).says("x = 0x1.4p+0 (1.25) alone"),
    );
}

#[test]
fn python_may_crash_exit_or_hang() {
    let arguments = "--py 'ctypes.string_at(0) if (x == 12.375).any() else x' --py 'os._exit(0)' \
                     --py 'time.sleep(999) if x.size > 99 else x' --also=12.375 --timeout 2s";
    let run = Sandbox::with_examples().quick(&format!("sqrt {arguments} {SOUND}"));
    let run =
        run.says("(segmentation fault) on x = 0x1.8cp+3").says("float.fromhex(\"0x1.8cp+3\")");
    assert_only_the_sound_row_is_left(
        run.says("exited with status 0").says("did not return in 2s"),
    );
}

#[test]
fn a_slow_subject_is_not_replayed_to_its_end() {
    let run = Sandbox::with_examples()
        .quick(&format!("sqrt --py 'time.sleep(x.size / 4) or x' --timeout 3s {SOUND}"));
    assert_only_the_sound_row_is_left(run.says("did not return in 3s"));
}

#[test]
fn opencl_may_hang() {
    let sandbox = Sandbox::with_examples().with(
        "spin.cl",
        "float spin(float x) { volatile float y = x; while (y == 12.375f); return x; }",
    );
    let run = sandbox.quick("sqrt --opencl 'spin(x)' --include spin.cl --also=12.375 --timeout 3s");
    run.exits(3).says("did not return in 3s");
}

#[test]
fn a_crash_while_loading_is_reported() {
    let sandbox = Sandbox::with_examples().with("bad.py", "import os\nos.abort()\n");
    let run = sandbox.quick(&format!("sqrt --py bad.py:f {SOUND}"));
    assert_only_the_sound_row_is_left(run.says("it aborted while it was loading"));
}

#[test]
fn a_crash_in_an_array_operation_names_the_shape() {
    let line = "mathcheck gemv --device cpu --shape 7x33 --data uniform --layout transposed --format csv --py 'os.abort()' --py 'x @ y'";
    let run = Sandbox::with_examples()
        .shell(line)
        .exits(3)
        .says("aborted on x of shape 7x33, y of shape 33");
    assert_eq!(run.table::<1>()[0].text("variant"), "x @ y");
}

#[test]
fn stray_writes_and_failures_lose_the_row() {
    for (fault, cause) in [
        ("y[n] = 0", "wrote past the end of out"),
        ("x[-1] = 0", "wrote before the start of x"),
        ("return 7", "returned 7"),
    ] {
        assert_only_the_sound_row_is_left(
            library(fault).quick(&format!("sqrt --lib f.so:f {SOUND}")).says(cause),
        );
    }
}

#[test]
fn unwritten_outputs_and_overwritten_inputs_never_pass() {
    let run = |fault| library(fault).quick("sqrt --lib f.so:f --max-ulp 1");
    run("if (i == n - 2) return 0").exits(3).says("unwritten");
    run("x[i] = y[i] = 1").exits(1);
}

#[test]
fn a_library_that_turns_flushing_on_flushes_alone() {
    let sandbox = library("");
    sandbox.build("cc -c -fPIC f.c");
    let start_up = sandbox.shell("cc -print-file-name=crtfastmath.o").out;
    sandbox.build(&format!("cc -shared f.o {} -o f.so -lm", start_up.trim()));
    let [sound, flushing] = sandbox.quick(&format!("sqrt --lib f.so:f {SOUND}")).exits(0).table();
    assert!(flushing.number("flushed") > 0.0);
    assert_eq!(sound.number("misrounded"), 0.0);
}

/// Each process inherits stderr, so reading it to its end waits for the last of them.
#[test]
fn nothing_outlives_the_run_even_if_it_is_killed() {
    let code = "import subprocess, time\nsubprocess.Popen(['sleep', '900'])\n\
                def hang(x):\n    print('hanging')\n    time.sleep(900)\ndef done(x):\n    return x\n";
    let sandbox = Sandbox::with_examples().with("leaky.py", code);
    for function in ["hang", "done"] {
        let mut command = sandbox
            .command(&format!("exec mathcheck sqrt --device cpu --at=1 --py leaky.py:{function}"));
        let mut process = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut stderr = BufReader::new(process.stderr.take().unwrap());
        if function == "hang" {
            assert!((&mut stderr).lines().any(|line| line.unwrap() == "hanging"));
            process.kill().unwrap();
        }
        process.wait().unwrap();
        let (sender, ended) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(stderr.read_to_end(&mut Vec::new()).is_ok()));
        assert_eq!(ended.recv_timeout(std::time::Duration::from_secs(60)), Ok(true), "{function}");
    }
}
