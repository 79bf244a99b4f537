//! A model as typed values, for questions that reshape it: other arrivals, other events, another length.

use super::{Error, Scenario, Trial};
use crate::model::{ArrivalLogs, Model};

/// A model and its logs, free to be edited before they are compiled.
#[derive(Clone, Debug)]
pub(super) struct Draft {
    pub scenario: Scenario,
    pub model: Model,
    pub logs: ArrivalLogs,
}

impl Draft {
    /// The scenario's model. Its checks are left out: they are claims about the model as it was written.
    pub fn of(scenario: &Scenario) -> Result<Self, Error> {
        let model = Model { checks: Vec::new(), ..scenario.document.model()? };
        Ok(Self { logs: scenario.logs(&model)?, scenario: scenario.clone(), model })
    }

    /// A copy with an edit made to the model, and to what `Set` events turn it into.
    pub fn edited(&self, edit: impl Fn(&mut Model)) -> Self {
        let mut draft = self.clone();
        edit(&mut draft.model);
        draft.model.stages.iter_mut().for_each(|(_, stage)| edit(stage));
        draft
    }

    pub fn trial(&self) -> Result<Trial, Error> {
        self.scenario.compile_edited(self.model.clone(), &self.logs)
    }
}
