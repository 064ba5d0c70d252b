//! Draws summation trees, with each repeated branch drawn once.

use std::collections::HashMap;

use crate::findings::audit::{Audit, Tree};
use crate::lists::distinct;
use crate::report::Sentence;
use crate::words::{counted, list};

const MOST_LINES: usize = 48;
const LONGEST_GROUP: usize = 8;

#[derive(Clone)]
struct Node {
    /// Its first term, and how many it has.
    start: usize,
    size: usize,
    /// Equal for nodes that are the same but for where they start.
    pattern: usize,
    /// By their first terms.
    parts: Vec<usize>,
}

/// What makes a pattern: the pattern of each part, and how far along it starts.
type Patterns = HashMap<Vec<(usize, usize)>, usize>;

struct Drawing {
    nodes: Vec<Node>,
    lines: Vec<String>,
}

pub fn sentences(audit: &Audit) -> Vec<Sentence> {
    let (mut patterns, mut found, mut sentences) = (Patterns::new(), Vec::new(), Vec::new());
    for subject in &audit.subjects {
        match subject
            .order
            .as_ref()
            .map(|order| order.as_ref().map(|it| (it, nodes(it, &mut patterns))))
        {
            Some(Ok((tree, Some(nodes)))) => found.push((subject.name(), tree, nodes)),
            Some(Err(why)) => {
                sentences.push(Sentence::new(format!("{} shows no order: {why}.", subject.name())))
            }
            _ => {}
        }
    }
    let key = |(_, tree, nodes): &(String, &Tree, Vec<Node>)| {
        (nodes[nodes.len() - 1].pattern, tree.bits, tree.confirmed)
    };
    let orders = distinct(found.iter().map(key));
    for order in &orders {
        let alike: Vec<_> = found.iter().filter(|it| key(it) == *order).collect();
        let (_, tree, nodes) = alike[0];
        let text = format!("{}: {}", list(alike.iter().map(|it| &it.0)), account(tree));
        sentences.push(Sentence::new(text).with_code(&Drawing::of(nodes)));
    }
    if orders.len() > 1 {
        let text = "Subjects that add in different orders or precisions round differently, so they \
                    can disagree though each is stable.";
        sentences.push(Sentence::new(text));
    }
    sentences
}

fn account(tree: &Tree) -> String {
    let accumulator = match tree.bits {
        Some(bits) => {
            let name = [(8, " (bf16)"), (11, " (f16)"), (24, " (f32)"), (53, " (f64)")];
            let name = name.iter().find(|it| it.0 == bits).map_or("", |it| it.1);
            format!("an accumulator of {bits} bits{name}")
        }
        None => "an accumulator of unknown precision".to_owned(),
    };
    let replay = match tree.confirmed {
        true => "Adding random terms in this way gives the same bits.",
        false => {
            "Adding random terms in this way does not give the same bits, so its precision or rounding differs somewhere."
        }
    };
    format!(
        "the order of a sum of {}, with {accumulator}. {replay}",
        counted(tree.terms as u64, "term")
    )
}

/// The terms and then the additions; `None` if a damaged file holds something that is no tree.
fn nodes(tree: &Tree, patterns: &mut Patterns) -> Option<Vec<Node>> {
    let parts: usize = tree.additions.iter().map(Vec::len).sum();
    if tree.additions.is_empty() || parts + 1 != tree.terms.checked_add(tree.additions.len())? {
        return None;
    }
    let term = |start| Node { start, size: 1, pattern: 0, parts: Vec::new() };
    let mut nodes: Vec<_> = (0..tree.terms).map(term).collect();
    for addition in &tree.additions {
        let place = |&part: &usize| Some((nodes.get(part)?.start, part));
        let mut parts = addition.iter().map(place).collect::<Option<Vec<_>>>()?;
        parts.sort_unstable();
        let start = parts.get(1).and(parts.first())?.0;
        let size = parts.iter().map(|&(_, part)| nodes[part].size).sum::<usize>();
        let (key, next) =
            (parts.iter().map(|&(at, part)| (nodes[part].pattern, at - start)), patterns.len() + 1);
        let pattern = *patterns.entry(key.collect()).or_insert(next);
        let parts = parts.into_iter().map(|(_, part)| part).collect();
        nodes.push((size <= tree.terms).then_some(Node { start, size, pattern, parts })?);
    }
    Some(nodes)
}

