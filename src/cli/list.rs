//! `mathcheck list`.

use super::output::{Layout, print};
use crate::error::Result;
use crate::format::Format;
use crate::report::{Sheet, Table};
use crate::{array, catalog};

#[derive(Debug, clap::Args)]
pub struct List {
    /// The floating-point format
    #[arg(long, value_enum, default_value_t)]
    dtype: Format,

    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: Layout,
}

impl List {
    pub fn run(&self) -> Result<u8> {
        let mut listings = catalog::elementwise(self.dtype);
        listings.extend(array::catalog::listings(self.dtype));
        let mut table = Table::new(&["<name", "<family", "<computes", "<variants"]);
        let mut sheet = Sheet::default();
        for entry in &listings {
            let cells = [entry.name, entry.family, &entry.about, &entry.variants.join(" ")];
            table.push(cells.map(str::to_owned));
            let names = ["name", "family", "about", "variants"];
            sheet.rows.push(names.into_iter().zip(cells.map(Into::into)).collect());
        }
        print(&match self.format {
            Layout::Table => table.text(),
            Layout::Csv => sheet.csv(),
            Layout::Json => serde_json::json!(listings).to_string() + "\n",
        })?;
        Ok(0)
    }
}
