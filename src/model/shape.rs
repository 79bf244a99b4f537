//! One description of what a model can say. Paths, the editor and the reference all read it.
//!
//! It is a view of the schema that `schemars` derives from the vocabulary and its doc comments.

use super::{Model, Rate, Time};
use serde_json::Value as Json;
use std::sync::LazyLock;

static SCHEMA: LazyLock<Json> = LazyLock::new(|| schemars::schema_for!(Model).to_value());

/// The type of a value in a model.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    schema: &'static Json,
    name: Option<&'static str>,
}

/// What a [`Shape`] is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// `true` or `false`.
    Flag,
    /// Text in quotes.
    Text,
    /// A number, a rate or a time.
    Scalar(Scalar),
    /// Any value, as in a variant.
    Any,
    /// `[a, b]`.
    List(Shape),
    /// `{"name": a}`.
    Map(Shape),
    /// `(field: a)`: see [`Shape::fields`].
    Record,
    /// One of several: see [`Shape::alternatives`].
    Choice,
}

/// The kinds of value that lie on a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// A whole number.
    Integer,
    /// Any number.
    Real,
    /// So many per second.
    Rate,
    /// A time, whose number is in seconds.
    Time,
}

/// One field of a record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    /// Its name.
    pub name: &'static str,
    /// What it means.
    pub help: &'static str,
    /// Its type.
    pub shape: Shape,
    /// Whether a model must give it.
    pub required: bool,
    default: &'static Json,
}

/// One of the forms that a choice can take, such as `Fifo` or `Exp(mean: ...)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Alternative {
    /// Its name.
    pub name: &'static str,
    /// What it means.
    pub help: &'static str,
    /// What its brackets hold, if it has any: a record's fields, or one value.
    pub content: Option<Shape>,
}

impl Shape {
    /// The type of a whole model.
    pub fn model() -> Self {
        Self { schema: &SCHEMA, name: Some("Model") }
    }

    /// Looks through `Option` and references.
    fn of(schema: &'static Json) -> Self {
        let schema = schema.get("anyOf").map_or(schema, |options| &options[0]);
        match schema["$ref"].as_str().and_then(|target| target.strip_prefix("#/$defs/")) {
            // The schema numbers the instances of a generic type.
            Some(name) => Self { schema: &SCHEMA["$defs"][name], name: Some(name.trim_end_matches(char::is_numeric)) },
            None => Self { schema, name: None },
        }
    }

