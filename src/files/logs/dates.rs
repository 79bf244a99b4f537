//! Dates and times of day, as programs and spreadsheets spell them.

use super::notation::Notation;
use crate::model::DateOrder;
use jiff::civil::{Date, Time};
use jiff::fmt::{strtime::BrokenDownTime, temporal::Pieces};
use jiff::tz::Offset;

/// Each spelling of a date, and the order of day and month where the spelling does not settle it.
const SPELLINGS: &[(&str, Option<DateOrder>)] = &[
    ("%Y-%m-%d", None),
    ("%Y/%m/%d", None),
    ("%Y.%m.%d", None),
    ("%d.%m.%Y", None),
    ("%d.%m.%y", None),
    ("%d/%m/%Y", Some(DateOrder::DayFirst)),
    ("%d/%m/%y", Some(DateOrder::DayFirst)),
    ("%d-%m-%Y", Some(DateOrder::DayFirst)),
    ("%m/%d/%Y", Some(DateOrder::MonthFirst)),
    ("%m/%d/%y", Some(DateOrder::MonthFirst)),
    ("%m-%d-%Y", Some(DateOrder::MonthFirst)),
    ("%d/%b/%Y", None),
    ("%d-%b-%Y", None),
    ("%d-%b-%y", None),
    ("%d %b %Y", None),
    ("%d %B %Y", None),
    ("%b %d, %Y", None),
    ("%B %d, %Y", None),
    ("%b %d %Y", None),
    ("%B %d %Y", None),
    ("%a, %d %b %Y", None),
    ("%a %b %d %Y", None),
    ("%A, %B %d, %Y", None),
    ("%A, %d %B %Y", None),
];

/// What a time is counted from. Times of different kinds cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// A date with a zone, or a number since 1970.
    Universal,
    /// A date with no zone.
    Local,
    /// A time of day with no date.
    Midnight,
}

/// Reads dates, trying first the spelling that worked last.
#[derive(Debug, Default)]
pub struct Calendar {
    spelling: usize,
}

impl Calendar {
    /// The nanoseconds since the text's origin.
    pub fn read(&mut self, text: &str, notation: &mut Notation) -> Option<(i128, Origin)> {
        let text = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
        let (date, time, offset) = match Pieces::parse(text) {
            Ok(iso) => (Some(iso.date()), iso.time().unwrap_or_default(), iso.to_numeric_offset()),
            Err(_) => match self.date(text, notation) {
                Some((date, "")) => (Some(date), Time::default(), None),
                Some((date, rest)) => time_of_day(rest).map(|(time, offset)| (Some(date), time, offset))?,
                None => time_of_day(text).map(|(time, offset)| (None, time, offset))?,
            },
        };
        let moment = date.unwrap_or(Date::constant(1970, 1, 1)).to_datetime(time);
        let origin = match (date, offset) {
            (None, _) => Origin::Midnight,
            (_, None) => Origin::Local,
            _ => Origin::Universal,
        };
        Some((offset.unwrap_or(Offset::UTC).to_timestamp(moment).ok()?.as_nanosecond(), origin))
    }

    /// The date that starts the text, and what follows it.
    fn date<'a>(&mut self, text: &'a str, notation: &mut Notation) -> Option<(Date, &'a str)> {
        std::iter::once(self.spelling).chain(0..SPELLINGS.len()).find_map(|index| {
            let (spelling, order) = SPELLINGS[index];
            let (fields, length) = BrokenDownTime::parse_prefix(spelling, text).ok()?;
            let rest = text.get(length..).filter(|rest| !rest.starts_with(|letter: char| letter.is_ascii_digit()))?;
            // `%Y` also takes two digits, which belong to another spelling.
            let date = fields.to_date().ok().filter(|date| date.year() >= 1000)?;
            if order.is_some_and(|order| order != notation.order_for(text)) {
                return None;
            }
            self.spelling = index;
            Some((date, rest.trim_start_matches([' ', ',', 'T', 't', ':', '@', '_']).trim_start_matches("at ")))
        })
    }
}

fn time_of_day(text: &str) -> Option<(Time, Option<Offset>)> {
    let is_digits = |letter: char| letter.is_ascii_digit() || matches!(letter, ':' | '.' | ',');
    let (digits, rest) = text.split_at(text.find(|letter| !is_digits(letter)).unwrap_or(text.len()));
    let time: Time = match digits.find(':')? {
        1 => format!("0{digits}").parse().ok()?,
        _ => digits.parse().ok()?,
    };
    let rest = rest.trim_start().to_ascii_uppercase();
    let (hour, zone) = match rest.split_at_checked(2) {
        Some(("AM", zone)) if time.hour() <= 12 => (time.hour() % 12, zone.trim_start()),
        Some(("PM", zone)) => (time.hour() % 12 + 12, zone.trim_start()),
        _ => (time.hour(), rest.as_str()),
    };
    let time = Time::new(hour, time.minute(), time.second(), time.subsec_nanosecond()).ok()?;
    let offset = match zone {
        "" => None,
        "Z" | "UTC" | "GMT" => Some(Offset::UTC),
        _ => {
            // Go and JavaScript write the zone's name after its offset.
            let offset = zone.trim_start_matches("UTC").trim_start_matches("GMT").split(' ').next()?;
            ["%z", "%:::z"].iter().find_map(|spelling| BrokenDownTime::parse(spelling, offset).ok())?.offset()
        }
    };
    Some((time, offset))
}
