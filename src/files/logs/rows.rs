//! Turns a log's bytes into rows in order of time, the earliest at 0.

use super::columns::{Header, Layout};
use super::notation::{self, Notation, ONE};
use super::replay::{Arrival, gather};
use super::{Fault, ROWS_MAX, delimited::Delimited, json::Json, quoted, times::TimeReader};
use crate::kernel::SECOND;
use crate::model::{ArrivalLog, DecimalMark, Labels, Time, Trace};
use rustc_hash::FxHashMap;

/// Each tenant and class gets metrics of its own, so a column of ids must not pass for one.
const LABELS_MAX: usize = 10_000;

/// Gives the text in a column of the current row.
pub type Cells<'a> = dyn Fn(usize) -> &'a str + 'a;

/// Takes a row's line number and its cells.
pub type Visit<'v> = dyn for<'a> FnMut(u64, &Cells<'a>) -> Result<(), Fault> + 'v;

/// A file format.
pub trait Table {
    /// The names of the columns.
    fn names(&self) -> &[String];
    /// Whether the format leaves room for a number such as 1,5.
    fn may_use_decimal_commas(&self) -> bool;
    /// Visits each row. Only the columns in the layout are filled.
    fn walk(&self, layout: &Layout, visit: &mut Visit) -> Result<(), Fault>;
}

/// All the rows of a log.
pub fn read(bytes: &[u8], trace: &Trace) -> Result<ArrivalLog, Fault> {
    let text = encoding_rs::UTF_8.decode(bytes).0;
    if text.bytes().take(1_000).any(|byte| byte == 0) {
        return Err(String::from("this is not text; unpack it, or save it as CSV or JSON Lines in UTF-8").into());
    }
    if trace.unit == Some(Time(0)) {
        return Err(String::from("`unit` must be above 0").into());
    }
    let table: Box<dyn Table> =
        if Json::recognises(&text) { Box::new(Json::open(&text)?) } else { Box::new(Delimited::open(&text, trace)) };
    let layout = Header::new(table.names()).layout(trace)?;
    let decimal = trace.decimal.or((!table.may_use_decimal_commas()).then_some(DecimalMark::Point));
    notation::settle(trace.dates, decimal, |notation| {
        let mut rows = Rows::new(&layout);
        table.walk(&layout, &mut |line, cells| {
            notation.line = line;
            rows.push(cells, notation).map_err(|message| Fault::at(line, message))
        })?;
        Ok(rows.finish()?)
    })
}

/// The rows read so far, in the file's order.
struct Rows<'a> {
    layout: &'a Layout,
    reader: TimeReader,
    /// From the first row, which need not be the earliest.
    offsets: Vec<i64>,
    tokens: Vec<[u32; 2]>,
    labels: [LabelColumn; 2],
}

impl<'a> Rows<'a> {
    fn new(layout: &'a Layout) -> Self {
        let reader = TimeReader::new(layout.unit);
        Self { layout, reader, offsets: Vec::new(), tokens: Vec::new(), labels: Default::default() }
    }

