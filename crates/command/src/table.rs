//! Text in aligned columns.

use std::fmt;

use crate::console::one_line;

/// Rows of cells. The first `text_columns` columns are aligned left, and the others right.
pub struct Table {
    text_columns: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(text_columns: usize) -> Self {
        Self { text_columns, rows: Vec::new() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl fmt::Display>) {
        self.rows.push(cells.into_iter().map(one_line).collect());
    }

    fn width(&self, column: usize) -> usize {
        let cells = self.rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let widths: Vec<usize> = (0..columns).map(|column| self.width(column)).collect();
        for row in &self.rows {
            let mut line = String::new();
            for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
                let gap = " ".repeat(width - cell.chars().count());
                line.extend(match column < self.text_columns {
                    true => [cell, &gap, "  "],
                    false => [&gap, cell, "  "],
                });
            }
            writeln!(formatter, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

#[test]
fn text_goes_left_and_numbers_right() {
    let mut table = Table::new(1);
    table.row(["name", "ms"]);
    table.row(["a\n", "1403"]);
    assert_eq!(table.to_string(), "name    ms\na\\n   1403\n");
}
