//! Reading models, and changing them through paths.

use surgelab::files::built_in_models;

#[test]
fn built_in_models_load() {
    for document in built_in_models() {
        document.model().unwrap();
    }
}
