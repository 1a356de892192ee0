//! The standup as sections of lines.

use super::{Digest, Line, MOST_LINES, Rest, Section};
use crate::charts::catalog;
use crate::model::{PullState, Query, Range};
use crate::reports::Resolved;
use crate::reports::milestones::Progress;
use crate::reports::pulls::{Few, Pull};
use crate::reports::queue::{QueueSection, Waiting};
use crate::reports::standup::Standup;
use crate::words::{self, Link};

struct Writer<'a> {
    standup: &'a Standup,
    /// The filter without the standup's days.
    undated: Query,
}

impl Digest {
    /// Markdown, which carries two charts where there is a server to draw them.
    pub(crate) fn with_charts(&self, filter: &Resolved, origin: Option<&str>) -> String {
        let query = filter.live().chosen().without(&["from", "to"]).with("range", Range::Days28);
        let picture = |name| {
            let (origin, label) = (origin?, catalog::label(name));
            Some(format!(
                "\n[![{label}]({origin}/charts/{name}.png{query})]({origin}/charts/{name}{query})\n"
            ))
        };
        self.markdown(origin)
            + &String::from_iter(["queue", "time-to-merge"].into_iter().filter_map(picture))
    }

    pub(crate) fn new(standup: &Standup) -> Self {
        let (filter, data) = (&standup.context.filter, &standup.context.data);
        let writer = Writer { standup, undated: filter.live().without(&["from", "to"]) };
        let fresh = words::data_end(&standup.context).map(|end| format!(" · data up to {end}"));
        Self {
            title: format!("Standup, {}", filter.to.format("%A %-d %B %Y")),
            scope: format!(
                "{} · since {}{}",
                words::scope(&standup.context),
                filter.from.format("%A %-d %B"),
                fresh.unwrap_or_default()
            ),
            is_generated: data.generated,
            sections: writer
                .usual()
                .into_iter()
                .chain(writer.news().into_iter().filter(|section| section.total > 0))
                .collect(),
            path: format!("/standup{}", writer.undated.and("since", filter.from)),
            action: "Open the standup",
        }
    }
}

