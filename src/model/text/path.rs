//! Follows a path, such as `clients.web.work.0.retry.attempts`, through a model's text and on into what it leaves out.

use super::tree::{Form, Node};
use crate::model::{Alternative, Field, Kind, Preset, Shape, unknown_name};

/// As deep as brackets may nest.
const HOPS_MAX: usize = 128;

/// The way from a value to one of its parts.
#[derive(Clone, Debug)]
pub enum Key {
    Field(Field),
    Entry(String),
    Item(usize),
    /// The one value in the brackets of `Fixed(...)` or the like, which paths do not spell.
    Content,
}

/// One move along a path.
#[derive(Clone, Debug)]
pub struct Hop<'a> {
    /// The alternative that the value before this move is, or must become.
    pub tag: &'static str,
    pub key: Key,
    pub shape: Shape,
    /// The value reached, if the text has it.
    pub node: Option<&'a Node>,
}

/// Where a path leads.
#[derive(Clone, Debug)]
pub struct Place<'a> {
    root: &'a Node,
    pub hops: Vec<Hop<'a>>,
}

impl Key {
    pub fn field_name(&self) -> Option<&'static str> {
        if let Self::Field(field) = self { Some(field.name) } else { None }
    }

    /// The position of the part in a value's text.
    pub fn position_in(&self, parent: &Node) -> Option<usize> {
        match (self, parent.form) {
            (Self::Field(field), Form::Fields) => parent.position_of(field.name),
            (Self::Entry(name), Form::Map) => parent.position_of(name),
            (Self::Item(index), Form::List) => (*index < parent.children.len()).then_some(*index),
            (Self::Content, Form::Tuple) => Some(0),
            _ => None,
        }
    }
}

impl<'a> Place<'a> {
    /// Follows a whole path. The empty path is the model itself.
    pub fn find(root: &'a Node, path: &str) -> Result<Self, String> {
        let (place, outcome) = Self::towards(root, path);
        outcome.map(|()| place)
    }

    /// Follows as much of a path as leads anywhere.
    pub fn towards(root: &'a Node, path: &str) -> (Self, Result<(), String>) {
        let mut place = Self { root, hops: Vec::new() };
        let mut rest = (!path.is_empty()).then_some(path);
        while let Some(path) = rest {
            if place.hops.len() > HOPS_MAX {
                return (place, Err(format!("the path goes deeper than the limit of {HOPS_MAX}")));
            }
            match place.advance(path) {
                Ok(after) => rest = after,
                Err(message) => return (place, Err(message)),
            }
        }
        (place, Ok(()))
    }

    pub fn shape(&self) -> Shape {
        self.hops.last().map_or_else(Shape::model, |hop| hop.shape)
    }

