//! What only a GPU can show. These fail where there is none.

use mathcheck::device::nvrtc::Nvrtc;
use mathcheck::device::{Device, DeviceChoice, Mode, Source};
use mathcheck::format::Format;

use crate::{check, run, tally};

#[derive(serde::Deserialize)]
struct Published {
    function: String,
    dtype: Format,
    y: Option<String>,
    max_ulp: f64,
    misrounded: Option<u64>,
}

#[test]
#[ignore = "needs a GPU"]
fn exhaustive_runs_give_the_published_maxima_and_counts() {
    let published = csv::Reader::from_path("corpora/published.csv")
        .unwrap()
        .into_deserialize::<Published>()
        .map(Result::unwrap);
    let rows: Vec<_> =
        published.filter(|row| row.dtype == Format::F32 && row.y.is_none()).collect();
    assert_eq!(rows.len(), 15);
    for Published { function, max_ulp, misrounded, .. } in rows {
        let tally = tally(&format!("{function} --variant {function} --device cuda"));
        let last_digit = 10f64.powf(max_ulp.log10().floor() - 2.0);
        let found = tally.measured.ulp.error;
        assert!(
            max_ulp - last_digit < found && found <= max_ulp,
            "{function}: {found} against {max_ulp}"
        );
        assert_eq!((tally.inputs, tally.undecided), (1 << 32, 0), "{function}");
        assert_eq!(tally.misrounded, misrounded.unwrap_or(tally.misrounded), "{function}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn pow_shows_what_each_swap_costs() {
    let results = run(&check("pow --ftz --device cuda"));
    assert_eq!(results.rows.len(), 8);
    for row in results.rows {
        let (tally, name) = (row.tally.clone(), row.label.variant.as_str());
        assert!(tally.inputs >= 1 << 32 && tally.undecided == 0, "{name}");
        // Even without FTZ, `__powf` is so far off that some tiny results underflow to zero.
        let expected = match row.label.mode.flushes() {
            true => 100_000_000..1 << 32,
            false if name == "native_powr" => 1..100_000,
            false => 0..1,
        };
        assert!(expected.contains(&tally.flushed.count), "{name}");
        assert_eq!(tally.wrong_nan.count > 0, name != "pow", "{name}");
        assert_eq!(tally.measured.ulp.error < 4.0, ["pow", "powr"].contains(&name), "{name}");
        assert_eq!(row.repeat.unwrap().distinct, 1);
        assert!(row.speed.unwrap().in_registers.unwrap().median > 0.0);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn both_devices_draw_the_same_inputs() {
    // Both round these correctly, so equal inputs give equal digests.
    for function in ["add", "mul", "div", "fma", "sqrt"] {
        let on = |device| {
            tally(&format!("{function} --variant {function} --samples 1e6 --device {device}"))
                .digest
        };
        assert_eq!(on("cuda"), on("cpu"), "{function}");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn builds_that_differ_only_in_ftz_get_their_own_machine_code() {
    // NVRTC caches by itself once a driver is running.
    let device = Device::open(DeviceChoice::Cuda(0)).unwrap();
    let cubin = |mode| {
        let text = "extern \"C\" __global__ void square(float* x) { *x *= *x; }".into();
        let uncached = Source { text, mode, include_dirs: vec![".".into()], ..Source::default() };
        Nvrtc::get().unwrap().compile(&uncached, &device.info().architecture).unwrap().cubin
    };
    assert!(cubin(Mode::Default) != cubin(Mode::Ftz));
}
