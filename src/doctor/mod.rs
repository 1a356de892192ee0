//! Checks of what a first user gets wrong, for `turnaround doctor` and the set-up page. They change
//! nothing, and their findings hold no secret.

pub(crate) mod forges;
pub(crate) mod server;
pub(crate) mod settings;

use std::fmt::Display;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Level {
    Ok,
    /// Turnaround works, but not as well as it could.
    Warning,
    Failure,
}

pub(crate) struct Finding {
    pub level: Level,
    pub subject: String,
    pub text: String,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub all: Vec<Finding>,
    /// It is called with each finding as it is made.
    pub listener: Option<fn(&Finding)>,
}

impl Findings {
    fn add(&mut self, level: Level, subject: &str, text: String) {
        let finding = Finding { level, subject: subject.to_owned(), text };
        self.listener.inspect(|listener| listener(&finding));
        self.all.push(finding);
    }

    pub(crate) fn ok(&mut self, subject: &str, text: impl Display) {
        self.add(Level::Ok, subject, text.to_string());
    }

    pub(crate) fn warn(&mut self, subject: &str, text: impl Display) {
        self.add(Level::Warning, subject, text.to_string());
    }

    pub(crate) fn fail(&mut self, subject: &str, error: impl Into<anyhow::Error>) {
        self.add(Level::Failure, subject, crate::base::errors::one_line(&error.into()));
    }

    /// Reports a failure, and hands on a success.
    pub(crate) fn check<T>(
        &mut self,
        subject: &str,
        result: Result<T, impl Into<anyhow::Error>>,
    ) -> Option<T> {
        result.map_err(|error| self.fail(subject, error)).ok()
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &Finding> {
        self.all.iter().filter(|finding| finding.level == Level::Failure)
    }
}
