//! Settings that do nothing as the model stands. They are not errors, since a variant or a sweep may bring them to life.

use super::Finding;
use super::graph::Graph;
use crate::model::walk::item_path;
use crate::model::{
    Action, Arrivals, Balance, Client, Effect, Meter, Model, Order, Overflow, Queue, Rule, Service, Step,
};
use std::collections::BTreeSet;

pub fn idle_settings(graph: &Graph) -> Vec<Finding> {
    let model = graph.model;
    let steps = model.steps_with_paths();
    let traffic = Traffic::of(model, &steps);
    let mut findings = unused_declarations(model, &steps);
    findings.extend(steps.iter().filter_map(|(path, step)| idle_layer(model, path, step)));
    for (name, service) in &model.services {
        let idle = idle_fields(service, &traffic).into_iter().filter(|&(is_idle, ..)| is_idle);
        findings.extend(idle.map(|(_, field, why, fix)| {
            Finding::new(
                format!("services.{name}.{field}"),
                format!("a setting in `{field}` does nothing at `{name}`: {why}"),
                fix,
            )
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

/// What any of a model's tasks or calls carry.
struct Traffic {
    has_priorities: bool,
    has_deadlines: bool,
    has_tokens: bool,
}

impl Traffic {
    fn of(model: &Model, steps: &[(String, &Step)]) -> Self {
        let any_client = |test: fn(&Client) -> bool| model.clients.values().any(test);
        Self {
            has_priorities: any_client(|client| client.priority.or(client.claims_priority).is_some())
                || model.classes.values().any(|class| class.priority != 0),
            has_deadlines: any_client(|client| client.deadline.is_some()),
            has_tokens: any_client(|client| matches!(client.arrivals, Arrivals::Trace(_)))
                || steps.iter().any(|(_, step)| matches!(step, Step::Call(call) if call.tokens.is_some())),
        }
    }
}

fn counts_tokens(rule: &Rule) -> bool {
    matches!(rule, Rule::Rate { meter, .. } | Rule::Concurrency { meter, .. } if !matches!(meter, Meter::Requests | Meter::Size))
}

/// A `Try` sends nothing itself, so the settings of a policy that are about sending pass it by.
fn idle_layer(model: &Model, path: &str, step: &Step) -> Option<Finding> {
    let Step::Try { policies, .. } = step else { return None };
    let (name, field) = policies.iter().find_map(|name| {
        let policy = &model.policies[name];
        let fields =
            [(policy.cancel, "cancel"), (policy.ignore_credits, "ignore_credits"), (policy.delay.is_some(), "delay")];
        Some((name, fields.into_iter().find(|&(is_set, _)| is_set)?.1))
    })?;
    let message = format!("the `{field}` of the policy `{name}` does nothing around a `Try`");
    Some(Finding::new(format!("{path}.policies"), message, "Put it on the calls inside."))
}

fn has_own_work(model: &Model, service: &Service) -> bool {
    service.llm.is_some()
        || model.steps_within(&service.work).iter().any(|step| matches!(step, Step::Busy(_) | Step::Stream(_)))
}

/// Whether each is idle, the field, why, and the fix.
fn idle_fields(service: &Service, traffic: &Traffic) -> [(bool, &'static str, &'static str, &'static str); 8] {
    let has_rule = |test: fn(&Rule) -> bool| service.limits.iter().any(|limit| test(&limit.rule));
    let order = &service.queue.order;
    let degrades = service.queue.overflow == Overflow::Degrade
        || service.limits.iter().any(|limit| limit.action == Action::Degrade);
    [
        (
            *order == Order::Priority && !traffic.has_priorities,
            "queue.order",
            "no task has a priority",
            "Give a client or a class a `priority`.",
        ),
        (
            *order == Order::EarliestDeadline && !traffic.has_deadlines,
            "queue.order",
            "no task has a deadline",
            "Give a client a `deadline`.",
        ),
        (
            has_rule(|rule| matches!(rule, Rule::Deadline { .. })) && !traffic.has_deadlines,
            "limits",
            "no task has a deadline to miss",
            "Give a client a `deadline`.",
        ),
        (
            has_rule(counts_tokens) && !traffic.has_tokens,
            "limits",
            "no call has tokens to count",
            "Give its calls `tokens`.",
        ),
        (
            service.llm.is_some() && !traffic.has_tokens,
            "llm",
            "no call has tokens to read or write",
            "Give its calls `tokens`.",
        ),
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

fn unused_declarations(model: &Model, steps: &[(String, &Step)]) -> Vec<Finding> {
    let mut used = BTreeSet::new();
    for (_, step) in steps {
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