impl Drawing {
    fn of(nodes: &[Node]) -> String {
        let mut drawing = Drawing { nodes: nodes.to_vec(), lines: Vec::new() };
        drawing.draw(nodes.len() - 1, "", "");
        if drawing.lines.len() > MOST_LINES {
            drawing.lines.truncate(MOST_LINES);
            drawing.lines.push("(the JSON holds the whole tree)".to_owned());
        }
        drawing.lines.join("\n")
    }

    /// What a running total takes in, in turn, on its way to `node`.
    fn turns(&self, mut node: usize) -> Vec<usize> {
        let mut turns: Vec<usize> = Vec::new();
        while let [left, right] = self.nodes[node].parts[..] {
            let [(_, added), (_, total)] = match [left, right].map(|it| (self.nodes[it].size, it)) {
                [left, right] if left.0 < right.0 => [left, right],
                [left, right] => [right, left],
            };
            // The first of several equal turns is not opened.
            if turns
                .last()
                .is_some_and(|&next| self.nodes[next].pattern == self.nodes[node].pattern)
            {
                break;
            }
            turns.push(added);
            node = total;
        }
        turns.push(node);
        turns.reverse();
        turns
    }

    fn draw(&mut self, node: usize, lead: &str, indent: &str) {
        let Node { start, size, parts, .. } = self.nodes[node].clone();
        if size == 1 || self.lines.len() > MOST_LINES {
            return self.lines.push(format!("{lead}x[{start}]"));
        }
        let turns = if parts.len() > 2 { parts.clone() } else { self.turns(node) };
        let manner = match turns.len() {
            2 => "",
            _ if parts.len() > 2 => ", at once",
            _ => ", in turn",
        };
        self.lines.push(format!("{lead}+ {}{manner}", counted(size as u64, "term")));
        let mut rest = &turns[..];
        while !rest.is_empty() {
            let (period, copies, step) = self.repetition(rest);
            let (drawn, later) = (&rest[..period], &rest[period * (1 + copies)..]);
            let branch = |is_last| {
                if is_last && later.is_empty() { ["└─ ", "   "] } else { ["├─ ", "│  "] }
            };
            if drawn.iter().all(|&turn| self.nodes[turn].size == 1) {
                let terms: Vec<_> = drawn.iter().map(|turn| format!("x[{turn}]")).collect();
                self.lines.push(format!("{indent}{}{}", branch(copies == 0)[0], terms.join(", ")));
            } else {
                let [lead, below] = branch(copies == 0).map(|it| format!("{indent}{it}"));
                self.draw(drawn[0], &lead, &below);
            }
            if copies > 0 {
                let times =
                    if copies > 1 { format!(" {copies} more times, each") } else { ",".into() };
                let (branch, way) = (branch(true)[0], if step > 0 { "on" } else { "back" });
                self.lines
                    .push(format!("{indent}{branch}the same{times} {} further {way}", step.abs()));
            }
            rest = later;
        }
    }

    /// How many turns at the start repeat as a group, how many copies of the group follow, and
    /// their spacing. Only single terms form groups of several.
    fn repetition(&self, turns: &[usize]) -> (usize, usize, isize) {
        let with_period = |period: usize| {
            let step = |(&from, &to): (&usize, &usize)| {
                let [from, to] = [&self.nodes[from], &self.nodes[to]];
                (from.pattern == to.pattern).then_some(to.start as isize - from.start as isize)
            };
            let steps = turns.iter().zip(&turns[period..]).map(step);
            let first = steps.clone().next().flatten();
            let run = steps.take_while(|step| step.is_some() && *step == first).count();
            (period, run / period, first.unwrap_or(0))
        };
        let terms = turns.iter().take(LONGEST_GROUP).take_while(|&&it| self.nodes[it].size == 1);
        let options = (1..=terms.count().max(1)).rev().map(with_period);
        let covered = |&(period, copies, _): &(usize, usize, isize)| period * (1 + copies);
        options.max_by_key(covered).unwrap_or((1, 0, 0))
    }
}
