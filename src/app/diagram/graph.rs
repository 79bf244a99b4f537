//! A model as boxes and arrows.

use super::layout::Layout;
use crate::app::Selection;
use crate::model::{Model, Step};
use std::collections::BTreeSet;

/// Who calls whom, and who takes permits from which pool.
pub struct Graph {
    /// Clients, services and pools.
    pub nodes: Vec<Selection>,
    /// In the order of the layout's paths.
    pub edges: Vec<Edge>,
    /// Where they go.
    pub layout: Layout,
}

/// An arrow.
pub struct Edge {
    /// The nodes at its tail and head.
    pub ends: [usize; 2],
    /// The link it stands for; none if it leads to a pool.
    pub link: Option<Selection>,
    /// Whether the caller waits for credits.
    pub credited: bool,
}

impl Graph {
    pub fn new(model: &Model) -> Self {
        let clients = model
            .clients
            .iter()
            .map(|(name, client)| (Selection::Client(name.clone()), model.steps_within(&client.work)));
        let services = model.services.iter().map(|(name, service)| {
            let degraded = service.degraded.iter().flat_map(|degraded| model.steps_within(&degraded.work));
            (Selection::Service(name.clone()), model.steps_within(&service.work).into_iter().chain(degraded).collect())
        });
        let pools = model.pools.keys().map(|name| (Selection::Pool(name.clone()), Vec::new()));
        let (nodes, work): (Vec<_>, Vec<_>) = clients.chain(services).chain(pools).unzip();

        let index: rustc_hash::FxHashMap<_, _> = nodes.iter().zip(0..).collect();
        let mut edges = Vec::new();
        for (from, steps) in work.iter().enumerate() {
            let targets: BTreeSet<usize> = steps.iter().filter_map(|step| index.get(&target(step)?).copied()).collect();
            edges.extend(targets.into_iter().map(|to| {
                let service = if let Selection::Service(name) = &nodes[to] { Some(name) } else { None };
                let link = service.map(|name| Selection::Link(nodes[from].clone().into(), name.clone()));
                let credited = service.is_some_and(|name| waits_for_credits(model, &nodes[from].name(), steps, name));
                Edge { ends: [from, to], link, credited }
            }));
        }
        let layout = Layout::new(nodes.len(), &edges.iter().map(|edge| edge.ends).collect::<Vec<_>>());
        Self { nodes, edges, layout }
    }
}

fn target(step: &Step) -> Option<Selection> {
    match step {
        Step::Call(call) => Some(Selection::Service(call.to.clone())),
        Step::Publish { to, .. } => Some(Selection::Service(to.clone())),
        Step::Hold(hold) => Some(Selection::Pool(hold.pool.clone())),
        _ => None,
    }
}

fn waits_for_credits(model: &Model, caller: &str, steps: &[&Step], service: &str) -> bool {
    let granted = match &model.services[service].credits {
        Some(crate::model::Credits::Reserved(places)) => places.contains_key(caller),
        other => other.is_some(),
    };
    granted && steps.iter().any(|step| matches!(step, Step::Call(call) if call.to == service && !call.ignore_credits))
}
