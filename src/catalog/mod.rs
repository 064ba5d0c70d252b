//! One entry for each function or array operation: its truth, hard regions, variants and
//! documented bounds.

pub mod array;
mod bounds;
mod elementwise;
mod entry;
mod function;

pub use entry::{Meaning, Place, Regions, Variant};
pub use function::Function;

use std::sync::LazyLock;

use crate::format::Format;
use crate::truth::{self, Expr, Vocabulary};
use entry::{Definition, Entry};

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(elementwise::entries);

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
    ENTRIES.iter().find(|entry| entry.name == name || entry.aliases.contains(&name))
}

/// The catalog as the words of a formula.
pub struct Names;

impl Vocabulary for Names {
    fn definition(&self, name: &str) -> Option<Expr> {
        entry_named(name).filter(|entry| entry.is_real_valued()).map(Entry::expr)
    }

    fn suggestion(&self, name: &str) -> Option<&'static str> {
        let known = ENTRIES
            .iter()
            .map(|entry| entry.name)
            .chain(array::listings(Format::F32).into_iter().map(|listing| listing.name));
        let distance = |known: &str| strsim::damerau_levenshtein(name, known);
        let nearest =
            known.min_by_key(|known| (distance(known), known.len().abs_diff(name.len())))?;
        (distance(nearest) <= name.len().div_ceil(4)).then_some(nearest)
    }
}

impl Entry {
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
