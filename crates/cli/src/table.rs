//! Tables for people to read.

use std::fmt::{self, Display};

/// Rows of cells under headings. A column of numbers is set to the right, and any other to the left.
pub struct Table {
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A table with these headings.
    pub fn new(headings: impl IntoIterator<Item: Display>) -> Self {
        let mut table = Self { rows: Vec::new() };
        table.row(headings);
        table
    }

    /// Adds a row, with no more cells than there are headings.
    pub fn row(&mut self, cells: impl IntoIterator<Item: Display>) {
        self.rows.push(cells.into_iter().map(printable).collect());
    }

    /// Whether it has only its headings.
    #[cfg(feature = "shaders")]
    pub fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }
}

/// Text from a user's file, without the control characters that would break a line or command a terminal.
pub fn printable(text: impl Display) -> String {
    text.to_string().replace(char::is_control, "\u{fffd}")
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        /// A wider cell pushes its own row out, not every row.
        const MAX_WIDTH: usize = 100;
        let format_of = |column: usize| {
            let cells = self.rows.iter().filter_map(|row| row.get(column));
            let is_numeric = cells.clone().skip(1).all(|cell| cell.is_empty() || cell.parse::<u64>().is_ok());
            (cells.map(|cell| cell.chars().count()).fold(0, usize::max).min(MAX_WIDTH), is_numeric)
        };
        let columns: Vec<_> = (0..self.rows[0].len()).map(format_of).collect();
        for row in &self.rows {
            let padded = row.iter().zip(&columns).map(|(cell, &(width, is_numeric))| {
                if is_numeric { format!("{cell:>width$}") } else { format!("{cell:<width$}") }
            });
            writeln!(f, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}
