//! A run as JUnit XML, with a test case for each check.

use super::Sentence;
use super::html::escaped;
use super::text::bullets;
use crate::gate::{Entry, Run, Status};

/// A test case, after the tag of its outcome if that is not a pass.
type Case = (Option<&'static str>, String);

impl Run {
    pub fn junit(&self) -> String {
        let mut cases: Vec<_> = self.checks.iter().map(case).collect();
        if self.partial {
            cases.push(whole_run("the run did not finish"));
        }
        suite(&cases, &self.started)
    }

    /// The summary of a command that has no run to show.
    pub fn junit_of_error(cause: &str) -> String {
        suite(&[whole_run(cause)], &Run::start(&[]).started)
    }
}

fn whole_run(cause: &str) -> Case {
    let error = format!("<error message=\"{}\"/>", escaped(cause));
    (Some("error"), test_case("the whole run", &error))
}

fn suite(cases: &[Case], started: &str) -> String {
    let count = |tag| cases.iter().filter(|case| case.0 == Some(tag)).count();
    let totals = format!(
        "name=\"mathcheck\" tests=\"{}\" failures=\"{}\" errors=\"{}\"",
        cases.len(),
        count("failure"),
        count("error")
    );
    // Jenkins' schema has no `skipped` on the outer element.
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n\
             <testsuite {totals} skipped=\"{}\" timestamp=\"{}\">\n{}</testsuite>\n</testsuites>\n",
        count("skipped"),
        escaped(started.trim_end_matches('Z')),
        cases.iter().map(|case| case.1.as_str()).collect::<String>()
    )
}

fn case(entry: &Entry) -> Case {
    let tag = match entry.verdict.status {
        Status::Measured | Status::Passed => None,
        Status::ExpectedFailure => Some("skipped"),
        Status::Failed => Some("failure"),
        Status::Undecided | Status::Refused => Some("error"),
    };
    let objections = &entry.verdict.objections;
    let gravest = objections.iter().find(|objection| objection.status == entry.verdict.status);
    let outcome = tag.map(|tag| {
        let message = escaped(gravest.map_or("", |objection| &objection.text));
        let all: Vec<_> = objections.iter().map(Sentence::from).collect();
        format!("<{tag} message=\"{message}\">{}</{tag}>", escaped(&bullets(&all)))
    });
    let table =
        entry.table().map(|table| format!("<system-out>{}</system-out>", escaped(&table.text())));
    (tag, test_case(&entry.name, &(outcome.unwrap_or_default() + &table.unwrap_or_default())))
}

fn test_case(name: &str, content: &str) -> String {
    format!("<testcase classname=\"mathcheck\" name=\"{}\">{content}</testcase>\n", escaped(name))
}
