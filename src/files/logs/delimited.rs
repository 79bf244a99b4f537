//! Logs with separators: finds the header and the separator, and walks the rows.

use super::columns::{Header, Layout};
use super::rows::{Table, Visit};
use super::{Fault, quoted};
use crate::model::Trace;
use std::cmp::Reverse;

/// How far down the header may be.
const PREAMBLE_LINES_MAX: usize = 50;

/// A table of separated values.
pub struct Delimited<'a> {
    text: &'a str,
    /// Where the first row starts.
    start: usize,
    separator: u8,
    names: Vec<String>,
}

impl<'a> Delimited<'a> {
    /// The header is the widest of the first lines that names a time column, since a title above it may name one too.
    pub fn open(text: &'a str, trace: &Trace) -> Self {
        let mut candidates = Vec::new();
        let mut start = 0;
        let lines = text.split_inclusive(['\n', '\r']).map(|line| {
            start += line.len();
            (line, start)
        });
        for (line, start) in lines.filter(|(line, _)| !line.trim().is_empty()).take(PREAMBLE_LINES_MAX) {
            for separator in *b",;\t|" {
                let record = reader(line.trim_start_matches('#'), separator).into_records().next();
                let names =
                    record.iter().flatten().flatten().map(|name| name.trim().trim_matches('"').into()).collect();
                candidates.push(Self { text, start, separator, names });
            }
        }
        let width = |table: &Self| table.names.iter().filter(|name| !name.is_empty()).count();
        let best = candidates
            .into_iter()
            .min_by_key(|table| Reverse((Header::new(&table.names).has_time(trace), width(table))));
        match best {
            // A bare list of times has no header.
            Some(table) if width(&table) > 1 || !table.names.concat().starts_with(char::is_numeric) => table,
            _ => Self { text, start: 0, separator: b'\t', names: vec!["time".into()] },
        }
    }

    fn line_at(&self, offset: usize) -> u64 {
        let before = &self.text.as_bytes()[..offset];
        let count = |ending: u8| before.iter().filter(|&&byte| byte == ending).count() as u64;
        1 + count(b'\n').max(count(b'\r'))
    }

    /// Empty rows, comments, a row of units, the header again where files were joined, and a spreadsheet's total.
    fn is_filler(&self, record: &csv::StringRecord, time: usize) -> bool {
        let cell = record.get(time).unwrap_or("").trim();
        let Some(first) = record.iter().map(str::trim).find(|cell| !cell.is_empty()) else { return true };
        let is_among = |text: &str, words: &[&str]| {
            words.contains(&text.trim_matches(['(', ')', '[', ']', ':']).to_lowercase().as_str())
        };
        // `#DIV/0!` in a whole row is a cell that went wrong, and no comment.
        let is_comment = first.starts_with('#') && (first.contains(' ') || record.len() != self.names.len());
        let is_remark =
            is_comment || first.starts_with("```") || is_among(first, &["total", "totals", "grand total", "sum"]);
        is_remark && (is_comment || cell.is_empty() || cell == first)
            || cell.trim_start_matches('\u{feff}') == self.names[time]
            || is_among(cell, &["s", "sec", "seconds", "ms", "milliseconds", "us", "µs", "ns", "utc"])
            || record.iter().all(|cell| cell.trim_matches(['-', '=', '+', ':', ' ']).is_empty())
    }
}

impl Table for Delimited<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn may_use_decimal_commas(&self) -> bool {
        self.separator != b',' || self.text.contains('"')
    }

    fn walk(&self, layout: &Layout, visit: &mut Visit) -> Result<(), Fault> {
        let rows = self.text[self.start..].trim_start_matches(['\r', '\n']);
        let mut counted = self.text.len() - rows.len();
        let mut line = self.line_at(counted);
        let ending = if rows.contains('\n') { b'\n' } else { b'\r' };
        let needed = layout.columns().max().unwrap_or(0);
        let mut reader = reader(rows, self.separator);
        let mut record = csv::StringRecord::new();
        while reader.read_record(&mut record).map_err(|error| Fault::at(line, error.to_string()))? {
            // The reader's own line numbers are those of any empty lines before a record.
            let rest = &rows.as_bytes()[record.position().map_or(0, |position| position.byte() as usize)..];
            let start = self.text.len() - rest.trim_ascii_start().len();
            line += self.text.as_bytes()[counted..start].iter().filter(|&&byte| byte == ending).count() as u64;
            counted = start;

            let is_plain =
                record.get(layout.time).is_some_and(|time| time.starts_with(|first: char| first.is_ascii_digit()));
            if !is_plain && self.is_filler(&record, layout.time) {
                continue;
            }
            if record.len() <= needed || record.iter().skip(self.names.len()).any(|cell| !cell.trim().is_empty()) {
                let row = quoted(self.text[start..].lines().next().unwrap_or(""));
                let (cells, columns) = (record.len(), self.names.len());
                let fix = "complete the row, and quote any value that holds the separator";
                return Err(Fault::at(line, format!("{row} has {cells} values for {columns} columns; {fix}")));
            }
            if record.as_slice().contains('\n') && rows.as_bytes()[reader.position().byte() as usize..].is_empty() {
                let quotes = self.text[start..].matches('"').count();
                if quotes % 2 == 1 {
                    return Err(Fault::at(line, "a quote opens here and never closes; close it"));
                }
            }
            visit(line, &|column| record[column].trim().trim_matches('"'))?;
        }
        Ok(())
    }
}

fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}
