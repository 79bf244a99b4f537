//! A value of the model with everything inside it, ready to draw.

use super::syntax::{Token, tokens};
use crate::model::{Alternative, Document, Kind, Setting, Shape};

/// A longer value, such as thousands of samples, is left to the text view.
const LENGTH_MAX: usize = 20_000;

/// One value.
#[derive(Clone)]
pub struct Part {
    pub setting: Setting,
    /// The choices that it is made of, from the outside in, each with its type: two for `Busy(Exp(mean: "1s"))`.
    pub forms: Vec<(Shape, Alternative)>,
    /// The type of what is inside them all. None for a bare choice, such as `Fifo`.
    pub inner: Option<Shape>,
    /// The fields that are given, or the items or entries.
    pub parts: Vec<Part>,
    /// The fields that could be given too.
    pub spare: Vec<Setting>,
}

impl Part {
    /// The value at a path.
    pub fn at(document: &Document, path: &str) -> Option<Self> {
        let setting = document.get(path).ok().filter(|setting| setting.is_given)?;
        Some(Self::new(document, setting))
    }

    fn new(document: &Document, setting: Setting) -> Self {
        let mut part = Self::alone(setting);
        if !matches!(part.kind(), Some(Kind::Record | Kind::List(_) | Kind::Map(_))) || part.is_too_long() {
            return part;
        }
        let inside = document.parts(&part.setting.path).unwrap_or_default().into_iter();
        // Steps are what most things are for, so their list is on show even while it is empty.
        let (given, spare): (Vec<_>, _) = inside.partition(|inner| inner.is_given || inner.label == "work");
        let is_section = part.is_section();
        let describe = |inner| if is_section { Self::alone(inner) } else { Self::new(document, inner) };
        (part.parts, part.spare) = (given.into_iter().map(describe).collect(), spare);
        // Steps can run to pages, under which a service's workers and queue would be lost.
        part.parts.sort_by_key(|inner| inner.setting.field.is_some_and(|field| field.name == "work"));
        part
    }

    fn alone(setting: Setting) -> Self {
        let text = setting.text.as_deref().unwrap_or_default();
        let choices = |(token, span): (Token, std::ops::Range<usize>)| (token == Token::Choice).then(|| &text[span]);
        let (mut forms, mut inner) = (Vec::new(), Some(setting.shape));
        while let Some(shape) = inner.filter(|shape| shape.kind() == Kind::Choice) {
            let Some(form) = tokens(text).filter_map(choices).nth(forms.len()).and_then(|word| shape.alternative(word))
            else {
                break;
            };
            forms.push((shape, form));
            inner = form.content;
        }
        Self { setting, forms, inner, parts: Vec::new(), spare: Vec::new() }
    }

    /// What is inside its choices.
    pub fn kind(&self) -> Option<Kind> {
        self.inner.map(Shape::kind)
    }

    /// Whether it is one of the model's collections, such as `services`, whose members each have a page of their own.
    pub fn is_section(&self) -> bool {
        super::names::Section::named(&self.setting.path).is_some()
    }

    pub fn is_too_long(&self) -> bool {
        matches!(self.kind(), Some(Kind::List(_)))
            && !self.is_section()
            && self.setting.text.as_ref().is_some_and(|text| text.len() > LENGTH_MAX)
    }

    /// The word that says what a plain value is for: its field, or the choice around it, as in `Run("answer")`.
    pub fn role(&self) -> &str {
        let form = self.forms.last().map(|form| form.1.name).filter(|name| *name == "Run");
        let list = || self.setting.path.rsplit('.').nth(1).unwrap_or_default();
        form.or(self.setting.field.map(|field| field.name)).unwrap_or_else(list)
    }
}
