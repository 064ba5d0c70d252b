//! A run as one self-contained page.

use rayon::prelude::*;

use super::{Plot, Sentence, Table};
use crate::error::Result;
use crate::findings::Findings;
use crate::gate::{Entry, Run};
use crate::lists::distinct;
use crate::words::printable;

impl Run {
    pub fn html(&self) -> Result<String> {
        let title = escaped(&self.title());
        let green = if self.status().is_green() { " green" } else { "" };
        let verdict = |text: String| format!("<p class=\"verdict{green}\">{}</p>", escaped(&text));
        let mut body = format!("<h1>{title}</h1>\n<pre>{}</pre>\n", escaped(&self.command));
        body += &self.conclusion().map(verdict).unwrap_or_default();
        body +=
            &section("h2", "Findings", &bullets(&[self.objections(), self.sentences()].concat()));
        body += &section("h2", "Results", &self.tables().iter().map(table).collect::<String>());
        let plots = self.plots().iter().map(svg).collect::<Result<String>>()?;
        body += &section("h2", "Plots", &plots);
        body += &match &self.checks[..] {
            [only] => only.findings.iter().map(|findings| details("h2", findings)).collect(),
            many => {
                let each = many.par_iter().map(folded).collect::<Result<String>>()?;
                section("h2", "Each check, with its worst cases", &each)
            }
        };
        let mut environment = Table::new(&["<setting", "<value"]);
        environment.push(["started".to_owned(), self.started.clone()]);
        self.settings().into_iter().for_each(|(name, value)| environment.push([name, value]));
        body += &section("h2", "Environment", &table(&environment));
        let (style, script) = (include_str!("page.css"), include_str!("sort.js"));
        Ok(format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>mathcheck: {title}</title>\n<style>\n{style}</style>\n\
             <script>\n{script}</script>\n<body>\n{body}</body>\n</html>\n"
        ))
    }
}

/// Text as it may stand in HTML or XML, in an element or a quoted attribute.
pub(super) fn escaped(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(printable).collect();
    html_escape::encode_quoted_attribute(&lines.join("\n")).into_owned()
}

fn section(level: &str, title: &str, content: &str) -> String {
    match content {
        "" => String::new(),
        _ => format!("<{level}>{}</{level}>\n{content}\n", escaped(title)),
    }
}

fn svg(plot: &Plot) -> Result<String> {
    let label = format!("<svg role=\"img\" aria-label=\"{}\"", escaped(&plot.title));
    Ok(plot.svg()?.replacen("<svg", &label, 1))
}

/// One of many checks, with its first plot only, which keeps the page small.
fn folded(entry: &Entry) -> Result<String> {
    let Some((findings, view)) = entry.findings.as_ref().and_then(|f| Some((f, f.view()?))) else {
        return Ok(String::new());
    };
    Ok(format!(
        "<details><summary>{}: {}</summary>\n{}{}{}</details>\n",
        escaped(&entry.name),
        entry.verdict.status.word().to_lowercase(),
        bullets(&view.sentences(findings)),
        view.plots(findings).iter().take(1).map(svg).collect::<Result<String>>()?,
        details("h3", findings)
    ))
}

fn details(level: &str, findings: &Findings) -> String {
    let mut builds = Table::new(&["<row", "<device", "<flags", "<code"]);
    for label in distinct(findings.scores().into_iter().map(|score| score.label)) {
        let code = label.code.clone().unwrap_or_default();
        builds.push([label.name(), label.device, label.flags.join(" "), code]);
    }
    let details = findings.view().into_iter().flat_map(|view| view.details(findings));
    let details = details.chain([("Builds".to_owned(), builds)]);
    details.map(|(title, rows)| section(level, &title, &table(&rows))).collect()
}

fn bullets(sentences: &[Sentence]) -> String {
    let item = |sentence: &Sentence| match sentence.code.join("\n").as_str() {
        "" => format!("<li>{}</li>\n", escaped(&sentence.text)),
        code => format!("<li>{}<pre>{}</pre></li>\n", escaped(&sentence.text), escaped(code)),
    };
    match sentences {
        [] => String::new(),
        _ => format!("<ul>\n{}</ul>\n", sentences.iter().map(item).collect::<String>()),
    }
}

fn table(table: &Table) -> String {
    if table.rows.is_empty() {
        return String::new();
    }
    let table = table.trimmed();
    let class = |index: usize| if table.columns[index].numeric { " class=\"n\"" } else { "" };
    let heading = table.columns.iter().enumerate().map(|(index, column)| {
        format!("<th{}><button>{}</button></th>", class(index), escaped(&column.title))
    });
    let row = |row: &Vec<String>| {
        let cell =
            |(index, cell): (usize, &String)| format!("<td{}>{}</td>", class(index), escaped(cell));
        format!("<tr>{}</tr>\n", row.iter().enumerate().map(cell).collect::<String>())
    };
    format!(
        "<div class=\"scroll\"><table>\n<thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody></table></div>\n",
        heading.collect::<String>(),
        table.rows.iter().map(row).collect::<String>()
    )
}