    /// The name of a record or choice that is declared by itself, such as `Queue`.
    pub fn name(self) -> Option<&'static str> {
        self.name
    }

    /// What a value of this type is.
    pub fn help(self) -> &'static str {
        help_of(self.schema)
    }

    /// What it is made of.
    pub fn kind(self) -> Kind {
        let basic = &self.schema["type"];
        match (basic.as_str().or(basic[0].as_str()), self.schema["format"].as_str()) {
            _ if self.schema.get("oneOf").is_some() => Kind::Choice,
            (_, Some("time")) => Kind::Scalar(Scalar::Time),
            (_, Some("rate")) => Kind::Scalar(Scalar::Rate),
            (_, Some("any")) => Kind::Any,
            (Some("boolean"), _) => Kind::Flag,
            (Some("string"), _) => Kind::Text,
            (Some("integer"), _) => Kind::Scalar(Scalar::Integer),
            (Some("number"), _) => Kind::Scalar(Scalar::Real),
            (Some("array"), _) => Kind::List(Self::of(&self.schema["items"])),
            _ if self.schema.get("properties").is_some() => Kind::Record,
            _ => Kind::Map(Self::of(&self.schema["additionalProperties"])),
        }
    }

    /// The least and the greatest number allowed. Either may be infinite.
    pub fn bounds(self) -> [f64; 2] {
        let bound = |key: &str, otherwise| self.schema[key].as_f64().unwrap_or(otherwise);
        let [min, max] = match self.schema["format"].as_str() {
            Some("uint32") => [0.0, u32::MAX.into()],
            Some("int32") => [i32::MIN.into(), i32::MAX.into()],
            _ => [f64::NEG_INFINITY, f64::INFINITY],
        };
        [bound("minimum", min), bound("maximum", max)]
    }

    /// A record's fields, in order.
    pub fn fields(self) -> impl Iterator<Item = Field> {
        let properties = self.schema["properties"].as_object().into_iter().flatten();
        properties.map(move |(name, schema)| self.describe_field(name, schema))
    }

    /// A record's field of this name.
    pub fn field(self, name: &str) -> Option<Field> {
        let (name, schema) = self.schema["properties"].as_object()?.get_key_value(name)?;
        Some(self.describe_field(name, schema))
    }

    fn describe_field(self, name: &'static str, schema: &'static Json) -> Field {
        let required = self.schema["required"].as_array().is_some_and(|names| names.iter().any(|known| known == name));
        Field { name, help: help_of(schema), shape: Self::of(schema), required, default: &schema["default"] }
    }

    /// The field that a plain value stands for, as `"3s"` does for `(wait: "3s")`.
    pub fn shorthand(self) -> Option<Field> {
        self.field(self.schema["shorthand"].as_str()?)
    }

    /// A choice's alternatives, in order.
    pub fn alternatives(self) -> impl Iterator<Item = Alternative> {
        self.schema["oneOf"].as_array().into_iter().flatten().filter_map(|schema| {
            let help = help_of(schema);
            if let Some(name) = schema["const"].as_str() {
                return Some(Alternative { name, help, content: None });
            }
            let (name, content) = schema["properties"].as_object()?.iter().next()?;
            Some(Alternative { name, help, content: Some(Self::of(content)) })
        })
    }

    /// A choice's alternative of this name.
    pub fn alternative(self, name: &str) -> Option<Alternative> {
        self.alternatives().find(|alternative| alternative.name == name)
    }

    /// A small value of this type, in RON. Names in it are empty, since only a model can say which exist.
    pub fn example(self) -> String {
        match self.shorthand().map_or(self, |field| field.shape).kind() {
            Kind::Flag => "false".into(),
            Kind::Text => "\"\"".into(),
            Kind::Scalar(Scalar::Time) => "\"1s\"".into(),
            Kind::Scalar(_) if self.bounds()[1] == 1.0 => "0.5".into(),
            Kind::Scalar(_) | Kind::Any => "1".into(),
            // A list of steps may be empty. Any other list that must be given needs an item.
            Kind::List(item) if item.name == Some("Step") => "[]".into(),
            Kind::List(item) => format!("[{}]", item.example()),
            Kind::Map(_) => "{}".into(),
            Kind::Choice => self.alternatives().next().map(Alternative::example).unwrap_or_default(),
            Kind::Record => {
                let required = self.fields().filter(|field| field.required);
                format!("({})", join(required.map(|field| format!("{}: {}", field.name, field.shape.example()))))
            }
        }
    }

    /// Spells a default, which the schema holds as JSON, in RON.
    fn spell(self, value: &Json) -> String {
        match (self.kind(), value) {
            (Kind::Choice, Json::String(name)) => name.clone(),
            (Kind::Choice, Json::Object(tagged)) => join(tagged.iter().filter_map(|(name, content)| {
                let alternative = self.alternative(name)?;
                Some(alternative.around(&alternative.content?.spell(content)))
            })),
            // A record's default is always that of each of its fields.
            (Kind::Record, _) => "()".into(),
            (_, Json::Number(number)) => number.as_f64().unwrap_or_default().to_string(),
            _ => value.to_string(),
        }
    }
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.name {
            Some(name) => formatter.write_str(name),
            None => self.kind().fmt(formatter),
        }
    }
}

impl Field {
    /// Its value when a model leaves it out, in RON. None if it is required, or off by default.
    pub fn default(self) -> Option<String> {
        (!self.default.is_null()).then(|| self.shape.spell(self.default))
    }
}

impl Alternative {
    /// A small value of this form, in RON.
    pub fn example(self) -> String {
        self.content.map_or_else(|| self.name.into(), |content| self.around(&content.example()))
    }

    fn around(self, content: &str) -> String {
        match self.content.map(Shape::kind) {
            Some(Kind::Record) => format!("{}{content}", self.name),
            _ => format!("{}({content})", self.name),
        }
    }
}

impl Scalar {
    /// The number that a value stands for, with or without its quotes. Times are in seconds, and rates per second.
    pub fn read(self, text: &str) -> Result<f64, String> {
        let text = text.trim().trim_matches('"');
        let number = || text.replace('_', "").parse().ok().filter(|number: &f64| number.is_finite());
        match self {
            Self::Time => text.parse().map(Time::seconds),
            Self::Rate => text.parse().map(|rate: Rate| rate.0),
            Self::Real => number().ok_or_else(|| format!("`{text}` is not a number")),
            Self::Integer => {
                number().filter(|number| number.fract() == 0.0).ok_or_else(|| format!("`{text}` is not a whole number"))
            }
        }
    }

    /// The nearest value to a number, as `--set` takes it.
    pub fn write(self, number: f64) -> String {
        match self {
            Self::Time => Time::from_seconds(number).to_string(),
            // Adding 0 turns -0 into 0.
            Self::Integer => (number.round() + 0.0).to_string(),
            Self::Real | Self::Rate => number.to_string(),
        }
    }
}

fn help_of(schema: &'static Json) -> &'static str {
    schema["description"].as_str().unwrap_or_default()
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}
