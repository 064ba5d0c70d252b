//! One entry for each function or array operation: its truth, hard regions, variants and
//! documented bounds.

mod bounds;
mod elementwise;
mod entry;
mod function;
mod whole;

pub use entry::{Meaning, Place, Regions, Variant};
pub use function::Function;
pub use whole::Whole;

use std::sync::LazyLock;

use crate::format::Format;
use crate::truth::{self, Expr, Vocabulary};
use entry::{Definition, Entry};

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(elementwise::entries);
static PARTS: LazyLock<Vec<Entry>> = LazyLock::new(elementwise::parts);

/// What `mathcheck list` shows of an entry.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct Listing {
    pub name: &'static str,
    pub family: &'static str,
    /// What it computes, such as `x^y`.
    pub about: String,
    /// Its built-in variants in the format asked for.
    pub variants: Vec<String>,
}

/// The elementwise functions that exist in `format`. `mathcheck all` runs each of them.
pub fn elementwise(format: Format) -> Vec<Listing> {
    let listing = |entry: &'static Entry| {
        let mut variants: Vec<_> =
            entry.variants_in(format).map(|variant| variant.name.clone()).collect();
        variants.dedup();
        let Entry { name, family, about, .. } = entry;
        (!variants.is_empty()).then(|| Listing { name, family, about: about.clone(), variants })
    };
    ENTRIES.iter().filter_map(listing).collect()
}

/// The functions that `name` stands for, if it is `all` or a family's name and no function's.
pub fn group(name: &str, format: Format) -> Option<Vec<String>> {
    let in_group = |listing: &Listing| name == "all" || name == listing.family;
    let members: Vec<_> = elementwise(format)
        .into_iter()
        .filter(in_group)
        .map(|listing| listing.name.to_owned())
        .collect();
    (!members.is_empty() && entry_named(name).is_none()).then_some(members)
}

fn entry_named(name: &str) -> Option<&'static Entry> {
    ENTRIES.iter().find(|entry| entry.is_called(name))
}

/// The entry that `name` means within a formula.
fn word_named(name: &str) -> Option<&'static Entry> {
    PARTS.iter().find(|part| part.is_called(name)).or_else(|| entry_named(name))
}

fn nearest(name: &str, known: impl Iterator<Item = &'static str>) -> Option<&'static str> {
    let distance = |known: &str| strsim::damerau_levenshtein(name, known);
    let nearest = known.min_by_key(|known| (distance(known), known.len().abs_diff(name.len())))?;
    (distance(nearest) <= name.len().div_ceil(4)).then_some(nearest)
}

/// The catalog as the words of a formula.
pub struct Names;

impl Vocabulary for Names {
    fn definition(&self, name: &str) -> Option<Expr> {
        word_named(name).filter(|entry| entry.is_real_valued()).map(Entry::expr)
    }

    fn objection(&self, name: &str) -> String {
        if entry_named(name).is_some() {
            return format!("{name} rounds its result, and a formula means real numbers");
        }
        let words = ENTRIES.iter().filter(|entry| entry.is_real_valued()).map(|entry| entry.name);
        let hint = nearest(name, words).map(|known| format!("; did you mean {known}?"));
        let known = "x, y, z, pi, e or a function that `mathcheck list` shows";
        format!("{name} is not {known}{}", hint.unwrap_or_default())
    }
}

impl Entry {
    fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.contains(&name)
    }

    fn expr(&'static self) -> Expr {
        match &self.definition {
            Definition::Primitive(primitive) => {
                Expr::Call(primitive, (0..primitive.arity).map(Expr::Argument).collect())
            }
            Definition::Formula(text) => {
                truth::parse(text, &Names).expect("a catalog formula is sound")
            }
        }
    }
}

/// The same words, in a program that also has these array operations.
struct NamesBeside<'a>(&'a [&'static str]);

impl Vocabulary for NamesBeside<'_> {
    fn definition(&self, name: &str) -> Option<Expr> {
        Names.definition(name)
    }

    fn objection(&self, name: &str) -> String {
        match self.0.contains(&name) {
            true => {
                format!("{name} is an array operation, and a formula takes one element at a time")
            }
            false => Names.objection(name),
        }
    }
}
