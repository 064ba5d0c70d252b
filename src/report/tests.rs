use proptest::prelude::*;

use super::{Axis, Mark, Plot, Series, Table, WIDTH};
use crate::request::{Check, Command};
use crate::testing::seeded;
use crate::words::{percent, shell_line, short};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_printed_command_reads_back_as_its_check(
        function in "[ -~]{1,12}",
        code in prop::collection::vec("[ -~]{1,12}", 0..3),
        low in -9.0..9.0f64,
        limit in prop::option::of(0.0..1e30f64),
        seed: u64,
        ftz: bool,
    ) {
        let mut check = Check { seed, ftz, ..Check::new(&function) };
        check.own.expr = code;
        check.limits.max_ulp = limit;
        check.elementwise.range = vec![format!("{low}..9"), "..".into()];
        check.elementwise.also = vec![format!("{low},1"), "2,3".into()];
        check.elementwise.shard = Some("2/3".parse().unwrap());
        prop_assert_eq!(shell_line(&Command(check.clone()).words()).parse::<Check>(), Ok(check));
    }

    #[test]
    fn a_table_fits_and_loses_no_number(rows in prop::collection::vec(("\\PC{0,150}", any::<u32>()), 1..6)) {
        let mut table = Table::new(&["<a", "<b", ">c", ">d", ">e?", "<f?"]);
        for (text, number) in &rows {
            table.push([text.clone(), text.clone(), format!("{number}"), format!("{number}d"), format!("{number}e"), text.clone()]);
        }
        let text = table.text();
        prop_assert!(text.lines().all(|line| textwrap::core::display_width(line) <= WIDTH));
        for (_, number) in rows {
            let kept = ["d", "e"].iter().all(|suffix| text.contains(&format!("{number}{suffix}")));
            prop_assert!(kept);
        }
    }

    #[test]
    fn any_points_can_be_drawn(points in prop::collection::vec((prop::num::f64::ANY, prop::num::f64::ANY), 0..5), kind in 0..9usize) {
        let axis = |kind: usize| [Axis::Linear, Axis::Log, Axis::SignedLog][kind](String::new());
        let series = vec![Series { name: "<a>".into(), points }];
        let plot = Plot { name: "", title: String::new(), x: axis(kind / 3), y: axis(kind % 3), mark: Mark::Line, series };
        prop_assert!(!plot.svg().unwrap().contains("<a>"));
    }

    #[test]
    fn a_short_number_keeps_two_digits_or_more(value in prop::num::f64::NORMAL) {
        prop_assume!(value.abs() < 1e308);
        prop_assert!((short(value).parse::<f64>().unwrap() / value - 1.0).abs() <= 0.05);
    }
}

#[test]
fn a_share_reads_none_or_all_only_if_it_is() {
    let shares = [0, 1, (1 << 32) - 1, 1 << 32].map(|part| percent(part, 1 << 32));
    assert_eq!(shares, ["0", "<0.001%", ">99.9%", "100%"]);
}

/// Replay commands and gate keys rest on this.
#[test]
fn every_option_is_a_field_of_the_same_name() {
    let fields = serde_json::to_string(&Check::new("")).unwrap();
    for option in Command::definition().get_arguments().filter(|option| !option.is_positional()) {
        let name = option.get_id().as_str();
        assert_eq!(option.get_long(), Some(&*name.replace('_', "-")));
        assert!(fields.contains(&format!("\"{name}\":")), "{name}");
    }
}
