//! Compares an audit with an earlier one, perhaps from another machine.

use crate::findings::Findings;
use crate::findings::audit::{Audit, Audited, Row, Verdict};
use crate::gate::score::audit::command;
use crate::gate::{Objection, Status};
use crate::words::list;

/// What fails against `old`, and what else has changed.
pub fn compare(old: &Audit, new: &Audit, findings: &Findings) -> (Vec<Objection>, Vec<String>) {
    let (mut objections, mut changes) = (Vec::new(), Vec::new());
    let are_alone = (old.subjects.len(), new.subjects.len()) == (1, 1);
    // A lone subject of the user's may have been renamed.
    let is_same = |a: &Audited, b: &Audited| {
        a.name() == b.name() || (are_alone && a.label.option.is_some() && b.label.option.is_some())
    };
    let mut compared = false;
    for subject in &new.subjects {
        let name = subject.name();
        let Some(earlier) = old.subjects.iter().find(|earlier| is_same(earlier, subject)) else {
            changes.push(format!("{name} is not in the baseline."));
            continue;
        };
        compared = true;
        for (status, what) in differences(earlier, subject) {
            let text = format!("Against the baseline, {name} {what}.");
            match status {
                Status::Passed => changes.push(text),
                _ => objections.push(
                    Objection::new(status, text)
                        .against(&subject.label)
                        .replayed(&command(findings, subject)),
                ),
            }
        }
    }
    for gone in old.subjects.iter().filter(|gone| !new.subjects.iter().any(|it| is_same(gone, it)))
    {
        let text = format!("{} is in the baseline, but has no row now.", gone.name());
        objections.push(Objection::new(Status::Undecided, text));
    }
    if !compared {
        objections.push(Objection::new(
            Status::Undecided,
            "It has no subject in common with the baseline.",
        ));
    }
    (objections, changes)
}

fn differences(old: &Audited, new: &Audited) -> Vec<(Status, String)> {
    let mut found = Vec::new();
    let shared = new.outcomes.iter().filter_map(|now| Some((old.outcome(&now.case)?, now)));
    let shared: Vec<_> =
        shared.filter(|(then, now)| then.input_digest == now.input_digest).collect();
    // One that varies anywhere may have repeated itself elsewhere by chance.
    let varied = old.outcomes.iter().any(|outcome| !outcome.steady);
    let changed = shared.iter().filter(|(then, now)| now.steady && then.digest != now.digest);
    let changed: Vec<_> = changed.map(|(_, now)| format!("({})", now.case)).collect();
    found.push(match shared.len() {
        0 => {
            (Status::Undecided, "has no inputs in common, so its results were not compared".into())
        }
        _ if varied => {
            (Status::Passed, "has no one result to compare with, since it varied".into())
        }
        _ if !changed.is_empty() => {
            (Status::Failed, format!("gives other bits at {}", list(changed)))
        }
        _ if shared.iter().any(|(_, now)| !now.steady) => {
            (Status::Failed, "no longer gives one result".into())
        }
        all => (Status::Passed, format!("gives the same bits on all {all} shared sets of inputs")),
    });
    for (then, now) in new.rows.iter().filter_map(|now| Some((old.row(now.check)?, now))) {
        let status = match (then.verdict(), now.verdict()) {
            (before, after) if before == after => continue,
            (Verdict::Stable, Verdict::Varies) if !varied => Status::Failed,
            (Verdict::Stable, Verdict::Inconclusive) if !varied => Status::Undecided,
            _ => Status::Passed,
        };
        found.push((
            status,
            format!("has gone from {} to {} in {}", then.verdict(), now.verdict(), now.check),
        ));
    }
    let lacking = old.outcomes.iter().filter(|&it| shared.iter().all(|(then, _)| *then != it));
    let lacking: Vec<_> = lacking.map(|then| format!("({})", then.case)).collect();
    if !lacking.is_empty() && !shared.is_empty() {
        found.push((
            Status::Undecided,
            format!("was not run on the baseline's inputs at {}", list(lacking)),
        ));
    }
    let stable = old.rows.iter().filter(|row| row.verdict() == Verdict::Stable);
    found.extend(stable.flat_map(|then| losses(then, new)).map(|it| (Status::Undecided, it)));
    found
}

/// What a check covered in the baseline, and does not now.
fn losses(then: &Row, new: &Audited) -> Vec<String> {
    let check = then.check;
    let Some(now) = new.row(check) else {
        return vec![format!("has lost its {check} check, since {}", new.why_absent(check))];
    };
    let was_tried = |shape: &String| then.seen.iter().any(|seen| seen.case.shape == *shape);
    let lost = now.left_out.iter().filter(|(shape, _)| was_tried(shape));
    lost.map(|(shape, why)| format!("has lost its {check} check at {shape}, since {why}")).collect()
}