    fn push(&mut self, cells: &Cells, notation: &mut Notation) -> Result<(), String> {
        let time = cells(self.layout.time);
        let is_time_of_day = || time.find(':').is_some_and(|hour_digits| hour_digits <= 2);
        let offset = match self.layout.date.filter(|_| is_time_of_day()) {
            Some(date) => self.reader.read(&format!("{} {time}", cells(date)), notation)?,
            None => self.reader.read(time, notation)?,
        };
        if self.layout.count.is_some_and(|column| is_blank(cells(column))) {
            return Err("the row's count of tasks is missing; fill it in or remove the row".into());
        }
        let mut count = |column: Option<usize>| column.map(|column| whole(cells(column), notation)).transpose();
        let rows = self.offsets.len() + count(self.layout.count)?.unwrap_or(1) as usize;
        if rows > ROWS_MAX {
            return Err(format!("the log has more than the limit of {ROWS_MAX} tasks"));
        }
        self.offsets.resize(rows, offset);
        if self.layout.tokens != [None; 2] {
            let [input, output] = self.layout.tokens;
            self.tokens.resize(rows, [count(input)?.unwrap_or(0), count(output)?.unwrap_or(0)]);
        }
        for ((column, labels), field) in self.layout.labels.iter().zip(&mut self.labels).zip(["tenant", "class"]) {
            if let Some(column) = *column {
                let label = labels.index(cells(column), field)?;
                labels.rows.resize(rows, label);
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<ArrivalLog, String> {
        let earliest = *self.offsets.iter().min().ok_or("the log has no rows")?;
        let half_a_day = 43_200 * SECOND as i64;
        if self.reader.lacks_dates() && self.offsets.windows(2).any(|pair| pair[0] - pair[1] > half_a_day) {
            return Err("the times seem to pass midnight, and have no dates; add a `date` column".into());
        }
        let log = ArrivalLog {
            times: self.offsets.into_iter().map(|offset| offset.abs_diff(earliest)).collect(),
            tokens: self.tokens,
            ..ArrivalLog::default()
        };
        let [tenants, classes] = self.labels.map(LabelColumn::finish);
        let log = ArrivalLog { tenants, classes, ..log };
        if log.times.is_sorted() {
            return Ok(log);
        }
        let mut arrivals: Vec<Arrival> = log.times.iter().copied().zip(0..).collect();
        arrivals.sort_unstable();
        Ok(gather(&log, &arrivals))
    }
}

/// Gateways leave the count blank for a request that failed.
fn is_blank(text: &str) -> bool {
    ["", "-", "null", "none", "nan", "na", "n/a", "#n/a", "\\n"].iter().any(|blank| text.eq_ignore_ascii_case(blank))
}

fn whole(text: &str, notation: &mut Notation) -> Result<u32, String> {
    if let Ok(count) = text.parse() {
        return Ok(count);
    }
    let count = if is_blank(text) { Some(0) } else { notation.number(text).filter(|number| number % ONE == 0) };
    let count = count.and_then(|count| u32::try_from(count / ONE).ok());
    count.ok_or_else(|| format!("{} is not a count; write a whole number from 0 up, or leave it empty", quoted(text)))
}

#[derive(Default)]
struct LabelColumn {
    indices: FxHashMap<String, u32>,
    rows: Vec<u32>,
}

impl LabelColumn {
    fn index(&mut self, name: &str, field: &str) -> Result<u32, String> {
        let name = if name.is_empty() { "unknown" } else { name };
        if let Some(&index) = self.indices.get(name) {
            return Ok(index);
        }
        if name.contains(char::REPLACEMENT_CHARACTER) {
            return Err(format!("the {field} {} is not in UTF-8; save the file as UTF-8", quoted(name)));
        }
        if self.indices.len() == LABELS_MAX {
            return Err(format!(
                "{} is {field} number {LABELS_MAX}, the limit; name another column, or none with `columns: ({field}: \"\")`",
                quoted(name)
            ));
        }
        let index = self.indices.len() as u32;
        self.indices.insert(name.into(), index);
        Ok(index)
    }

    /// Names that differ only in case are one, in its commonest spelling. They go in alphabetical order, so that the
    /// order of the rows changes nothing.
    fn finish(self) -> Labels {
        let mut uses = vec![0; self.indices.len()];
        self.rows.iter().for_each(|&index| uses[index as usize] += 1);
        let mut spellings: Vec<_> = self.indices.into_iter().map(|(name, index)| (name, index as usize)).collect();
        spellings.sort_by_cached_key(|(name, index)| (name.to_lowercase(), uses[*index], name.clone()));
        let (mut names, mut places) = (Vec::new(), vec![0; uses.len()]);
        for (place, alike) in (0..).zip(spellings.chunk_by(|one, other| one.0.to_lowercase() == other.0.to_lowercase()))
        {
            names.extend(alike.last().map(|(name, _)| name.replace(char::is_control, " ")));
            alike.iter().for_each(|&(_, index)| places[index] = place);
        }
        Labels { names, rows: self.rows.into_iter().map(|index| places[index as usize]).collect() }
    }
}
