//! Real GPU results, against the scores that a separate program gave them.

use mathcheck::findings::{Fault, Tally};

use crate::{check, run};

const FOLDER: &str = "tests/elementwise/recordings";

#[derive(serde::Deserialize)]
struct Expected {
    function: String,
    dtype: String,
    variant: String,
    inputs: u64,
    max_ulp: f64,
    max_steps: u64,
    misrounded: u64,
    flushed: u64,
    wrong_nan: u64,
    wrong_inf: u64,
    wrong_zero_sign: u64,
    early_inf: u64,
}

impl Expected {
    fn assert_met(&self, tally: &Tally, copies: u64) {
        let name = format!("{} {}", self.function, self.variant);
        let expected = [
            self.inputs,
            self.misrounded,
            self.flushed,
            self.wrong_nan,
            self.wrong_inf,
            self.wrong_zero_sign,
            self.early_inf,
            0,
        ];
        let faults = Fault::ALL.map(|fault| tally[fault].count);
        assert_eq!(
            [&[tally.inputs, tally.misrounded][..], &faults, &[tally.undecided]].concat(),
            expected.map(|count| count * copies),
            "{name}"
        );
        assert_eq!(tally.measured.max_steps, self.max_steps, "{name}");
        assert_eq!(
            format!("{:.6e}", tally.measured.ulp.error),
            format!("{:.6e}", self.max_ulp),
            "{name}"
        );
    }
}

/// Enough copies of each line bring the screen in.
fn assert_reproduced(copies: usize, screened: bool) {
    let expected: Vec<Expected> = csv::Reader::from_path(format!("{FOLDER}/expected.csv"))
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect();
    assert_eq!(expected.len(), 11);
    for rows in expected.chunk_by(|a, b| a.function == b.function) {
        let Expected { function, dtype, .. } = &rows[0];
        let text = std::fs::read_to_string(format!("{FOLDER}/{function}-{dtype}.csv")).unwrap();
        let (header, lines) = text.split_once('\n').unwrap();
        let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
        std::fs::write(&file, format!("{header}\n{}", lines.repeat(copies))).unwrap();
        let results = run(&check(&format!(
            "{function} --dtype {dtype} --recorded {}",
            file.path().display()
        )));
        assert_eq!(results.self_checked > 0, screened && dtype == "f32");
        assert_eq!(results.rows.len(), rows.len());
        for (row, expected) in results.rows.iter().zip(rows) {
            assert_eq!(row.label.variant, expected.variant);
            expected.assert_met(&row.tally, copies as u64);
        }
    }
}

#[test]
fn mpfr_alone_reproduces_every_row() {
    assert_reproduced(1, false);
}

#[test]
fn the_screen_reproduces_every_row() {
    assert_reproduced(6, true);
}
