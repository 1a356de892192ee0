//! Runs the real binary.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::{Server, eventually};

pub const BINARY: &str = env!("CARGO_BIN_EXE_turnaround");

/// Everything else in the developer's environment, such as `GITHUB_TOKEN`, is kept out.
const INHERITED: [&str; 5] =
    ["PATH", "TMPDIR", "LD_LIBRARY_PATH", "TURNAROUND_POSTGRES", "LLVM_PROFILE_FILE"];

/// The binary with no database chosen, in an empty home and working folder of its own.
pub fn cli() -> Cli {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(BINARY);
    command.env_clear().env("HOME", home.path()).current_dir(home.path());
    command.envs(INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    // A test that forgets its fake must not reach the real GitHub.
    command.env("GITHUB_API_URL", "http://127.0.0.1:1");
    // Where Postgres had to be downloaded, share that copy.
    if let Some(cache) = dirs::cache_dir().filter(|_| !nix::unistd::geteuid().is_root()) {
        command.env("TURNAROUND_CACHE_DIR", cache.join("turnaround"));
    }
    Cli { command, args: Vec::new(), home }
}

pub struct Cli {
    command: Command,
    args: Vec<OsString>,
    home: TempDir,
}

impl Cli {
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().to_owned());
        self
    }

    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn current_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// Gives the command a settings file that holds `toml`.
    pub fn config(self, toml: &str) -> Self {
        let path = self.home.path().join("settings.toml");
        fs::write(&path, toml).unwrap();
        self.env("TURNAROUND_CONFIG", path)
    }

    /// Runs to the end.
    pub async fn run(self) -> Output {
        self.spawn().wait().await
    }

    pub fn spawn(mut self) -> Process {
        let log = |name| File::create(self.home.path().join(name)).unwrap();
        self.command.args(&self.args).stdin(Stdio::null());
        let child = self.command.stdout(log("stdout")).stderr(log("stderr")).spawn().unwrap();
        Process { child, home: self.home }
    }

    /// Runs `serve` with the arguments given so far, on a free port unless `--listen` is among
    /// them, and waits until it has printed its address.
    pub async fn serve(mut self) -> Server {
        self.args.insert(0, "serve".into());
        Server::once_ready(self.env("TURNAROUND_LISTEN", "127.0.0.1:0").spawn()).await
    }
}

/// A running command. Dropping it kills it.
pub struct Process {
    child: Child,
    home: TempDir,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        self.read("stdout")
    }

    /// What it has logged so far.
    pub fn stderr(&self) -> String {
        self.read("stderr")
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    pub fn signal(&mut self, signal: Signal) {
        if self.is_running() {
            kill(Pid::from_raw(self.id().try_into().unwrap()), signal).unwrap();
        }
    }

    pub async fn wait(mut self) -> Output {
        eventually("the command ends", async || !self.is_running()).await;
        Output { status: self.child.wait().unwrap(), stdout: self.stdout(), stderr: self.stderr() }
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.home.path().join(name)).unwrap()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("process {} logged:\n{}", self.id(), self.stderr());
        }
    }
}

#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Asserts that it succeeded.
    #[track_caller]
    pub fn success(self) -> Self {
        assert!(self.status.success(), "{}\n{}{}", self.status, self.stdout, self.stderr);
        self
    }

    /// Asserts that it failed in good order: no panic and no signal.
    #[track_caller]
    pub fn failure(self) -> Self {
        let is_orderly = matches!(self.status.code(), Some(1 | 2));
        assert!(is_orderly, "{}\n{}{}", self.status, self.stdout, self.stderr);
        assert!(!self.stderr.contains("panicked"), "{}", self.stderr);
        self
    }
}
