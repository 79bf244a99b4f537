//! Values as people type them on a command line, where quotes are a nuisance.

use super::tree::{Form, Node};
use crate::model::{Kind, Rate, Scalar, Shape, Time};
use std::{fmt, str::FromStr};

/// `PATH=VALUE`: a new value for a field or a knob.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Override {
    /// A field, such as `services.api.queue.capacity`, or a knob's name.
    pub path: String,
    /// RON, in which times and plain text need no quotes. `None` unsets the field.
    pub value: String,
}

impl Override {
    /// A new value for a path.
    pub fn new(path: impl Into<String>, value: impl Into<String>) -> Self {
        Self { path: path.into(), value: value.into() }
    }

    /// A new value for a path, from one of the vocabulary's types.
    pub fn typed(path: impl Into<String>, value: &impl serde::Serialize) -> Self {
        let one_line = ron::ser::PrettyConfig::new().depth_limit(0);
        Self::new(path, super::read::dialect().to_string_pretty(value, one_line).unwrap_or_default())
    }
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let equals = outside_quotes(text).find(|&(_, letter)| letter == '=').map(|(position, _)| position);
        match equals.or_else(|| text.find('=')).map(|equals| (text[..equals].trim(), text[equals + 1..].trim())) {
            Some((path, value)) if !path.is_empty() && !value.is_empty() => Ok(Self::new(path, value)),
            _ => Err(format!("`{text}` is not PATH=VALUE, such as services.api.workers=20")),
        }
    }
}

impl fmt::Display for Override {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}={}", self.path, self.value)
    }
}

/// Text as a RON string.
pub fn quote(text: &str) -> String {
    ron::to_string(text).unwrap_or_default()
}

/// The characters that are not part of a string, with their positions.
fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut inside, mut escaped) = (false, false);
    text.char_indices().filter(move |&(_, letter)| {
        inside ^= letter == '"' && !escaped;
        escaped = inside && letter == '\\' && !escaped;
        !inside && letter != '"'
    })
}

/// Splits at the commas that are not inside brackets or quotes.
pub fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (position, letter) in outside_quotes(text) {
        match letter {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            ',' if depth == 0 => {
                items.push(text[start..position].trim());
                start = position + 1;
            }
            _ => {}
        }
    }
    items.push(text[start..].trim());
    items
}

/// Puts quotes around each time and each rate with a unit.
fn quote_units(text: &str) -> String {
    let is_separator = |&(_, letter): &(usize, char)| "()[]{},:".contains(letter);
    let (mut result, mut start) = (String::new(), 0);
    for (end, _) in outside_quotes(text).filter(is_separator).chain([(text.len(), ',')]) {
        let piece = &text[start..end];
        let word = piece.trim();
        let has_unit = word.parse::<f64>().is_err() && (word.parse::<Time>().is_ok() || word.parse::<Rate>().is_ok());
        result += &if has_unit && !word.ends_with(char::is_numeric) {
            piece.replace(word, &quote(word))
        } else {
            piece.into()
        };
        result += text.get(end..=end).unwrap_or_default();
        start = end + 1;
    }
    result
}

/// Whether a value is a number, a time or text, rather than one of a choice's alternatives or a value with parts.
pub fn is_plain(value: &str, shape: Shape) -> bool {
    !value.starts_with(['(', '[', '{'])
        && !value.starts_with(char::is_alphabetic)
        && matches!(shape.kind(), Kind::Choice | Kind::Record)
}

/// Exactly one RON value, fit for a field of this shape as far as can be told without the rest of the model.
pub fn to_ron(value: &str, shape: Shape) -> Result<String, String> {
    let quoted = || Node::parse(value).ok().filter(|node| node.form == Form::Text);
    match shape.shorthand().filter(|_| is_plain(value, shape)).map_or(shape, |field| field.shape).kind() {
        Kind::Text => Ok(quoted().map_or_else(|| quote(value), |node| value[node.span].into())),
        Kind::Flag => value
            .to_lowercase()
            .parse()
            .map(|flag: bool| flag.to_string())
            .map_err(|_| format!("`{value}` is neither `true` nor `false`")),
        Kind::Scalar(scalar) => {
            let number = scalar.read(value)?;
            let [min, max] = shape.bounds();
            let has_unit = scalar == Scalar::Time || value.contains('/');
            match number {
                ..=0.0 if min == f64::MIN_POSITIVE => Err(format!("{value} is not above 0")),
                _ if number < min => Err(format!("{value} is below the least allowed, {min}")),
                _ if number > max => Err(format!("{value} is above the most allowed, {max}")),
                _ if has_unit => Ok(quote(value.trim_matches('"'))),
                _ => Ok(format!("{number:?}").trim_end_matches(".0").into()),
            }
        }
        _ => {
            let text = quote_units(value);
            let node =
                Node::parse(&text).map_err(|fault| format!("`{value}` is not a RON value: {}", fault.message))?;
            Ok(text[node.span].into())
        }
    }
}
