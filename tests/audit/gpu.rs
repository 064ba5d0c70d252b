//! Faults that real libraries have on a GPU. Each audit has the default settings.

use crate::support::{Done, Sandbox};

const RUN_TO_RUN: [&str; 3] = ["repeat", "load", "process"];

#[track_caller]
fn audit(status: i32, arguments: &str) -> Done {
    let sandbox = Sandbox::new().with_gpus().with("race.cu", include_str!("race.cu"));
    sandbox.run(status, &format!("audit {arguments} --device cuda --format csv"))
}

#[track_caller]
fn assert_varies(done: &Done, variant: &str, cause: &str) {
    let row = done.row(variant, "repeat");
    assert_eq!([&row["verdict"], &row["cause"]], ["varies", cause], "{}", done.out);
}

#[test]
#[ignore = "needs a GPU"]
fn only_the_atomic_sum_varies_and_exact_passes_every_check() {
    let done = audit(1, "sum");
    assert_varies(&done, "atomic", "rounding");
    for variant in ["fixed-order", "exact", "cub"] {
        RUN_TO_RUN
            .iter()
            .for_each(|check| assert_eq!(done.row(variant, check)["verdict"], "stable"));
    }
    for check in ["alignment", "layout", "batch", "launch"] {
        assert_eq!(done.row("exact", check)["verdict"], "stable");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn a_missing_barrier_is_called_a_race() {
    let done = audit(1, "sum --kernel race.cu:racing --kernel race.cu:atomic --args x,out=0,n");
    assert_varies(&done, "racing", "race");
    assert_varies(&done, "atomic", "rounding");
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_of_one_block_depends_on_its_size() {
    let done = audit(0, "sum --kernel race.cu:ordered --grid 1 --n 3490");
    assert_eq!(done.with_verdict("varies"), "launch");
    assert_eq!(done.row("", "launch")["cause"], "rounding");
}

#[test]
#[ignore = "needs a GPU"]
fn torch_cumsum_varies() {
    assert_varies(&audit(1, "--py 'torch.cumsum(x,0)'"), "", "rounding");
}

#[test]
#[ignore = "needs a GPU"]
fn torch_index_add_varies() {
    let code = "torch.zeros(16, device=x.device).index_add_(0, y, x)";
    assert_varies(&audit(1, &format!("scatter_add --py '{code}'")), "", "rounding");
}

#[test]
#[ignore = "needs a GPU"]
fn cupy_cumsum_varies_with_cub_alone() {
    let settings = "--vary env:CUPY_ACCELERATORS= --vary env:CUPY_ACCELERATORS=cub";
    let rows = audit(1, &format!("--py 'cupy.cumsum(x)' {settings}")).rows();
    let repeats = rows.iter().filter(|row| row["check"] == "repeat").map(|row| &row["verdict"]);
    assert_eq!(repeats.collect::<Vec<_>>(), ["stable", "varies"]);
}

#[test]
#[ignore = "needs a GPU"]
fn torch_matmul_depends_on_the_batch() {
    let done = audit(0, "gemm --py 'torch.matmul(x,y)'");
    assert_eq!(done.row("", "batch")["verdict"], "varies");
}
