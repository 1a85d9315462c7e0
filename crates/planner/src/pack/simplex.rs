//! The cheapest mix of columns that covers a demand in every row, by the revised simplex method.
//!
//! Columns can be added between solves. Nothing trusts the result: it only suggests what to try and what to prove.

use super::Steps;

const TOLERANCE: f64 = 1e-9;

pub struct Column {
    pub cost: f64,
    /// A row, and how much of it this covers.
    pub entries: Vec<(usize, f64)>,
}

pub struct Simplex {
    /// For each row its first column, then for each row a surplus column, then those that were added.
    columns: Vec<Column>,
    basis: Vec<usize>,
    /// How much of each column of the basis is used.
    levels: Vec<f64>,
    /// The inverse of the basis, row after row.
    inverse: Vec<f64>,
    prices: Vec<f64>,
}

/// A row, with a column that covers `amount` of it alone for `cost`.
pub struct Row {
    pub demand: f64,
    pub amount: f64,
    pub cost: f64,
}

impl Simplex {
    pub fn new(rows: &[Row]) -> Self {
        let size = rows.len();
        let own = rows.iter().enumerate().map(|(at, row)| Column { cost: row.cost, entries: vec![(at, row.amount)] });
        let surplus = (0..size).map(|at| Column { cost: 0.0, entries: vec![(at, -1.0)] });
        let mut inverse = vec![0.0; size * size];
        rows.iter().enumerate().for_each(|(at, row)| inverse[at * size + at] = 1.0 / row.amount);
        // Demands that differ by a hair keep pivots from going round in circles.
        let level = |(at, row): (usize, &Row)| (row.demand + TOLERANCE * (at + 1) as f64) / row.amount;
        Self {
            columns: own.chain(surplus).collect(),
            basis: (0..size).collect(),
            levels: rows.iter().enumerate().map(level).collect(),
            inverse,
            prices: rows.iter().map(|row| row.cost / row.amount).collect(),
        }
    }

    /// Returns the column's index.
    pub fn add(&mut self, column: Column) -> usize {
        self.columns.push(column);
        self.columns.len() - 1
    }

    /// How much of a column is used.
    pub fn level(&self, column: usize) -> f64 {
        self.basis.iter().position(|&other| other == column).map_or(0.0, |at| self.levels[at])
    }

    /// What one more unit of each row would cost.
    pub fn prices(&self) -> &[f64] {
        &self.prices
    }

    /// How much more than its cost a column is worth at those prices.
    pub fn gain(&self, column: &Column) -> f64 {
        column.entries.iter().map(|&(row, amount)| self.prices[row] * amount).sum::<f64>() - column.cost
    }

    pub fn cost(&self) -> f64 {
        self.basis.iter().zip(&self.levels).map(|(&column, level)| self.columns[column].cost * level).sum()
    }

    /// The columns in use, and how much of each.
    pub fn mix(&self) -> impl Iterator<Item = (&Column, f64)> {
        let used = self.basis.iter().zip(&self.levels).map(|(&column, &level)| (&self.columns[column], level));
        used.filter(|(column, _)| column.entries.iter().all(|&(_, amount)| amount >= 0.0))
    }

    pub fn solve(&mut self, steps: &mut Steps) {
        let entries: usize = self.columns.iter().map(|column| column.entries.len() + 2).sum();
        while !steps.are_spent() {
            steps.spend(self.inverse.len() / 2 + 2 * entries);
            let Some((column, gain)) = self.best_bargain() else { return };
            if self.pivot(column, gain).is_none() {
                return;
            }
        }
    }

    /// The column that is worth most above its cost, for its cost, and by how much.
    fn best_bargain(&self) -> Option<(usize, f64)> {
        let mut best = (None, TOLERANCE);
        for (index, column) in self.columns.iter().enumerate() {
            let (gain, scale) = (self.gain(column), if column.cost > 0.0 { column.cost } else { 1.0 });
            if gain > best.1 * scale {
                best = (Some((index, gain)), gain / scale);
            }
        }
        best.0
    }

    fn pivot(&mut self, entering: usize, gain: f64) -> Option<()> {
        let size = self.basis.len();
        let entries = &self.columns[entering].entries;
        let along = |row: &[f64]| entries.iter().map(|&(at, amount)| row[at] * amount).sum();
        let direction: Vec<f64> = self.inverse.chunks_exact(size).map(along).collect();
        let reach = |at: usize| self.levels[at] / direction[at];
        let blocking = (0..size).filter(|&at| direction[at] > 100.0 * TOLERANCE);
        let leaving = blocking.min_by(|&a, &b| reach(a).total_cmp(&reach(b)))?;
        let level = reach(leaving);

        let pivot: Vec<f64> = self.inverse[leaving * size..][..size].iter().map(|x| x / direction[leaving]).collect();
        for (at, row) in self.inverse.chunks_exact_mut(size).enumerate().filter(|&(at, _)| direction[at] != 0.0) {
            let factor = direction[at];
            row.iter_mut().zip(&pivot).for_each(|(cell, by)| *cell -= factor * by);
            self.levels[at] = (self.levels[at] - factor * level).max(0.0);
        }
        self.inverse[leaving * size..][..size].copy_from_slice(&pivot);
        self.prices.iter_mut().zip(&pivot).for_each(|(price, by)| *price -= gain * by);
        (self.basis[leaving], self.levels[leaving]) = (entering, level);
        Some(())
    }
}
