//! The people, teams and bots of the generated company.

use serde::Serialize;

use super::clock::{HOUR, Hours, MINUTE};
use super::dice::Dice;
use super::{Plan, words};

const TEAM_SIZE: usize = 7;
const DEMO_NEWCOMERS: usize = 300;
/// Hours east of UTC.
const OFFICES: [i64; 6] = [0, 1, -5, 1, -8, 2];

/// An account, as the REST API writes it.
#[derive(Debug, Serialize)]
pub(super) struct Member {
    login: String,
    id: usize,
    #[serde(rename = "type")]
    kind: &'static str,
    #[serde(skip)]
    pub hours: Hours,
    /// How long they take to get to a review, against the usual.
    #[serde(skip)]
    pub delay: f64,
}

impl Member {
    /// Their place in their team.
    pub(super) fn seat(&self) -> usize {
        self.id.saturating_sub(1_000) % TEAM_SIZE
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

pub(super) struct Team {
    pub slug: String,
    /// The first is its lead, whom everyone asks.
    pub members: Vec<Member>,
}

pub(super) struct Staff {
    pub teams: Vec<Team>,
    /// People in no team, who each contribute for a short while. They arrive in this order.
    pub newcomers: Vec<Member>,
    pub dependency_bot: Member,
    pub coding_bot: Member,
    pub review_bot: Member,
    pub ci_bot: Member,
    pub coverage_bot: Member,
    pub merge_bot: Member,
    pub stale_bot: Member,
    pub release_bot: Member,
    /// An ordinary account that a script uses, and that no list knows.
    pub unmarked_bot: Member,
}

impl Staff {
    pub(super) fn new(plan: &Plan) -> Self {
        let dice = &mut Dice::new(plan.seed, 0);
        let people = (plan.pulls as usize / 100)
            .clamp(if plan.is_demo() { 8 } else { 4 } * TEAM_SIZE, 100_000);
        let team = |team: usize| {
            let member = |seat: usize| {
                let index = team * TEAM_SIZE + seat;
                let office = if dice.chance(0.8) { OFFICES[team % 6] } else { dice.pick(&OFFICES) };
                let starts = (9 - office) * HOUR + dice.between(-60, 45) * MINUTE;
                let delay = if index == 0 { 3.0 } else { dice.factor(0.4) };
                let (login, hours) = (words::login(index), Hours { starts });
                Member { login, id: 1_000 + index, kind: "User", hours, delay }
            };
            Team { slug: words::team(team), members: (0..TEAM_SIZE).map(member).collect() }
        };
        let bot = |id, login: &str| Member {
            login: login.to_owned(),
            id,
            kind: if login.ends_with("[bot]") { "Bot" } else { "User" },
            hours: Hours { starts: 5 * HOUR },
            delay: 0.0,
        };
        let teams = Vec::from_iter((0..people.div_ceil(TEAM_SIZE)).map(team));
        let newcomer = |place: usize| {
            let index = teams.len() * TEAM_SIZE + place;
            let hours = Hours { starts: (9 - OFFICES[place % 6]) * HOUR };
            Member {
                login: words::login(index),
                id: 1_000 + index,
                kind: "User",
                hours,
                delay: 1.0,
            }
        };
        let newcomers = if plan.is_demo() { DEMO_NEWCOMERS } else { 0 };
        Self {
            newcomers: (0..newcomers).map(newcomer).collect(),
            teams,
            dependency_bot: bot(1, "dependabot[bot]"),
            coding_bot: bot(2, "copilot-swe-agent[bot]"),
            review_bot: bot(3, "coderabbitai[bot]"),
            ci_bot: bot(4, "github-actions[bot]"),
            coverage_bot: bot(5, "codecov[bot]"),
            merge_bot: bot(6, "mergify[bot]"),
            stale_bot: bot(7, "stale[bot]"),
            release_bot: bot(8, "release-please[bot]"),
            unmarked_bot: bot(9, "acme-previews"),
        }
    }
}

impl Staff {
    /// Now and then, one of the newcomers who are around at this point of the history, from 0 to 1.
    pub(super) fn newcomer(&self, progress: f64, dice: &mut Dice) -> Option<&Member> {
        const AROUND: usize = 12;
        let first = (progress * self.newcomers.len().checked_sub(AROUND)? as f64) as usize;
        dice.chance(0.09).then(|| &self.newcomers[first + dice.index(AROUND)])
    }
}

impl Team {
    /// Some members do much more than others.
    pub(super) fn anyone(&self, dice: &mut Dice) -> &Member {
        &self.members[dice.pick(&[0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 5, 6])]
    }

    pub(super) fn anyone_but(&self, other: &Member, dice: &mut Dice) -> &Member {
        loop {
            let member = self.anyone(dice);
            if !member.is(other) {
                return member;
            }
        }
    }
}
