//! The changes that the form can make to a model's text.

use super::draft::problem_of;
use super::names::{Section, quoted, rename};
use super::{outline::Part, starter::Starter};
use crate::model::{Alternative, Diagnostic, Document, Field, Kind, Override, Shape};

/// One change, and one step to undo.
pub enum Edit {
    /// Gives the value at a path, in RON.
    Set(String, String),
    /// Gives the field at a path a first value.
    AddField(String, Field),
    /// Adds to the end of a list or a map, in this form if its items are choices.
    AddItem(Box<Part>, Option<Alternative>),
    /// Adds a call to a service, or to a new one, to the steps at a path.
    Connect(String, Option<String>),
    /// Changes one of the choices that a value is made of, counting from the outside.
    Switch(Box<Part>, usize, Alternative),
    /// Swaps an item of the list at a path with the one before it.
    Raise(String, usize),
    /// Adds a client, a service or the like.
    Declare(Section),
    /// Gives an entry of a map another key.
    Rename { map: String, old: String, new: String },
    /// Takes out what is at a path. A client, a service or the like takes with it whatever cannot do without it.
    Remove(String),
    /// Takes out the checks, knobs, variants and alerts that no longer fit the model.
    Mend,
}

/// What an edit came to.
pub struct Done {
    pub document: Document,
    /// The path to show next, if not the same as before.
    pub focus: Option<String>,
    /// The paths of what went, if that is more than was pointed at.
    pub removed: Vec<String>,
}

impl Edit {
    pub fn apply(&self, document: &Document) -> Result<Done, Diagnostic> {
        let (mut focus, mut removed) = (None, Vec::new());
        let starter = |path| Starter { document: document.clone(), path, old: None };
        let document = match self {
            Self::Set(path, value) => document.with(&Override::new(path, value))?,
            Self::AddField(path, field) => {
                let mut starter = starter(path);
                let value = starter.field(*field)?;
                starter.document.with(&Override::new(path, value))?
            }
            Self::AddItem(list, form) => add_item(starter(&list.setting.path), list, *form)?,
            Self::Connect(work, service) => {
                let mut starter = starter(work);
                let mut declare =
                    || Ok::<_, Diagnostic>(starter.declare(Section::SERVICES)?["services.".len()..].into());
                let service = service.clone().map_or_else(&mut declare, Ok)?;
                starter.document.with_item(work, usize::MAX, &format!("Call(to: {})", quoted(&service)))?
            }
            Self::Switch(part, level, form) => {
                let mut starter = Starter { old: Some(part), ..starter(&part.setting.path) };
                let inner = starter.form(part.role(), *form)?;
                let value =
                    part.forms[..*level].iter().rfold(inner, |value, outer| format!("{}({value})", outer.1.name));
                starter.document.with(&Override::new(&part.setting.path, value))?
            }
            Self::Raise(list, index) => {
                let path = format!("{list}.{index}");
                let item = document.get(&path)?.text.unwrap_or_default();
                document.without(&path)?.with_item(list, index - 1, &item)?
            }
            Self::Declare(section) => {
                let mut starter = starter("");
                focus = Some(starter.declare(*section)?);
                starter.document
            }
            Self::Rename { map, old, new } => {
                focus = Section::named(map).map(|_| format!("{map}.{new}"));
                rename(document, map, old, new)?
            }
            Self::Remove(path) if Section::member_at(document, path).is_some() => {
                focus = Some(String::new());
                remove_member(document, path, &mut removed)?
            }
            Self::Remove(path) => document.without(path)?,
            Self::Mend => prune(document.clone(), &mut removed, |_, path| commentary_at(path)),
        };
        Ok(Done { document, focus, removed })
    }
}

fn add_item(mut starter: Starter, list: &Part, form: Option<Alternative>) -> Result<Document, Diagnostic> {
    let (path, role) = (&list.setting.path, list.role());
    let mut value =
        |item: Shape| form.map(|form| starter.form(role, form)).unwrap_or_else(|| starter.value(role, item));
    match list.kind() {
        Some(Kind::List(item)) => value(item).and_then(|value| starter.document.with_item(path, usize::MAX, &value)),
        Some(Kind::Map(item)) => {
            let value = value(item)?;
            starter.document.with(&Override::new(format!("{path}.{}", starter.key(role)), value))
        }
        _ => Ok(starter.document),
    }
}

