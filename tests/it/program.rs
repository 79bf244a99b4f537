//! Runs the built program in a folder of its own.

use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

/// One worker at half load, with 100 tasks a run.
pub const QUEUE: &str = r#"(
    duration: "20s",
    clients: {"web": (arrivals: Poisson(rate: 5), work: [Call(name: "ask", to: "api")])},
    services: {"api": (workers: 1, work: [Busy(Exp(mean: "100ms"))])},
    variants: {"roomy": (set: {"services.api.workers": 4})},
)"#;

pub struct Folder(tempfile::TempDir);

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

impl Folder {
    /// A new folder that holds [`QUEUE`] as `queue.ron`.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("queue.ron", QUEUE);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The program with these arguments, split as a shell would, and with no display.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_surgelab"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        for variable in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "CLICOLOR_FORCE", "NO_COLOR"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn run(&self, arguments: &str) -> Ran {
        let output = self.command(arguments).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, errors }
    }

    /// What a command prints, if it exits with 0.
    #[track_caller]
    pub fn out(&self, arguments: &str) -> String {
        let ran = self.run(arguments);
        assert_eq!(ran.status, 0, "{arguments}\n{}{}", ran.out, ran.errors);
        ran.out
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.out(&format!("{arguments} --format json"))).unwrap()
    }

    /// Requires a command to be refused as bad input, with these words in its message and no result.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, words: &str) {
        let ran = self.run(arguments);
        assert!(ran.status == 2 && ran.errors.contains(words), "{arguments}: exit {}\n{}", ran.status, ran.errors);
        assert_eq!(ran.out, "", "{arguments}");
    }
}
