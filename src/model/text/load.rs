//! From a document to a model that the engine can trust.

use super::read::read;
use super::{Diagnostic, Document};
use crate::model::{Model, validate::validate};

impl Document {
    /// The model that the text describes, with its presets expanded, or the first thing wrong with it.
    pub fn model(&self) -> Result<Model, Diagnostic> {
        let model: Model = read(self.text(), self.tree()?).map_err(|fault| self.point(fault))?;
        validate(&model).map_err(|problem| self.locate(problem))?;
        if self.is_original {
            for name in model.variants.keys() {
                self.with_variant(name)?.model()?;
            }
        }
        Ok(model)
    }
}
