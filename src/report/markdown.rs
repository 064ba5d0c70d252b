//! A run as a Markdown summary that fits in a comment on a pull request.

use super::{Sentence, Table};
use crate::gate::Run;
use crate::words::printable;

/// GitHub takes 65,536 characters in a comment; each of the three parts gets under a third.
const PART: usize = 20_000;

impl Run {
    pub fn markdown(&self) -> String {
        let mut text = format!("## mathcheck: {}\n\n", escaped(&self.title()));
        if let Some(conclusion) = self.conclusion() {
            text += &format!("**{}**\n\n", escaped(&conclusion));
        }
        text += &at_most_a_part(self.objections().iter().map(bullet));
        let tables = at_most_a_part(self.tables().iter().flat_map(lines));
        let findings = at_most_a_part(self.sentences().iter().map(bullet));
        for (title, content) in [("Results", tables), ("Findings", findings)] {
            if !content.is_empty() {
                text +=
                    &format!("\n<details><summary>{title}</summary>\n\n{content}\n</details>\n");
            }
        }
        text
    }

    /// The summary of a command that has no run to show.
    pub fn markdown_of_error(cause: &str) -> String {
        let shown: String = cause.chars().take(PART / 8).collect();
        format!("## mathcheck: error\n\n**ERROR: {}**\n", escaped(&shown))
    }
}

fn at_most_a_part(mut pieces: impl Iterator<Item = String>) -> String {
    let mut text = String::new();
    while let Some(piece) = pieces.next() {
        if text.len() + piece.len() > PART {
            return text + &format!("\n…and {} more, in index.html.\n", pieces.count() + 1);
        }
        text += &piece;
    }
    text
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".to_owned(),
        // A word joiner keeps GitHub from notifying whoever has this name.
        '@' => "@&#8288;".to_owned(),
        _ if r"\`*_[]>|~&#$!".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    printable(&text.replace('\n', " ")).chars().map(escape).collect()
}

fn bullet(sentence: &Sentence) -> String {
    let mut text = format!("- {}\n", escaped(&sentence.text));
    if !sentence.code.is_empty() {
        let runs = sentence.code.iter().flat_map(|line| line.split(|c| c != '`'));
        let fence = "`".repeat(3.max(runs.map(str::len).max().unwrap_or(0) + 1));
        let lines = [&fence].into_iter().chain(&sentence.code).chain([&fence]);
        text.extend(lines.map(|line| format!("  {}\n", printable(line))));
    }
    text
}

fn lines(table: &Table) -> Vec<String> {
    let table = table.trimmed();
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let titles = table.columns.iter().map(|column| escaped(&column.title.replace("-\n", "")));
    let rule = table.columns.iter().map(|column| if column.numeric { "--:" } else { ":--" }.into());
    let heading = format!("\n{}{}", line(titles.collect()), line(rule.collect()));
    let rows = table.rows.iter().map(|row| line(row.iter().map(|cell| escaped(cell)).collect()));
    [heading].into_iter().chain(rows).collect()
}