fn remove_member(document: &Document, path: &str, removed: &mut Vec<String>) -> Result<Document, Diagnostic> {
    let bare = document.without(path)?;
    // In a model that is already broken, there is no telling what this removal is to blame for.
    if problem_of(document).is_none() {
        let mut gone = vec![path.to_owned()];
        let pruned =
            prune(bare.clone(), &mut gone, |document, path| commentary_at(path).or(item_around(document, path)));
        if gone.len() > 1 && problem_of(&pruned).is_none() {
            *removed = gone;
            return Ok(pruned);
        }
    }
    Ok(bare)
}

/// Takes out whatever `culprit` names for each error in turn, until there is none or it names nothing.
fn prune(
    mut document: Document,
    removed: &mut Vec<String>,
    culprit: impl Fn(&Document, &str) -> Option<String>,
) -> Document {
    while let Some(path) = problem_of(&document).and_then(|problem| culprit(&document, &problem.1?)) {
        let Some(less) = document.without(&path).ok().filter(|less| *less != document) else { break };
        let check = document.get(&path).ok().and_then(|setting| setting.string).filter(|_| path.starts_with("checks."));
        removed.push(check.map_or(path, |check| format!("the check `{check}`")));
        document = less;
    }
    document
}

/// The check, knob, variant or alert that a path leads into. These speak of the system, and are no part of it.
pub fn commentary_at(path: &str) -> Option<String> {
    let mut segments = path.split('.');
    let section = segments.next().filter(|section| ["checks", "knobs", "variants", "alerts"].contains(section))?;
    Some(format!("{section}.{}", segments.next()?))
}

/// The innermost step, event or other item that holds a path, but never a whole client or service.
fn item_around(document: &Document, path: &str) -> Option<String> {
    let holders = std::iter::once(path).chain(path.rmatch_indices('.').map(|(dot, _)| &path[..dot]));
    let is_member = |path: &str| Section::member_at(document, path).is_some_and(|member| member.0.path != "events");
    let is_item = |path: &&str| document.get(path).is_ok_and(|setting| setting.field.is_none());
    holders.take_while(|path| !is_member(path)).find(is_item).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::editor::new_model;

    fn apply(document: &Document, edit: Edit) -> Document {
        edit.apply(document).unwrap_or_else(|error| panic!("{error} in {document:?}")).document
    }

    /// Every edit that a part's menus offer, each with the path at which its result stands.
    fn offers(part: &Part) -> Vec<(String, Edit)> {
        let path = &part.setting.path;
        let fields = part.spare.iter().filter(|spare| Section::named(&spare.path).is_none());
        let fields = fields.map(|spare| (spare.path.clone(), Edit::AddField(spare.path.clone(), spare.field.unwrap())));
        let switches = part.forms.iter().enumerate().flat_map(|(level, (shape, _))| {
            shape.alternatives().map(move |form| (path.clone(), Edit::Switch(part.clone().into(), level, form)))
        });
        let is_collection = matches!(part.kind(), Some(Kind::List(_) | Kind::Map(_))) && !part.is_section();
        let item = is_collection.then(|| (path.clone(), Edit::AddItem(part.clone().into(), None)));
        fields.chain(switches).chain(item).collect()
    }

    /// Some first values need a companion, as `Degrade` needs `degraded`. None may be of the wrong type.
    #[test]
    fn everything_that_the_form_offers_can_be_read() {
        let connected = apply(&new_model(), Edit::Connect("clients.users.work".into(), None));
        let whole = Section::ALL.into_iter().fold(connected, |model, section| apply(&model, Edit::Declare(section)));
        assert_eq!(problem_of(&whole), None);

        let members = Section::ALL.map(|section| format!("{}.{}", section.path, section.members(&whole)[0]));
        let paths = members.into_iter().chain([String::new(), "clients.users".into()]);
        let mut pending: Vec<_> = paths.map(|path| (whole.clone(), Part::at(&whole, &path).unwrap())).collect();
        let (mut seen, mut tried) = (std::collections::BTreeSet::new(), 0);
        while let Some((document, part)) = pending.pop() {
            let forms: Vec<_> = part.forms.iter().map(|form| form.1.name).collect();
            if part.is_section() || !seen.insert(format!("{:?} {:?} {forms:?}", part.setting.shape, part.inner)) {
                continue;
            }
            pending.extend(part.parts.iter().map(|inner| (document.clone(), inner.clone())));
            for (path, edit) in offers(&part) {
                let edited = apply(&document, edit);
                edited.read_as::<crate::model::Model>().unwrap();
                pending.extend(Part::at(&edited, &path).map(|part| (edited, part)));
                tried += 1;
            }
        }
        assert!(tried > 500, "{tried}");
    }
}
