//! The things that a model declares by name, and the places that refer to them.

use super::syntax::{Token, tokens};
use crate::model::{Diagnostic, Document, Override};

/// One of the model's collections.
#[derive(Clone, Copy, PartialEq)]
pub struct Section {
    /// Its field in the model.
    pub path: &'static str,
    /// What one of its members is called.
    pub noun: &'static str,
    /// The fields and choices whose value is a member's name.
    referrers: &'static [&'static str],
}

impl Section {
    pub const SERVICES: Self = Self { path: "services", noun: "service", referrers: &["to", "service"] };
    pub const ALL: [Self; 11] = [
        Self { path: "clients", noun: "client", referrers: &["client"] },
        Self::SERVICES,
        Self { path: "events", noun: "event", referrers: &[] },
        Self { path: "policies", noun: "policy", referrers: &["policies"] },
        Self { path: "pools", noun: "pool", referrers: &["pool"] },
        Self { path: "routines", noun: "routine", referrers: &["Run"] },
        Self { path: "caches", noun: "cache", referrers: &["cache"] },
        Self { path: "classes", noun: "class", referrers: &[] },
        Self { path: "alerts", noun: "alert", referrers: &[] },
        Self { path: "knobs", noun: "knob", referrers: &[] },
        Self { path: "variants", noun: "variant", referrers: &[] },
    ];

    pub fn named(path: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|section| section.path == path)
    }

    /// The section whose members a field of text must name.
    pub fn referred_to_by(role: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|section| section.referrers.contains(&role))
    }

    /// The section and the name of the member at exactly this path.
    pub fn member_at<'a>(document: &Document, path: &'a str) -> Option<(Self, &'a str)> {
        let (section, name) = path.split_once('.')?;
        let section = Self::named(section)?;
        document
            .get(path)
            .is_ok_and(|member| member.field.is_none() && (member.label == name || !name.contains('.')))
            .then_some((section, name))
    }

    pub fn members(self, document: &Document) -> Vec<String> {
        labels(document, self.path)
    }
}

/// The keys of the map at a path.
pub fn labels(document: &Document, path: &str) -> Vec<String> {
    document.parts(path).into_iter().flatten().map(|entry| entry.label).collect()
}

/// The first of `word`, `word-2`, `word-3` that is not taken.
pub fn unused(word: &str, taken: &[String]) -> String {
    let numbered = (2..).map(|number| format!("{word}-{number}"));
    std::iter::once(word.to_owned()).chain(numbered).find(|name| !taken.contains(name)).unwrap_or_default()
}

/// Text as a RON string.
pub fn quoted(text: &str) -> String {
    Override::typed("", &text).value
}

/// Renames an entry of a map and, if that is a section, whatever refers to it: calls, events, checks and paths.
pub fn rename(document: &Document, map: &str, old: &str, new: &str) -> Result<Document, Diagnostic> {
    if new.is_empty() || labels(document, map).iter().any(|name| name == new) {
        return Err(Diagnostic::plain(format!("`{new}` cannot be the name: it is empty, or already in use")));
    }
    let (text, section) = (document.text(), Section::named(map));
    let key = document.span_of(&format!("{map}.{old}")).map(|span| span.start);
    let (mut renamed, mut role) = (String::new(), "");
    for (token, span) in tokens(text) {
        let piece = &text[span.clone()];
        role = if matches!(token, Token::Field | Token::Choice) { piece } else { role };
        let is_name = token == Token::Text && piece == quoted(old);
        renamed += &match section {
            _ if is_name && key == Some(span.start) => quoted(new),
            Some(section) if is_name && section.is_meant_by(role) => quoted(new),
            Some(section) if token == Token::Text && !["name", "about", "label", "file"].contains(&role) => {
                section.rename_in_paths(piece, old, new)
            }
            _ => piece.into(),
        };
    }
    Ok(Document::new(document.origin(), renamed))
}

impl Section {
    /// Whether a bare name after this word may be a member's. Some fields take any caller, tenant or class.
    fn is_meant_by(self, role: &str) -> bool {
        let groups = ["Reserved", "Reserve", "weights", "only", "retry_at", "classes"];
        self.referrers.contains(&role)
            || match self.path {
                "clients" | "services" | "policies" => groups.contains(&role),
                "classes" => role == "class" || groups.contains(&role),
                "routines" => role == "required",
                "knobs" => role == "set" || role == "path",
                _ => false,
            }
    }

    /// Renames a member within the paths and metric names of a RON string.
    fn rename_in_paths(self, text: &str, old: &str, new: &str) -> String {
        let [old, new] = [old, new].map(|name| quoted(name)[1..quoted(name).len() - 1].to_owned());
        let mut renamed = String::new();
        for (index, after) in text.split(&format!(".{old}")).enumerate() {
            if index > 0 {
                let before: Vec<_> =
                    renamed.rsplit([' ', '"', '<', '>', '=']).next().unwrap_or("").split('.').collect();
                let is_member = match before[..] {
                    ["links"] => matches!(self.path, "clients" | "services"),
                    [section] => section == self.path,
                    ["links", _] | [_, _, "to"] => self.path == "services",
                    [.., "credits"] => matches!(self.path, "clients" | "services"),
                    _ => false,
                };
                renamed += &format!(".{}", if is_member && after.starts_with(['.', '"', ' ']) { &new } else { &old });
            }
            renamed += after;
        }
        renamed
    }
}