    /// The value, unless the text leaves it out or says `None`.
    pub fn node(&self) -> Option<&'a Node> {
        self.hops.last().map_or(Some(self.root), |hop| hop.node).filter(|node| node.form != Form::Unset)
    }

    /// The last value on the way that the text has.
    pub fn deepest_node(&self) -> &'a Node {
        self.hops.iter().rev().find_map(|hop| hop.node).unwrap_or(self.root)
    }

    /// The field that the path ends at, if it ends at one.
    pub fn field(&self) -> Option<Field> {
        match self.hops.last()?.key {
            Key::Field(field) => Some(field),
            _ => None,
        }
    }

    /// The last call, policy or service on the way that has a preset, with that preset.
    pub fn preset_owner(&self) -> Option<(Self, &'static Preset)> {
        let preset_of = |hop: &Hop| Preset::named(hop.node?.text_of("preset")?).ok();
        let (index, preset) =
            self.hops.iter().enumerate().rev().find_map(|(index, hop)| Some((index, preset_of(hop)?)))?;
        Some((Self { root: self.root, hops: self.hops[..=index].to_vec() }, preset))
    }

    /// Whether this is an item of a list that a preset gives under the same name.
    pub fn is_named_by_preset(&self) -> bool {
        let in_preset = |(owner, preset): (Self, &Preset)| {
            let [list, item] = &self.hops[owner.hops.len()..] else { return None };
            let (name, settings) = (name_of(item.node?)?, Node::parse(&preset.settings.0).ok()?);
            Some(settings.child(list.key.field_name()?)?.children.iter().any(|known| name_of(known) == Some(name)))
        };
        self.preset_owner().and_then(in_preset).unwrap_or(false)
    }

    /// The path as the program writes it: with names in place of positions.
    pub fn path(&self) -> String {
        let segments = self.hops.iter().filter_map(|hop| match &hop.key {
            Key::Field(field) => Some(field.name.into()),
            Key::Entry(name) => Some(name.clone()),
            Key::Item(index) => Some(hop.node.and_then(name_of).map_or_else(|| index.to_string(), String::from)),
            Key::Content => None,
        });
        segments.collect::<Vec<String>>().join(".")
    }

    /// The alternative that a choice now is.
    pub fn alternative(&self) -> Option<Alternative> {
        self.shape().alternative(&self.node()?.word)
    }

    /// Goes into the brackets of `Busy(Fixed("1s"))` or the like, as far as they hold one value.
    pub fn enter_contents(&mut self) {
        while self.enter_named_step() || self.enter_content(self.alternative().or_else(|| self.fixed())) {}
    }

    /// A distribution that the text leaves out takes a plain value as `Fixed`.
    fn fixed(&self) -> Option<Alternative> {
        self.shape().alternative("Fixed").filter(|_| self.node().is_none())
    }

    /// Goes from `Named(name: ..., step: ...)` to its step.
    pub fn enter_named_step(&mut self) -> bool {
        let named = self.alternative().filter(|alternative| alternative.name == "Named");
        let step = named.and_then(|named| named.content?.field("step"));
        step.inspect(|&step| self.push("Named", Key::Field(step), step.shape)).is_some()
    }

    pub fn enter_content(&mut self, alternative: Option<Alternative>) -> bool {
        let content = alternative.and_then(|alternative| Some((alternative.name, alternative.content?)));
        let content = content.filter(|(_, shape)| shape.kind() != Kind::Record);
        content.inspect(|&(tag, shape)| self.push(tag, Key::Content, shape)).is_some()
    }

    fn push(&mut self, tag: &'static str, key: Key, shape: Shape) {
        let node = self.node().and_then(|parent| match (&key, self.shape().shorthand()) {
            (Key::Field(field), Some(short)) if parent.form == Form::Text => {
                (field.name == short.name).then_some(parent)
            }
            _ => Some(&parent.children[key.position_in(parent)?]),
        });
        self.hops.push(Hop { tag, key, shape, node });
    }

    /// Makes one move, and returns what is left of the path.
    fn advance<'p>(&mut self, path: &'p str) -> Result<Option<&'p str>, String> {
        let (segment, rest) = split_segment(path);
        match self.shape().kind() {
            Kind::Record => self.enter_field("", self.shape(), segment).map(|()| rest),
            Kind::Map(shape) => self.enter_entry(shape, path),
            Kind::List(shape) => self.enter_item(shape, path),
            Kind::Choice => {
                let alternative = match self.node() {
                    Some(node) => self.alternative().ok_or_else(|| {
                        unknown_name("choice", &node.word, self.shape().alternatives().map(|known| known.name))
                    })?,
                    None => self.alternative_with(segment)?,
                };
                let is_own = alternative.content.is_some_and(|content| content.field(segment).is_some());
                if !is_own && (self.enter_named_step() || self.enter_content(Some(alternative))) {
                    return Ok(Some(path));
                }
                let no_fields =
                    || format!("`{}` is `{}`, which has no field `{segment}`", self.path(), alternative.name);
                self.enter_field(alternative.name, alternative.content.ok_or_else(no_fields)?, segment).map(|()| rest)
            }
            _ => Err(format!("`{}` is a single value, with no field `{segment}`", self.path())),
        }
    }

    /// The one alternative that a choice the text leaves out must be, to have this field.
    fn alternative_with(&self, name: &str) -> Result<Alternative, String> {
        let such_that = |test: &dyn Fn(Shape) -> bool| -> Vec<_> {
            self.shape().alternatives().filter(|alternative| alternative.content.is_some_and(test)).collect()
        };
        let with_field = such_that(&|content| content.field(name).is_some());
        match (&with_field[..], &such_that(&|content| matches!(content.kind(), Kind::Map(_)))[..]) {
            (&[only], _) | ([], &[only]) => Ok(only),
            ([], _) => {
                let fields = self.shape().alternatives().filter_map(|known| known.content).flat_map(Shape::fields);
                Err(unknown_name("field", name, fields.map(|field| field.name)))
            }
            ([first, ..], _) => {
                Err(format!("`{}` is not set; give it whole, such as `{}`", self.path(), first.example()))
            }
        }
    }

    fn enter_field(&mut self, tag: &'static str, record: Shape, name: &str) -> Result<(), String> {
        let what = if self.hops.is_empty() { "field or knob" } else { "field" };
        let knobs = self.root.child("knobs").filter(|_| self.hops.is_empty()).into_iter().flat_map(|map| &map.children);
        let known = record.fields().map(|field| field.name).chain(knobs.map(|knob| knob.key.as_str()));
        let field = record.field(name).ok_or_else(|| unknown_name(what, name, known))?;
        self.push(tag, Key::Field(field), field.shape);
        Ok(())
    }

    fn enter_entry<'p>(&mut self, shape: Shape, path: &'p str) -> Result<Option<&'p str>, String> {
        let names = || self.children().iter().map(|child| child.key.as_str());
        let exists = |name: &str| self.node().is_some_and(|map| map.child(name).is_some());
        let (name, rest) = match (longest_name(exists, path), split_segment(path)) {
            (Some(found), _) => found,
            (None, (name, rest)) if rest.is_none() || exists(name) => (name, rest),
            (None, _) if matches!(shape.kind(), Kind::Scalar(_) | Kind::Any) => (path, None),
            // Only a whole value makes a new entry, so that a misspelt name does not.
            (None, (name, _)) => return Err(unknown_name(&format!("entry of `{}` named", self.path()), name, names())),
        };
        self.push("", Key::Entry(name.into()), shape);
        Ok(rest)
    }

    fn enter_item<'p>(&mut self, shape: Shape, path: &'p str) -> Result<Option<&'p str>, String> {
        let items = self.children();
        let position_of = |name: &str| items.iter().position(|item| name_of(item) == Some(name));
        let (name, rest) =
            longest_name(|name| position_of(name).is_some(), path).unwrap_or_else(|| split_segment(path));
        let index = match (position_of(name), name.parse::<usize>()) {
            (Some(index), _) => index,
            (None, Ok(index)) if index < items.len() => index,
            (None, Ok(index)) => {
                return Err(format!("`{}` has no item {index}: it has {}, numbered from 0", self.path(), items.len()));
            }
            (None, Err(_)) => {
                let labels = items.iter().enumerate();
                let labels = labels.map(|(index, item)| name_of(item).map_or_else(|| index.to_string(), String::from));
                return Err(unknown_name(&format!("item of `{}` named", self.path()), name, labels));
            }
        };
        self.push("", Key::Item(index), shape);
        Ok(rest)
    }

    fn children(&self) -> &'a [Node] {
        self.node().map_or(&[], |node| &node.children)
    }
}

/// The name that an item of a list gives itself.
pub fn name_of(item: &Node) -> Option<&str> {
    item.text_of("name")
}

/// Names may contain dots, so the longest one that starts the path is the one meant.
fn longest_name(exists: impl Fn(&str) -> bool, path: &str) -> Option<(&str, Option<&str>)> {
    let splits = path.rmatch_indices('.').map(|(dot, _)| (&path[..dot], Some(&path[dot + 1..])));
    std::iter::once((path, None)).chain(splits).find(|(name, _)| exists(name))
}

/// The first segment, which may be in quotes, and whatever follows its dot.
fn split_segment(path: &str) -> (&str, Option<&str>) {
    match path.strip_prefix('"').and_then(|rest| rest.split_once('"')) {
        Some((name, "")) => (name, None),
        Some((name, rest)) if rest.starts_with('.') => (name, Some(&rest[1..])),
        _ => path.split_once('.').map_or((path, None), |(name, rest)| (name, Some(rest))),
    }
}
