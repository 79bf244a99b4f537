//! Bursts and faults. A `Set` is checked by loading the model that it leads to.

use super::names::find;
use super::{Checked, Within};
use crate::model::{Effect, Event, Model, Rule};

pub fn validate(model: &Model, event: &Event) -> Checked {
    let is_instant = matches!(event.effect, Effect::Flush { .. } | Effect::Cancel { .. });
    ensure!(!is_instant || event.lasting.is_none(), "lasting", "this effect happens once, so it cannot last");
    validate_effect(model, &event.effect).within("effect")
}

fn validate_effect(model: &Model, effect: &Effect) -> Checked {
    let service_named = |name| find(&model.services, "service", name, "service");
    match effect {
        Effect::Load { client, .. } | Effect::Cancel { client, .. } => {
            find(&model.clients, "client", client, "client")?;
        }
        Effect::Slow { service, .. }
        | Effect::Outage { service }
        | Effect::Errors { service, .. }
        | Effect::Hang { service, .. }
        | Effect::Hold { service } => {
            service_named(service)?;
        }
        Effect::LoseWorkers { service, count } => {
            let workers = service_named(service)?.workers;
            ensure!(workers.is_some(), "service", "`{service}` has no limit on `workers`, so it has none to lose");
            ensure!(Some(*count) <= workers, "count", "`{service}` does not have {count} workers to lose");
        }
        Effect::LoseReplicas { service: name, count } => {
            ensure!(
                *count <= service_named(name)?.replicas_max(),
                "count",
                "`{name}` does not have {count} replicas to lose"
            );
        }
        Effect::Quota { service: name, .. } => {
            let service = service_named(name)?;
            let scalable =
                service.limits.iter().any(|limit| matches!(limit.rule, Rule::Rate { .. } | Rule::Concurrency { .. }));
            ensure!(
                scalable || service.rate_limit.is_some(),
                "service",
                "`{name}` has no rate or concurrency limit to scale"
            );
        }
        Effect::Flush { cache } => {
            find(&model.caches, "cache", cache, "cache")?;
        }
        Effect::Set { .. } => {}
    }
    Ok(())
}
