//! Refuses models that parse but make no sense.

use super::{Model, Problem, Step, unknown_name};

pub(super) fn validate(model: &Model) -> Result<(), Problem> {
    let clients = model.clients.iter().map(|(name, client)| (format!("clients.{name}.work"), &client.work));
    let services = model.services.iter().map(|(name, service)| (format!("services.{name}.work"), &service.work));
    for (path, work) in clients.chain(services) {
        for step in model.steps_within(work) {
            if let Step::Call(call) = step
                && !model.services.contains_key(&call.to)
            {
                return Err(Problem::new(path, unknown_name("service", &call.to, model.services.keys())));
            }
        }
    }
    Ok(())
}
