//! The keyboard, and the page that explains it.

use super::look::widgets;
use egui::{Context, Id, Key, Modal, Modifiers};

const KEYS: &[(&str, &str)] = &[
    ("1, 2, 3", "Explore, Sweep, Answers"),
    ("G", "The gallery"),
    ("Ctrl+O", "Open a model, a lesson, an experiment or results"),
    ("E", "Edit the model"),
    ("Ctrl+Z, Ctrl+Shift+Z", "Undo and redo an edit"),
    ("Ctrl+S, Ctrl+Shift+S", "Save the model, or save it as another file"),
    ("N", "The next step of a lesson"),
    ("Space", "Play or pause"),
    (", and .", "Step back and forward"),
    ("Home", "Go to the start"),
    ("V", "The next variant"),
    ("R", "Reset the knobs"),
    ("P", "Pin or unpin the baseline"),
    ("W", "Switch between the plots and the tasks' waterfalls"),
    ("Ctrl+Enter", "Run the sweep, or ask the question"),
    ("Tab, then ← and →", "Reach a knob and turn it"),
    ("Ctrl+scroll", "Zoom the plots or the diagram"),
    ("L", "Copy a link, in a browser"),
    ("B", "Show or hide the side bar"),
    ("T", "Light or dark"),
    ("Ctrl++, Ctrl+−, Ctrl+0", "Larger, smaller, normal size"),
    ("F1", "This list"),
];

/// Whether a plain key was pressed, other than to type, to press a button or while a dialog is up.
pub fn pressed(context: &Context, key: Key) -> bool {
    let (focused, covered) = context.memory(|memory| (memory.focused(), memory.top_modal_layer().is_some()));
    let on_a_button =
        focused.and_then(|id| context.read_response(id)).is_some_and(|widget| !widget.sense.senses_drag());
    let taken = covered || context.text_edit_focused() || key == Key::Space && on_a_button;
    !taken && context.input_mut(|input| input.modifiers.is_none() && input.consume_key(Modifiers::NONE, key))
}

/// Whether a key was pressed with Ctrl, or with Command on a Mac.
pub fn commanded(context: &Context, key: Key) -> bool {
    context.input_mut(|input| input.consume_key(Modifiers::COMMAND, key))
}

/// Lists the keys. Returns whether to go on showing them.
pub fn show(context: &Context) -> bool {
    let modal = Modal::new(Id::unique("keys")).show(context, |ui| {
        ui.heading("Keyboard");
        egui::ScrollArea::vertical().max_height(context.content_rect().height() - 140.0).show(ui, |ui| {
            egui::Grid::new("keys").min_row_height(16.0).spacing([24.0, 5.0]).show(ui, |ui| {
                for (keys, effect) in KEYS {
                    ui.label(widgets::title(*keys, 12.5));
                    ui.label(*effect);
                    ui.end_row();
                }
            });
        });
        widgets::Action::new("Close").clicked(ui)
    });
    !(modal.should_close() || modal.inner)
}
