//! Says what a field takes, when a value is of another kind. `ron` would only name the token that it missed.

use super::tree::{Fault, Form, Node};
use crate::model::{Alternative, Kind, Scalar, Shape, unknown_name};

/// The first value in a tree whose form does not fit its shape. `owner` is the field that holds the tree.
pub fn first_mismatch(text: &str, node: &Node, shape: Shape, owner: &str) -> Option<Fault> {
    let refuse = |wanted: &str| Some(Fault { span: node.span.clone(), message: format!("`{owner}` takes {wanted}") });
    let written = &text[node.span.clone()];
    let each = |shape| node.children.iter().find_map(|child| first_mismatch(text, child, shape, owner));
    match (shape.kind(), node.form) {
        (Kind::Any, _) | (Kind::Text, Form::Text) => None,
        (Kind::Text, _) => refuse("text in double quotes"),
        (Kind::Flag, _) if matches!(written, "true" | "false") => None,
        (Kind::Flag, _) => refuse("`true` or `false`"),
        (Kind::Scalar(Scalar::Time | Scalar::Rate), Form::Text | Form::Atom) => None,
        (Kind::Scalar(Scalar::Time), _) => refuse("a time such as \"250ms\""),
        (Kind::Scalar(Scalar::Rate), _) => refuse("a rate such as 80 or \"4000/min\""),
        (Kind::Scalar(Scalar::Real), Form::Atom) if !matches!(written, "true" | "false") => None,
        (Kind::Scalar(_), Form::Text) => refuse("a number, without quotes"),
        (Kind::Scalar(Scalar::Real), _) => refuse("a number"),
        (Kind::Scalar(Scalar::Integer), _) => {
            let [min, max] = shape.bounds();
            let fits = written.replace('_', "").parse().is_ok_and(|number: i64| (min..=max).contains(&(number as f64)));
            if fits { None } else { refuse(&format!("a whole number from {min} to {max}")) }
        }
        (Kind::List(item), Form::List) | (Kind::Map(item), Form::Map) => each(item),
        (Kind::List(_), _) => refuse("a list in square brackets"),
        (Kind::Map(_), _) => refuse("names and their values in curly brackets: {\"name\": ...}"),
        (Kind::Record, Form::Fields) => in_fields(text, node, shape),
        (Kind::Record, _) => match shape.shorthand() {
            Some(field) => first_mismatch(text, node, field.shape, owner),
            None => refuse(&format!("named fields in round brackets, such as `{}`", fields_example(shape))),
        },
        (Kind::Choice, Form::Word | Form::Fields | Form::Tuple) if !node.word.is_empty() => {
            let Some(alternative) = shape.alternative(&node.word) else {
                let known = shape.alternatives().map(|alternative| alternative.name);
                let message = unknown_name(&format!("kind of `{owner}` named"), &node.word, known);
                return Some(Fault { span: node.span.start..node.span.start + node.word.len(), message });
            };
            in_alternative(text, node, alternative)
        }
        (Kind::Choice, _) => match shape.alternative(&node.word) {
            Some(alternative) => refuse(&format!("`{}` without quotes", alternative.example())),
            None => {
                let examples: Vec<_> = shape.alternatives().take(3).map(Alternative::example).collect();
                refuse(&format!("a choice such as `{}`", examples.join("` or `")))
            }
        },
    }
}

fn in_alternative(text: &str, node: &Node, alternative: Alternative) -> Option<Fault> {
    let example = match (alternative.content, node.form, &node.children[..]) {
        (None, Form::Word, _) => return None,
        (Some(record), Form::Fields, _) if record.kind() == Kind::Record => return in_fields(text, node, record),
        (Some(record), ..) if record.kind() == Kind::Record => {
            format!("{}{}", alternative.name, fields_example(record))
        }
        (Some(content), Form::Tuple, [only]) => return first_mismatch(text, only, content, alternative.name),
        _ => alternative.example(),
    };
    Some(Fault { span: node.span.clone(), message: format!("`{}` is written like `{example}`", alternative.name) })
}

fn in_fields(text: &str, node: &Node, record: Shape) -> Option<Fault> {
    node.children.iter().find_map(|child| {
        let Some(field) = record.field(&child.key) else {
            let message = unknown_name("field", &child.key, record.fields().map(|field| field.name));
            return Some(Fault { span: child.entry.start..child.entry.start + child.key.len(), message });
        };
        let is_off = child.form == Form::Unset && !field.required && field.default().is_none();
        if is_off { None } else { first_mismatch(text, child, field.shape, field.name) }
    })
}

/// A record's example, with a field in it even if none is required.
fn fields_example(record: Shape) -> String {
    let mut fields = record.fields().filter(|field| field.shape.kind() != Kind::Text);
    match fields.next().filter(|_| record.fields().all(|field| !field.required)) {
        Some(first) => format!("({}: {})", first.name, first.shape.example()),
        None => record.example(),
    }
}
