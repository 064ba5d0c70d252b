//! The commands that run one row again.

use super::{Findings, Label};
use crate::device::{DeviceChoice, Mode};
use crate::request::Command;

impl Findings {
    /// The command that runs one row alone, on the same kind of device and under the same limits.
    pub fn command_of(&self, label: &Label) -> Command {
        let mut check = self.check.clone();
        let recorded = label.is_recorded();
        check.own = check.own.only(label.option.as_ref());
        check.recorded.retain(|_| recorded);
        let by_flag = |mode| label.option.is_some() && label.mode == mode;
        (check.ftz, check.fast_math) = (by_flag(Mode::Ftz), by_flag(Mode::FastMath));
        // A comma would split the name in two.
        let by_name = label.option.is_none() && !label.variant.contains(',');
        check.variant = Vec::from_iter(by_name.then(|| label.name()));
        if label.device == "cpu" && (by_name || check.own.any_on_device()) {
            check.device = DeviceChoice::Cpu;
        }
        (check.limits.max_time_ratio, check.limits.relative_to) = (None, None);
        Command(check)
    }
}
