use mathcheck::check::Command;
use mathcheck::gate::file::{Context, parse};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::accepted;
use crate::damage::{EDGES, damaged_text, edits};
use crate::testing::seeded;

const CHECKS: &[&str] = &[
    "[[check]]\nname = 'a'\nfunction = 'sqrt'\nmax-ulp = 1\n",
    "[defaults]\nmax-ulp = 2\n[[check]]\nfunction = 'x*y'\nexpr = 'x*y'\n",
    "[[check]]\nfunction = 'sum'\nmax-error-ratio = 8\nexpect-failure = 'why'\n",
    "[[check]]\nfunction = 'gemm'\nmax-steps = 9\nallow = ['flushed']\n",
    "[[check]]\naudit = true\npy = 'x+y'\n",
    "[[check]]\naudit = true\nfunction = 'softmax'\n",
    "[[check]]\nfunction = 'fabs'\n[[check.within]]\nrange = '1..2'\nmax-ulp = 1\n",
];
const WORDS: &[&str] = &[
    "[",
    "]",
    "{a=",
    "}",
    "'",
    "\"",
    "=",
    ".",
    "a.",
    ",",
    "\n",
    "#",
    "[[check]]\n",
    "within",
    "é",
];
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "true", "nan", "inf", "''", "[]", "[1, 2]", "1979-05-27", "'f64'", "'e4m3'", "'cuda:9'", "'2^63'",
    "'0x0'", "'4294967296x4294967296'", "'2x3:3x4'", "'1..1e9'", "'..'", "'1e30s'", "'1,2'", "'n/0'",
    "'env:A'", "'flags:'", "'batch'", "'cancelling'", "'transposed'", "'--help'",
];

fn assert_refused_or_able_to_fail(text: &str) {
    if let Some(plan) = accepted(parse(text, &Context::default())) {
        assert!(!plan.checks.is_empty());
        assert!(plan.checks.iter().all(|planned| planned.check.asks_for_verdict()));
    }
}

#[test]
fn the_samples_are_sound() {
    for text in CHECKS {
        parse(text, &Context::default()).unwrap();
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn damaged_gates_are_refused_or_able_to_fail(check in select(CHECKS), edits in edits(WORDS)) {
        assert_refused_or_able_to_fail(&damaged_text(check, &edits));
    }

    #[test]
    fn any_key_may_have_any_value(
        check in select(CHECKS),
        settings in prop::collection::vec((any::<Index>(), select(EDGES).prop_union(select(VALUES))), 1..3),
    ) {
        let keys: Vec<_> = Command::definition().get_arguments().filter_map(|it| it.get_long()).collect();
        let lines = settings.iter().map(|(key, value)| format!("{} = {value}\n", key.get(&keys)));
        assert_refused_or_able_to_fail(&format!("{check}{}", lines.collect::<String>()));
    }
}
