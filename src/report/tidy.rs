//! CSV with one observation a row, in seconds and plain shares.

use super::Table;
use crate::lab::Estimate;
use std::fmt::Write;

/// A field that stays text in a spreadsheet, which would run one that starts like a formula.
pub(super) fn text(field: &str) -> String {
    let formula = field.trim_start().starts_with(['=', '+', '-', '@']) && field.parse::<f64>().is_err();
    let field = if formula { format!("'{field}") } else { field.into() };
    // Semicolons and tabs separate fields in some spreadsheets, whatever the file's name.
    if field.contains([',', '"', '\n', '\r', ';', '\t']) {
        format!("\"{}\"", field.replace('"', "\"\""))
    } else {
        field
    }
}

/// The names of the columns that say what is estimated, and then those of an estimate.
pub(super) fn header<'a>(keys: impl IntoIterator<Item = &'a str>) -> String {
    keys.into_iter().map(|key| text(key) + ",").collect::<String>() + "mean,ci95_low,ci95_high,n\n"
}

/// Fields that are ready to write, and then an estimate. What has no value is left empty.
pub(super) fn row(keys: impl IntoIterator<Item = impl AsRef<str>>, estimate: Estimate) -> String {
    let mut line = String::with_capacity(160);
    keys.into_iter().for_each(|key| line.extend([key.as_ref(), ","]));
    let [low, high] = [0, 1].map(|side| estimate.ci95.map(|interval| interval[side]));
    for value in [estimate.mean, low, high] {
        let _ = value.map(|value| write!(line, "{value}"));
        line.push(',');
    }
    let _ = writeln!(line, "{}", estimate.n);
    line
}

impl Table {
    /// The table as CSV, with each entry as it is shown.
    pub fn csv(&self) -> String {
        let line = |fields: Vec<String>| fields.join(",") + "\n";
        let rows = self.rows.iter().map(|row| line(row.iter().map(|entry| text(&entry.text)).collect()));
        line(self.columns.iter().map(|name| text(name)).collect()) + &rows.collect::<String>()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_disarmed_and_negative_numbers_are_not() {
        assert_eq!(text("=SUM(A1,A2)"), "\"'=SUM(A1,A2)\"");
        assert_eq!(text("@name"), "'@name");
        assert_eq!(text("-1.5"), "-1.5");
    }
}
