//! The part of the model that the user has picked.

use crate::model::Model;

/// Something in the diagram or on the timeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selection {
    /// A client, by name.
    Client(String),
    /// A service, by name.
    Service(String),
    /// A pool, by name.
    Pool(String),
    /// The calls that a client or service makes to the named service.
    Link(Box<Selection>, String),
    /// An event, by position.
    Event(usize),
}

impl Selection {
    /// Where it is in the model, which is also how its metrics' names start. A link has only metrics.
    pub fn path(&self) -> String {
        match self {
            Self::Client(name) => format!("clients.{name}"),
            Self::Service(name) => format!("services.{name}"),
            Self::Pool(name) => format!("pools.{name}"),
            Self::Link(caller, service) => format!("links.{}.{service}", caller.name()),
            Self::Event(position) => format!("events.{position}"),
        }
    }

    /// Whether a model has it.
    pub fn exists_in(&self, model: &Model) -> bool {
        match self {
            Self::Client(name) => model.clients.contains_key(name),
            Self::Service(name) => model.services.contains_key(name),
            Self::Pool(name) => model.pools.contains_key(name),
            Self::Link(caller, service) => caller.exists_in(model) && model.services.contains_key(service),
            Self::Event(position) => *position < model.events.len(),
        }
    }

    /// What to call it.
    pub fn name(&self) -> String {
        match self {
            Self::Client(name) | Self::Service(name) | Self::Pool(name) => name.clone(),
            Self::Link(caller, service) => format!("{} → {service}", caller.name()),
            Self::Event(position) => format!("event {}", position + 1),
        }
    }
}
