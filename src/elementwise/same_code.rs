//! Rows with the same code and the same bound, which are run and judged only once.

use crate::findings::Bound;

/// A listing, and the user's flags: those for ptxas change the machine code and not the PTX.
type Code<'a> = (&'a str, &'a [String]);

/// For each row, the place among the distinct rows of the one that stands for it.
pub struct SameCode(Vec<usize>);

impl SameCode {
    /// Takes each row's code, if mathcheck built all of it, and its bound.
    pub fn among<'a>(
        rows: impl Iterator<Item = (Option<Code<'a>>, Option<&'a Bound>)>,
    ) -> SameCode {
        let mut distinct = Vec::new();
        let place = |(code, bound): (Option<Code<'a>>, Option<&'a Bound>)| {
            let key = code.map(|code| (code, bound.map(|bound| &bound.pieces)));
            distinct.iter().position(|seen| key.is_some() && *seen == key).unwrap_or_else(|| {
                distinct.push(key);
                distinct.len() - 1
            })
        };
        SameCode(rows.map(place).collect())
    }

    /// From one item for each row, those of the distinct rows.
    pub fn distinct<T: Clone>(&self, all: &[T]) -> Vec<T> {
        let mut kept = Vec::new();
        for (item, &place) in all.iter().zip(&self.0) {
            if place == kept.len() {
                kept.push(item.clone());
            }
        }
        kept
    }

    /// From one item for each distinct row, one for each row.
    pub fn spread<'a, T>(&'a self, distinct: &'a [T]) -> impl Iterator<Item = &'a T> {
        self.0.iter().map(|&place| &distinct[place])
    }
}

#[cfg(test)]
mod tests {
    use super::SameCode;
    use crate::catalog::Function;
    use crate::device::Mode;
    use crate::format::Format;
    use crate::request::Vendor;

    #[test]
    fn rows_with_the_same_code_share_their_listing_flags_and_bound() {
        let exp = Function::resolve("exp", Format::F32).unwrap();
        let bound = exp.bound(Vendor::Cuda, None, Mode::Default);
        let (plain, unfused) = (Some(("a", &[][..])), ["-Xptxas=--fmad=false".to_owned()]);
        let rows = [
            (plain, None),
            (Some(("b", &[][..])), None),
            (Some(("a", &unfused[..])), None),
            (plain, bound.as_ref()),
            (None, None),
            (None, None),
            (plain, None),
        ];
        let same_code = SameCode::among(rows.into_iter());
        let judged = same_code.distinct(&[0, 1, 2, 3, 4, 5, 6]);
        assert_eq!(Vec::from_iter(same_code.spread(&judged).copied()), [0, 1, 2, 3, 4, 5, 0]);
    }
}
