//! Tables of counts that are mostly zero.

use std::ops::Range;

use crate::ensure;
use crate::error::Result;

/// Row `r` holds `values[span(r)]` in `columns[span(r)]`, by rising column.
#[derive(Debug, PartialEq)]
pub struct Counts {
    pub offsets: Vec<u64>,
    pub columns: Vec<u32>,
    pub values: Vec<u32>,
}

impl Counts {
    /// Checks a table that comes from outside.
    pub fn checked(self, n_columns: usize) -> Result<Self> {
        ensure!(
            self.offsets.first() == Some(&0)
                && self.offsets.last() == Some(&(self.columns.len() as u64))
                && self.offsets.is_sorted()
                && self.values.len() == self.columns.len()
                && self.columns.iter().all(|&c| (c as usize) < n_columns),
            "the counts do not form a table of {n_columns} columns"
        );
        Ok(self)
    }

    /// How often each pair `(rows[i], columns[i])` occurs.
    pub fn of_pairs(rows: &[u32], columns: &[u32], shape: (usize, usize)) -> Result<Self> {
        ensure!(
            rows.len() == columns.len()
                && rows.iter().all(|&row| (row as usize) < shape.0)
                && columns.iter().all(|&column| (column as usize) < shape.1),
            "the pairs to count do not fit a table of {shape:?}"
        );
        let starts = starts_of(rows, shape.0);
        let mut next = starts.clone();
        let mut by_row = vec![0; rows.len()];
        for (&row, &column) in rows.iter().zip(columns) {
            by_row[next[row as usize] as usize] = column;
            next[row as usize] += 1;
        }
        let (mut offsets, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        let mut tally = vec![0; shape.1];
        for bounds in starts.windows(2) {
            let first = columns.len();
            for &column in &by_row[bounds[0] as usize..bounds[1] as usize] {
                if tally[column as usize] == 0 {
                    columns.push(column);
                }
                tally[column as usize] += 1;
            }
            columns[first..].sort_unstable();
            let found = columns[first..].iter();
            values.extend(found.map(|&column| std::mem::take(&mut tally[column as usize])));
            offsets.push(columns.len() as u64);
        }
        Ok(Self {
            offsets,
            columns,
            values,
        })
    }

    pub fn transposed(&self, n_columns: usize) -> Self {
        let offsets = starts_of(&self.columns, n_columns);
        let mut next = offsets.clone();
        let (mut columns, mut values) = (vec![0; self.values.len()], vec![0; self.values.len()]);
        for row in 0..self.n_rows() {
            for (column, value) in self.row(row) {
                let place = next[column] as usize;
                (columns[place], values[place]) = (row as u32, value);
                next[column] += 1;
            }
        }
        Self {
            offsets,
            columns,
            values,
        }
    }

    pub fn n_rows(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn span(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// The row's `(column, value)` pairs.
    #[inline]
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, u32)> + use<'_> {
        let span = self.span(row);
        let columns = self.columns[span.clone()].iter().map(|&c| c as usize);
        columns.zip(self.values[span].iter().copied())
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> u32 {
        let span = self.span(row);
        let found = self.columns[span.clone()].binary_search(&(column as u32));
        found.map_or(0, |place| self.values[span.start + place])
    }
}

/// Where each key's items would start if they were sorted by key, and where the last would end.
fn starts_of(keys: &[u32], n_keys: usize) -> Vec<u64> {
    let mut starts = vec![0; n_keys + 1];
    for &key in keys {
        starts[key as usize + 1] += 1;
    }
    for key in 0..n_keys {
        starts[key + 1] += starts[key];
    }
    starts
}
