use std::collections::BTreeMap;
use std::sync::LazyLock;

use mathcheck::gate::Run;
use mathcheck::gate::baseline::Baseline;
use mathcheck::gate::merge::merge;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::accepted;
use crate::damage::EDGES;
use crate::support::Sandbox;
use crate::testing::seeded;

/// The first two are the shards of one run.
const COMMANDS: &[&str] = &[
    "sqrt --recorded r.csv --max-ulp 1 --shard 1/2",
    "sqrt --recorded r.csv --max-ulp 1 --shard 2/2",
    "pow --samples 100 --variant pow --fast-math --documented opencl",
    "exp --at=-100 --ftz",
    "gemv --shape 3x5 --variant plain,exact --max-error-ratio 9",
    "audit sum --n 40 --variant serial,atomic --explain --runs 4 --skip process --vary env:A=1",
];
const TEXTS: &[&str] =
    &["", "nan", "-inf", "0x0p+0", "0x1p+1023", "-0x1p-1074", "f64", "e4m3", "9/4000000000"];

struct Sample {
    json: Value,
    run: Run,
    /// The pointers to its values, grouped by field so that long lists do not draw all the damage.
    places: Vec<Vec<String>>,
}

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let sample = |arguments| {
        let done =
            Sandbox::new().shell(&format!("mathcheck {arguments} --device cpu --format json"));
        let run = Run::parse(&done.out).unwrap_or_else(|_| panic!("{}", done.err));
        let mut json: Value = serde_json::from_str(&done.out).unwrap();
        // No reader looks at these.
        json["rows"].take();
        let mut places = BTreeMap::new();
        list_places(&json, "", &mut places);
        Sample { json, run, places: places.into_values().collect() }
    };
    COMMANDS.iter().map(sample).collect()
});

fn list_places(json: &Value, pointer: &str, places: &mut BTreeMap<String, Vec<String>>) {
    let parts: Vec<_> = match json {
        Value::Object(fields) => fields.iter().map(|(key, part)| (key.clone(), part)).collect(),
        Value::Array(items) => (0..).map(|at: u32| at.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    for (key, part) in parts {
        let pointer = format!("{pointer}/{key}");
        list_places(part, &pointer, places);
        places.entry(pointer.replace(char::is_numeric, "")).or_default().push(pointer);
    }
}

/// Mostly a value of the same type, which gets past the parser.
fn replacement(old: &Value, choice: Index) -> Value {
    let numbers = || EDGES.iter().map(|text| text.parse().unwrap()).collect();
    let mut choices: Vec<Value> = match old {
        Value::Null | Value::Number(_) => numbers(),
        Value::Bool(flag) => vec![json!(!flag)],
        Value::String(_) => TEXTS.iter().map(|&text| text.into()).collect(),
        Value::Array(items) => {
            vec![json!([]), json!(items.get(1..)), json!([&items[..], &items[..]].concat())]
        }
        Value::Object(_) => {
            vec![json!({}), json!({"0": 1}), json!({"255": 1}), json!({"65535": 1})]
        }
    };
    choices.push(Value::Null);
    choice.get(&choices).clone()
}

/// Does all that `report`, `diff` and `merge` do.
fn use_in_every_way(run: &Run, sample: usize) {
    drop((run.text(), run.sheet().csv(), run.junit(), run.markdown(), run.html()));
    assert!(!(run.partial && run.status().is_green()));
    let whole = |run: &Run| Run { part: None, ..run.clone() };
    let sound = &SAMPLES[sample].run;
    for (old, mut new) in [(whole(sound), whole(run)), (whole(run), whole(sound))] {
        accepted(Baseline::new(old).and_then(|baseline| baseline.compare(&mut new)));
        new.comparison();
    }
    let other = SAMPLES[usize::from(sample == 0)].run.clone();
    for shards in [vec![run.clone(), other], vec![run.clone()]] {
        let shards = shards.into_iter().map(|shard| (String::new(), shard)).collect();
        accepted(merge(shards, false)).map(|merged| merged.text());
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_run_is_refused_or_usable(
        sample in 0..COMMANDS.len(),
        edits in prop::collection::vec(any::<[Index; 3]>(), 1..3),
    ) {
        let (mut json, mut changes) = (SAMPLES[sample].json.clone(), Vec::new());
        for [field, place, choice] in edits {
            let pointer = place.get::<String>(field.get::<Vec<_>>(&SAMPLES[sample].places));
            if let Some(value) = json.pointer_mut(pointer) {
                *value = replacement(value, choice);
                changes.push(format!("{pointer} = {value}"));
            }
        }
        if let Some(run) = accepted(Run::parse(&json.to_string())) {
            let used = std::panic::catch_unwind(|| use_in_every_way(&run, sample));
            prop_assert!(used.is_ok(), "{changes:?}");
        }
    }
}
