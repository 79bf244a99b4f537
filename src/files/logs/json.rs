//! Logs of JSON objects, one after another or in an array. A nested field is a column named by its path.

use super::Fault;
use super::columns::Layout;
use super::rows::{Table, Visit};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::borrow::Cow;

/// How many rows are searched for the names of columns.
const SAMPLE_ROWS: usize = 1_000;
const NESTING_MAX: usize = 8;

/// A table of JSON objects.
pub struct Json<'a> {
    text: &'a str,
    names: Vec<String>,
}

impl<'a> Json<'a> {
    /// Whether the text starts as JSON does, after any comments.
    pub fn recognises(text: &str) -> bool {
        let start = &text[skip_filler(text, 0)..];
        start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}', '\'']))
    }

    /// Collects the names of the columns.
    pub fn open(text: &'a str) -> Result<Self, Fault> {
        let mut names = Vec::new();
        for row in rows(text).take(SAMPLE_ROWS) {
            row?.1.leaves(&mut String::new(), 0, &mut |path, _| {
                if names.len() < 1_000 && !names.iter().any(|name| name == path) {
                    names.push(path.to_owned());
                }
            });
        }
        Ok(Self { text, names })
    }
}

impl Table for Json<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn may_use_decimal_commas(&self) -> bool {
        false
    }

    fn walk(&self, layout: &Layout, visit: &mut Visit) -> Result<(), Fault> {
        let used: Vec<usize> = layout.columns().collect();
        let mut cells = vec![Cow::from(""); self.names.len()];
        let mut path = String::new();
        for row in rows(self.text) {
            let (line, object) = row?;
            used.iter().for_each(|&column| cells[column] = "".into());
            object.leaves(&mut path, 0, &mut |path, value| {
                for &column in used.iter().filter(|&&column| self.names[column] == path) {
                    cells[column] = match value {
                        "null" => "".into(),
                        _ if value.starts_with('"') => {
                            serde_json::from_str(value).map_or(value.into(), |Text(text)| text)
                        }
                        _ => value.into(),
                    };
                }
            });
            if !object.0.is_empty() {
                visit(line, &|column| cells[column].trim())?;
            }
        }
        Ok(())
    }
}

/// Skips what may lie between objects: space, comments, and the brackets and commas of an array.
fn skip_filler(text: &str, from: usize) -> usize {
    let mut rest = &text[from..];
    loop {
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || "[],\u{feff}".contains(letter));
        if !rest.starts_with(['#', '`']) && !rest.starts_with("//") {
            return text.len() - rest.len();
        }
        rest = rest.split_once('\n').map_or("", |(_, next)| next);
    }
}

/// Each object, with the line on which it starts.
fn rows(text: &str) -> impl Iterator<Item = Result<(u64, Object<'_>), Fault>> {
    let (mut line, mut start, mut end) = (1, 0, 0);
    std::iter::from_fn(move || {
        let next = skip_filler(text, end);
        line += text.as_bytes()[start..next].iter().filter(|&&byte| byte == b'\n').count() as u64;
        start = next;
        let mut objects = serde_json::Deserializer::from_str(&text[start..]).into_iter();
        let object = objects.next()?;
        end = start + objects.byte_offset();
        Some(object.map(|object| (line, object)).map_err(|error| {
            let cause = error.to_string();
            let cause = cause.split(" at line ").next().unwrap_or_default();
            Fault::at(line, format!("this is not a JSON object ({cause}); mend or remove the row"))
        }))
    })
}

/// A string that is borrowed unless it has escapes.
#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's fields, with their values still as text, so that numbers keep every digit.
struct Object<'a>(Vec<(Text<'a>, &'a RawValue)>);

impl<'a> Object<'a> {
    fn leaves(&self, path: &mut String, depth: usize, visit: &mut impl FnMut(&str, &'a str)) {
        let parent = path.len();
        for (Text(name), value) in &self.0 {
            path.push_str(name);
            let value: &'a str = value.get();
            match (value.starts_with('{') && depth < NESTING_MAX).then(|| serde_json::from_str::<Self>(value)) {
                Some(Ok(inner)) => {
                    path.push('.');
                    inner.leaves(path, depth + 1, visit);
                }
                _ => visit(path, value),
            }
            path.truncate(parent);
        }
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;

        impl<'de> Visitor<'de> for Fields {
            type Value = Object<'de>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut fields = Vec::with_capacity(8);
                while let Some(field) = map.next_entry()? {
                    fields.push(field);
                }
                Ok(Object(fields))
            }
        }

        deserializer.deserialize_map(Fields)
    }
}
