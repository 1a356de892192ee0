//! Mistakes that show only when several values are read together.

use std::collections::HashSet;

use lettre::Address;

use super::{
    Agreement, Alert, Content, Destination, DestinationKind, Person, Schedule, Service, Settings,
    Source, Watched, WorkRule,
};

const LONGEST_NAME: usize = 100;

/// What is wrong with one field of one entry in a list of the settings.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{section}, {field}: {cause}")]
pub(crate) struct Mistake {
    pub section: &'static str,
    pub index: usize,
    pub field: &'static str,
    pub cause: String,
}

/// The field, and the cause.
type Checked = Result<(), (&'static str, String)>;

fn require(holds: bool, field: &'static str, cause: impl Into<String>) -> Checked {
    if holds { Ok(()) } else { Err((field, cause.into())) }
}

/// Checks each entry, and that no two have the same key.
fn each<T>(
    (section, entries): (&'static str, &[T]),
    (key_field, key_of): (&'static str, impl Fn(&T) -> String),
    check: impl Fn(&T) -> Checked,
) -> Result<(), Mistake> {
    let mut keys = HashSet::new();
    entries.iter().enumerate().try_for_each(|(index, entry)| {
        check(entry)
            .and_then(|()| {
                require(
                    keys.insert(key_of(entry)),
                    key_field,
                    format!("an earlier entry has this {key_field}"),
                )
            })
            .map_err(|(field, cause)| Mistake { section, index, field, cause })
    })
}

fn name(text: &str) -> Checked {
    let fits = !text.trim().is_empty() && text.chars().count() <= LONGEST_NAME;
    require(
        fits && !text.contains(char::is_control),
        "name",
        format!("write a name of 1 to {LONGEST_NAME} characters"),
    )
}

fn service(service: &Service) -> Checked {
    name(&service.name)?;
    let is_repo = Source::named(&service.repo).is_some() && !service.repo.ends_with('*');
    require(
        is_repo,
        "repo",
        format!("{:?} is not a repository: write \"owner/name\"", service.repo),
    )
}

fn email(field: &'static str, text: &str) -> Checked {
    require(
        text.trim().parse::<Address>().is_ok(),
        field,
        format!("{:?} is not an email address", text.trim()),
    )
}

fn is_slack_id(text: &str, initials: &[char]) -> bool {
    text.starts_with(initials)
        && text.len() > 1
        && text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

impl Settings {
    pub(crate) fn check(&self) -> Result<(), Mistake> {
        let destinations = ("destinations", &*self.destinations);
        each(destinations, ("name", |one: &Destination| one.name.to_lowercase()), destination)?;
        each(destinations, ("id", Destination::secret_name), |_| Ok(()))?;
        each(
            ("schedules", &self.schedules),
            ("name", |schedule: &Schedule| schedule.name.clone()),
            |schedule| self.check_schedule(schedule),
        )?;
        each(
            ("people", &self.people),
            ("login", |person: &Person| person.login.to_lowercase()),
            |entry| person(entry).and_then(|()| self.check_accounts(entry)),
        )?;
        let subject = |agreement: &Agreement| {
            format!("{} {} {:?}", agreement.team.to_lowercase(), agreement.rule, agreement.from)
        };
        each(("agreements", &self.agreements), ("from", subject), agreement).map_err(
            |mistake| match mistake.field {
                "from" => Mistake {
                    cause: "this team already has this rule from that day".to_owned(),
                    ..mistake
                },
                _ => mistake,
            },
        )?;
        each(("work", &self.work), ("kind", |rule: &WorkRule| format!("{rule:?}")), work_rule)?;
        let key = |service: &Service| format!("{} {}", service.repo, service.name).to_lowercase();
        each(("services", &self.services), ("name", key), service)?;
        each(("alerts", &self.alerts), ("name", |alert: &Alert| alert.name.clone()), |alert| {
            self.check_alert(alert)
        })
    }

    fn check_accounts(&self, person: &Person) -> Checked {
        person.also.iter().try_for_each(|login| {
            require(is_login(login), "also", format!("{login:?} is not a login"))?;
            let has_it =
                |other: &&Person| other.logins().any(|own| own.eq_ignore_ascii_case(login));
            let other = self.people.iter().filter(has_it).find(|other| other.login != person.login);
            other.map_or(Ok(()), |other| {
                Err(("also", format!("{login} is listed under {} too", other.login)))
            })
        })
    }

    fn check_destination(&self, name: &str) -> Checked {
        require(
            self.destination(name).is_some(),
            "destination",
            format!("no destination is called {name:?}"),
        )
    }

    fn check_schedule(&self, schedule: &Schedule) -> Checked {
        name(&schedule.name)?;
        require(schedule.time.0 < 24 * 60, "time", "write midnight as \"00:00\"")?;
        self.check_destination(&schedule.destination)?;
        require(
            schedule.lead.is_none() || schedule.send != Content::Board,
            "send",
            "a lead's schedule cannot send a board",
        )?;
        let is_id = |id: &String| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        match schedule.send {
            Content::Board => require(
                schedule.board.as_ref().is_some_and(is_id),
                "board",
                "name the board by the last part of its address",
            ),
            _ => require(
                schedule.board.is_none(),
                "board",
                "only a schedule that sends a board takes one",
            ),
        }
    }

    fn check_alert(&self, alert: &Alert) -> Checked {
        name(&alert.name)?;
        self.check_destination(&alert.destination)?;
        let has_limit = alert.above.is_some() || alert.below.is_some();
        if alert.when != Watched::Metric {
            return require(
                alert.metric.is_none() && !has_limit,
                "metric",
                "an alert on milestones or findings takes no metric and no limit",
            );
        }
        let metric = alert.metric().map_err(|cause| ("metric", cause))?;
        require(
            alert.above.is_none() || alert.below.is_none(),
            "below",
            "give either above or below",
        )?;
        for (field, limit) in [("above", &alert.above), ("below", &alert.below)] {
            limit
                .as_ref()
                .map(|limit| limit.read(metric.unit))
                .transpose()
                .map_err(|cause| (field, cause))?;
        }
        let cause = format!("{} has no target in the settings, so give a limit", metric.name);
        require(
            has_limit || metric.measure.and_then(|measure| self.targets.of(measure)).is_some(),
            "above",
            cause,
        )
    }
}

fn destination(destination: &Destination) -> Checked {
    name(&destination.name)?;
    let address = &destination.address;
    match destination.kind {
        DestinationKind::Email => address.split(',').try_for_each(|one| email("address", one)),
        DestinationKind::SlackChannel => {
            let is_name = address.strip_prefix('#').is_some_and(|channel| {
                !channel.is_empty() && !channel.contains(char::is_whitespace)
            });
            require(
                is_name || is_slack_id(address, &['C', 'G']),
                "address",
                "write a channel like \"#reviews\", or its id",
            )
        }
        _ => {
            let cause = format!(
                "a webhook's address is a secret, so it goes in {}",
                destination.secret_name()
            );
            require(address.is_empty(), "address", cause)
        }
    }
}

fn agreement(agreement: &Agreement) -> Checked {
    require(!agreement.team.trim().is_empty(), "team", "name a team")?;
    agreement.threshold().map_err(|cause| ("limit", cause))?;
    agreement.share().map(drop).map_err(|cause| ("goal", cause))
}

fn work_rule(rule: &WorkRule) -> Checked {
    name(&rule.kind).map_err(|(_, cause)| ("kind", cause))?;
    require(
        !rule.is_empty(),
        "kind",
        "give at least one label, prefix, branch or path for this kind",
    )
}

fn is_login(text: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:/".contains(&byte))
}

fn person(person: &Person) -> Checked {
    require(is_login(&person.login), "login", format!("{:?} is not a login", person.login))?;
    let advice = "write the member id, like \"U012AB3CD\". Slack has it under \"Copy member ID\" in a profile";
    require(person.slack.as_ref().is_none_or(|id| is_slack_id(id, &['U', 'W'])), "slack", advice)?;
    person.email.as_ref().map_or(Ok(()), |address| email("email", address))
}
