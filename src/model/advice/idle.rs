//! Settings that do nothing as the model stands. They are not errors, since a variant or a sweep may bring them to life.

use super::Finding;
use super::graph::Graph;
use crate::model::walk::item_path;
use crate::model::{Action, Balance, Effect, Model, Overflow, Queue, Service, Step};
use std::collections::BTreeSet;

pub fn idle_settings(graph: &Graph) -> Vec<Finding> {
    let model = graph.model;
    let mut findings = unused_declarations(model);
    for (name, service) in &model.services {
        let idle = idle_fields(service).into_iter().filter(|&(is_idle, ..)| is_idle);
        findings.extend(idle.map(|(_, field, why, fix)| {
            Finding::new(format!("services.{name}.{field}"), format!("`{field}` does nothing at `{name}`: {why}"), fix)
        }));
    }
    for (index, event) in model.events.iter().enumerate() {
        let path = item_path("events", index, event.name.as_deref());
        if event.at >= model.duration {
            findings.push(Finding::new(
                path,
                format!("this event at {} never comes", event.at),
                "Move it, or run for longer.",
            ));
        } else if let Effect::Slow { service, .. } = &event.effect
            && !has_own_work(model, &model.services[service])
        {
            let message = format!("`{service}` has no work of its own to slow");
            findings.push(Finding::new(
                path,
                message,
                "Use `Busy` in place of `Wait`, or slow a service that it calls.",
            ));
        }
    }
    findings
}

fn has_own_work(model: &Model, service: &Service) -> bool {
    service.llm.is_some()
        || model.steps_within(&service.work).iter().any(|step| matches!(step, Step::Busy(_) | Step::Stream(_)))
}

/// Whether each is idle, the field, why, and the fix.
fn idle_fields(service: &Service) -> [(bool, &'static str, &'static str, &'static str); 3] {
    let degrades = service.queue.overflow == Overflow::Degrade
        || service.limits.iter().any(|limit| limit.action == Action::Degrade);
    [
        (
            service.workers.is_none() && service.queue != Queue::default(),
            "queue",
            "with no limit on workers, nothing waits",
            "Set `workers`.",
        ),
        (
            service.replicas_max().get() == 1 && service.balance != Balance::Random,
            "balance",
            "there is one replica",
            "Set `replicas`.",
        ),
        (
            service.degraded.is_some() && !degrades,
            "degraded",
            "nothing asks for it",
            "Give the queue `overflow: Degrade`, or a limit `action: Degrade`.",
        ),
    ]
}

fn unused_declarations(model: &Model) -> Vec<Finding> {
    let mut used = BTreeSet::new();
    for (_, step) in model.steps_with_paths() {
        let (section, name, policies): (_, _, &[String]) = match step {
            Step::Call(call) => ("services", Some(&call.to), &call.policies),
            Step::Try { policies, .. } => ("", None, policies),
            Step::Publish { to, .. } => ("services", Some(to), &[]),
            Step::Run(routine) => ("routines", Some(routine), &[]),
            Step::Hold(hold) => ("pools", Some(&hold.pool), &[]),
            Step::Cached { cache, .. } => ("caches", Some(cache), &[]),
            _ => continue,
        };
        used.extend(name.map(|name| (section, name)).into_iter().chain(policies.iter().map(|name| ("policies", name))));
    }
    let declared: [(_, Vec<_>); 5] = [
        ("services", model.services.keys().collect()),
        ("routines", model.routines.keys().collect()),
        ("policies", model.policies.keys().collect()),
        ("pools", model.pools.keys().collect()),
        ("caches", model.caches.keys().collect()),
    ];
    let declared = declared.into_iter().flat_map(|(section, names)| names.into_iter().map(move |name| (section, name)));
    let finding = |(section, name)| {
        Finding::new(
            format!("{section}.{name}"),
            format!("no step uses `{name}`"),
            "Use it or remove it, unless a variant needs it.",
        )
    };
    declared.filter(|entry| !used.contains(entry)).map(finding).collect()
}