impl Writer<'_> {
    /// The sections that every standup has.
    fn usual(&self) -> Vec<Section> {
        let Standup { context, merged, opened, moved, overloaded, milestones_at_risk, .. } =
            self.standup;
        let mut sections =
            vec![self.listed("Merged", merged, "merged"), self.listed("Opened", opened, "opened")];
        sections.extend(self.stuck());
        let people = overloaded.iter().take(MOST_LINES).map(|person| Line {
            text: person.login.clone(),
            detail: words::plural(person.pending, "pending request"),
            path: format!("{}{}", Link::person_path(&person.login), self.undated),
            url: None,
        });
        let by_load = format!("/reviewers{}", self.undated.clone().and("sort", "pending"));
        let nobody = if context.data.individuals_hidden {
            "Figures about individuals are hidden."
        } else {
            "Nobody is overloaded."
        };
        let moved = self.waiting("Moved", moved, Query::default().and("moved_since", self.start()));
        let at_risk = self.milestones("Milestones at risk", milestones_at_risk, Line::of_milestone);
        sections.extend([
            self.or_nothing(moved, "No older pull request changed hands."),
            Section {
                none: nobody.to_owned(),
                ..Section::new("Overloaded", people.collect(), overloaded.len(), by_load)
            },
            Section { none: "No milestone is known to be at risk.".to_owned(), ..at_risk },
        ]);
        sections
    }

    /// The sections that a standup has only when there is something in them.
    fn news(&self) -> Vec<Section> {
        let Standup { closed, unstuck, newly_dormant, unanswered, milestones_moved, .. } =
            self.standup;
        let freed = |pull: &Pull| match pull.waiting_on.filter(|_| pull.state == PullState::Open) {
            Some(turn) => format!("now {}", words::whose_turn(turn)),
            None => "merged".to_owned(),
        };
        let moves = |milestone: &Progress, query: &Query| Line {
            detail: format!("{} · {}", milestone.repo, words::milestones::moves(milestone)),
            ..Line::of_milestone(milestone, query)
        };
        let mut sections = vec![
            self.listed("Closed", closed, "closed"),
            Section {
                link: None,
                ..Section::new("Unstuck", self.lines(unstuck, freed), unstuck.total, String::new())
            },
            self.waiting(
                "Newly dormant",
                newly_dormant,
                Query::default().and("dormant", true).and("newly_since", self.start()),
            ),
            self.milestones("Milestones that moved", milestones_moved, moves),
        ];
        let section = Query::default().and("section", QueueSection::Unanswered);
        sections.extend(
            unanswered.as_ref().map(|few| self.waiting("Dormant and unanswered", few, section)),
        );
        sections
    }

    fn stuck(&self) -> Vec<Section> {
        let Standup { stuck, team_stuck, newly_stuck, dormant, .. } = self.standup;
        let flagged = |name| Query::default().and(name, true);
        let section = |heading, few, owed: Option<bool>| Section {
            rest: Rest::StuckForLonger,
            none: "Nothing is past its target.".to_owned(),
            ..self.waiting(heading, few, flagged("stuck").and_all("owed", owed))
        };
        let mut sections = match team_stuck {
            None => vec![section("Stuck", stuck, None)],
            Some(team) => vec![
                section("Stuck with the team", &team.owed, Some(true)),
                section("Stuck elsewhere", &team.elsewhere, Some(false)),
            ],
        };
        let remarks = [
            (newly_stuck, "newly stuck", flagged("stuck").and("newly_since", self.start())),
            (dormant, "dormant, counted apart", flagged("dormant")),
        ];
        let remarks = remarks.into_iter().filter(|remark| *remark.0 > 0);
        sections[0].remarks.extend(remarks.map(|(count, what, picks)| {
            (format!("{} {what}", words::count(*count as i64)), self.queue(picks))
        }));
        sections
    }

    fn start(&self) -> String {
        let filter = &self.standup.context.filter;
        filter.days().window(filter.tz).start.format("%FT%TZ").to_string()
    }

    fn or_nothing(&self, section: Section, text: &str) -> Section {
        match self.standup.context.ends_before_window() {
            Some(_) => {
                Section { none: words::PAST_THE_DATA.to_owned(), rest: Rest::Uncounted, ..section }
            }
            None => Section { none: text.to_owned(), ..section },
        }
    }

    fn queue(&self, picks: Query) -> String {
        let with_owed = self.standup.team_stuck.as_ref().map(|_| true);
        format!("/queue{}", self.undated.clone().and_all("with_owed", with_owed).join(&picks))
    }

    fn lines(&self, few: &Few<Pull>, detail: impl Fn(&Pull) -> String) -> Vec<Line> {
        few.pulls
            .iter()
            .take(MOST_LINES)
            .map(|pull| Line::of_pull(pull, &detail(pull), &self.undated))
            .collect()
    }

    fn listed(&self, heading: &'static str, few: &Few<Pull>, dated: &str) -> Section {
        let lines = self.lines(few, |pull| words::owner(pull).unwrap_or(words::SOMEONE.into()));
        let section = Section {
            link: Link::list(
                self.standup.context.filter.dated().and("dated", dated),
                few.total as i64,
            ),
            ..Section::new(heading, lines, few.total, String::new())
        };
        self.or_nothing(section, &format!("Nothing was {dated}."))
    }

    fn waiting(&self, heading: &'static str, few: &Few<Waiting>, picks: Query) -> Section {
        let filter = &self.standup.context.filter;
        let line = |row: &Waiting| {
            let is_new = row.stuck
                && row.past_target_since.is_some_and(|at| filter.day_of(at) >= filter.from);
            let line = Line::of_waiting(row, filter, &self.undated);
            Line { detail: line.detail + if is_new { " · new" } else { "" }, ..line }
        };
        Section::new(
            heading,
            few.pulls.iter().take(MOST_LINES).map(line).collect(),
            few.total,
            self.queue(picks),
        )
    }

    fn milestones(
        &self,
        heading: &'static str,
        all: &[Progress],
        line: impl Fn(&Progress, &Query) -> Line,
    ) -> Section {
        let lines = all.iter().take(MOST_LINES).map(|milestone| line(milestone, &self.undated));
        Section::new(heading, lines.collect(), all.len(), format!("/milestones{}", self.undated))
    }
}

impl Line {
    /// `query` is the filter that its link keeps.
    pub(super) fn of_waiting(row: &Waiting, filter: &Resolved, query: &Query) -> Self {
        let (waited, why) = (
            words::waited(row, filter.clock),
            words::why(&row.holders, row.pull.blocked_by, row.pull.waiting_on),
        );
        let whom = words::holders(&row.holders, row.since, filter.clock);
        let detail = match row
            .pull
            .waiting_on
            .filter(|_| row.holders.iter().all(|hold| words::is_later(hold, row.since)))
        {
            _ if row.pull.blocked_by.is_some() => format!("{waited}, blocked: {why}"),
            // Nobody who holds it now has held it for all of this wait.
            Some(turn) if !row.holders.is_empty() => {
                format!("{waited} {}, now {whom}, {why}", words::whose_turn(turn))
            }
            _ => format!("{waited} on {whom}, {why}"),
        };
        Self::of_pull(&row.pull, &detail, query)
    }
}
