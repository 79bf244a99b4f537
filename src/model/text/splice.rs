//! Small changes to a text that follow the layout around them.

use super::tree::Node;
use std::ops::Range;

/// New text for some bytes.
#[derive(Clone, Debug)]
pub struct Splice {
    pub span: Range<usize>,
    pub text: String,
}

impl Splice {
    fn insertion(position: usize, text: String) -> Self {
        Self { span: position..position, text }
    }
}

/// Puts splices that do not overlap in order, and applies them.
pub fn apply(text: &str, splices: &mut [Splice]) -> String {
    splices.sort_by_key(|splice| splice.span.start);
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for splice in splices {
        result += &text[copied..splice.span.start];
        result += &splice.text;
        copied = splice.span.end;
    }
    result + &text[copied..]
}

/// Adds an entry before the child at `index`, or after the last.
pub fn insert(text: &str, parent: &Node, index: usize, entry: &str) -> Vec<Splice> {
    let close = parent.span.end - 1;
    if let Some(next) = parent.children.get(index) {
        let gap = line_break_before(text, next).unwrap_or(" ");
        return vec![Splice::insertion(next.entry.start, format!("{entry},{gap}"))];
    }
    let Some(last) = parent.children.last() else { return vec![Splice::insertion(close, entry.into())] };
    let comma = Splice::insertion(last.entry.end, if last.has_comma { "" } else { "," }.into());
    // A comment at the end of the last entry's line stays with that entry.
    let content_end = text[..close].trim_end().len();
    match line_break_before(text, last).filter(|_| text[content_end..close].contains('\n')) {
        Some(gap) => vec![comma, Splice::insertion(content_end, format!("{gap}{entry},"))],
        None => vec![comma, Splice::insertion(last.entry.end, format!(" {entry}"))],
    }
}

/// Takes out the child at `index`, with its line if nothing else is on it.
pub fn remove(text: &str, parent: &Node, index: usize) -> Splice {
    let child = &parent.children[index];
    let after = text[child.entry.end..].trim_start_matches([' ', '\t']);
    let previous = parent.children[..index].last().filter(|last| text[last.entry.end..child.entry.start].trim() == "");
    let span = match (line_break_before(text, child), previous) {
        (Some(gap), _) if after.starts_with(['\r', '\n']) => child.entry.start - gap.len()..text.len() - after.len(),
        (None, Some(previous)) => previous.entry.end - usize::from(!child.has_comma)..child.entry.end,
        _ => child.entry.start..text.len() - after.len(),
    };
    Splice { span, text: String::new() }
}

/// The line break and indentation before an entry that starts its line.
fn line_break_before<'a>(text: &'a str, node: &Node) -> Option<&'a str> {
    let before = text[..node.entry.start].trim_end_matches([' ', '\t']).strip_suffix('\n')?;
    Some(&text[before.strip_suffix('\r').unwrap_or(before).len()..node.entry.start])
}
