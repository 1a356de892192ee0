//! One pull request's life, told to its end and then cut where the history ends.

mod code;
mod review;

pub(super) use self::code::Original;
use super::clock::{DAY, HOUR, MINUTE, WEEK, time};
use super::dice::Dice;
use super::lines::{
    Base, Change, Detail, Entry, Identity, Item, Label, Line, LineComment, MilestoneName, Object,
    Signature,
};
use super::milestones::Release;
use super::repo::Repo;
use super::staff::{Member, Staff, Team};
use super::{Plan, words};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Person,
    Agent,
    Dependency,
    Release,
}

/// Who opens a pull request, and when.
#[derive(Clone, Copy)]
pub(super) struct Opening<'a> {
    pub at: i64,
    source: Source,
    author: &'a Member,
    /// The team that reviews it.
    team: &'a Team,
    /// The author, or the person who looks after a bot's change.
    driver: &'a Member,
    is_newcomers: bool,
}

impl<'a> Opening<'a> {
    pub(super) fn draw(
        plan: &Plan,
        staff: &'a Staff,
        repo: &Repo,
        week: i64,
        dice: &mut Dice,
    ) -> Self {
        let team = repo.owners(staff, dice);
        let is_visitor = dice.chance(0.08);
        let home = if is_visitor { &staff.teams[dice.index(staff.teams.len())] } else { team };
        let newcomer = staff.newcomer(plan.progress(week), dice);
        let driver = newcomer.unwrap_or_else(|| home.anyone(dice));
        let agent_share = (plan.progress(week) - 0.5).max(0.0) * 0.16;
        let (source, author) = match dice.fraction() {
            ..0.09 => (Source::Dependency, &staff.dependency_bot),
            ..0.105 => (Source::Release, &staff.release_bot),
            draw if draw < 0.105 + agent_share => (Source::Agent, &staff.coding_bot),
            _ => (Source::Person, driver),
        };
        let hours = author.hours;
        let at = match dice.chance(0.04) {
            true => dice.between(week, week + WEEK - 1),
            false => {
                let (first, last) = (hours.worked_by(week), hours.worked_by(week + WEEK) - 1);
                hours.when_worked(dice.between(first, last))
            }
        };
        Self { at, source, author, team, driver, is_newcomers: newcomer.is_some() }
    }
}

pub(super) struct Story<'a, 'd> {
    plan: &'a Plan,
    staff: &'a Staff,
    repo: &'a Repo,
    dice: &'d mut Dice,
    last_id: &'d mut i64,
    opening: Opening<'a>,
    title: String,
    lines: i64,
    milestone: Option<MilestoneName<'a>>,
    events: Vec<Entry<'a>>,
    comments: Vec<LineComment<'a>>,
    /// How far the story has got. Once it is told, the merge or the last close.
    now: i64,
}

impl<'a, 'd> Story<'a, 'd> {
    pub(super) fn tell(
        plan: &'a Plan,
        staff: &'a Staff,
        repo: &'a Repo,
        opening: Opening<'a>,
        last_id: &'d mut i64,
        dice: &'d mut Dice,
    ) -> Self {
        let ((title, label), lines) = match opening.source {
            Source::Dependency => ((words::bump(dice), "dependencies"), dice.around(12, 0.8)),
            Source::Release => (("Prepare the next release".to_owned(), "release"), 30),
            Source::Person | Source::Agent => (words::change(dice), dice.around(85, 1.4)),
        };
        let (events, comments, now) = (Vec::new(), Vec::new(), opening.at);
        let milestone = None;
        let mut story = Self {
            plan,
            staff,
            repo,
            dice,
            last_id,
            opening,
            title,
            lines,
            milestone,
            events,
            comments,
            now,
        };
        story.open(label);
        story.get_ready();
        if story.be_reviewed() {
            story.merge();
        } else {
            story.fade();
        }
        story
    }

    fn is_routine(&self) -> bool {
        matches!(self.opening.source, Source::Dependency | Source::Release)
    }

    fn open(&mut self, label: &'static str) {
        let Opening { at, author, driver, .. } = self.opening;
        for _ in 0..if self.is_routine() { 1 } else { self.dice.between(1, 5) } {
            let before = self.dice.around(HOUR, 1.2);
            self.commit(at - before);
        }
        if self.is_routine() || self.dice.chance(0.8) {
            self.act(at + 1, "labeled", author, Some(Object::Label(Label { name: label })));
        }
        if label == "bug" && self.dice.chance(0.12) {
            self.act(at + 2, "labeled", author, Some(Object::Label(Label { name: "urgent" })));
        }
        if self.dice.chance(0.45) {
            self.act(at + 2, "assigned", author, Some(Object::Assignee(driver)));
        }
        let staff = self.staff;
        // In the demo it must be noticed, but not make a whole team's first responses instant.
        let previews = if self.plan.is_demo() { 0.3 } else { 0.97 };
        let previews = if self.repo.index % 5 == 1 { previews } else { 0.0 };
        let bots = [
            (&staff.unmarked_bot, previews, 7),
            (&staff.ci_bot, 0.5, 90),
            (&staff.coverage_bot, 0.4, 500),
        ];
        for (bot, share, seconds) in bots {
            if self.dice.chance(share) {
                let after = self.dice.around(seconds, 0.3);
                self.comment(at + after, bot, "Report ready.");
            }
        }
    }

    fn get_ready(&mut self) {
        let Opening { source, driver, .. } = self.opening;
        if source == Source::Agent || source == Source::Person && self.dice.chance(0.24) {
            for _ in 0..self.dice.between(1, 3) {
                self.now = self.after_work(driver, 2 * HOUR, 1.3);
                self.commit(self.now);
            }
            self.now += self.dice.around(5 * MINUTE, 0.8);
            self.act(self.now, "ready_for_review", driver, None);
        }
        let adoption = ((self.plan.progress(self.now) - 0.45) * 2.5).clamp(0.0, 0.65);
        if !self.is_routine() && self.dice.chance(adoption) {
            let (at, remarks) = (self.now + self.dice.around(3 * MINUTE, 0.4), self.dice.index(4));
            self.review(at, &self.staff.review_bot, "COMMENTED", remarks);
        }
    }

    fn merge(&mut self) {
        let Opening { driver, team, is_newcomers, .. } = self.opening;
        let driver = if is_newcomers { &team.members[0] } else { driver };
        let merger = if self.repo.index % 3 == 2 && self.dice.chance(0.85) {
            self.now += self.dice.around(18 * MINUTE, 0.5);
            self.comment(self.now - 1, &self.staff.merge_bot, "Queued.");
            &self.staff.merge_bot
        } else {
            let is_held = self.dice.chance(0.07);
            self.now = self.after_work(driver, if is_held { 25 * HOUR } else { 25 * MINUTE }, 1.2);
            driver
        };
        if self.staff.teams[0].members.iter().any(|member| member.is(self.opening.driver)) {
            self.now = self.plan.after_stall(self.now);
        }
        self.act(self.now, "merged", merger, None);
        self.act(self.now, "closed", merger, None);
    }

    /// Nobody comes back to it.
    fn fade(&mut self) {
        let closer = if self.dice.chance(0.5) {
            let stale_bot = &self.staff.stale_bot;
            self.now += 45 * DAY;
            self.comment(self.now, stale_bot, "No activity for 45 days.");
            self.act(self.now, "labeled", stale_bot, Some(Object::Label(Label { name: "stale" })));
            self.now += 14 * DAY;
            stale_bot
        } else {
            self.now = self.after_work(self.opening.driver, 30 * HOUR, 1.3);
            self.opening.driver
        };
        self.act(self.now, "closed", closer, None);
    }

    /// Puts it into the release, or not. One that the release would not wait for stays out.
    pub(super) fn joins(&mut self, release: &'a Release) -> bool {
        let ends_in_time = self.now <= release.waits_until(self.opening.at);
        let joins = ends_in_time && !self.is_routine() && self.dice.chance(0.22);
        if joins {
            self.milestone = Some(release.name());
            let object = Some(Object::Milestone(release.name()));
            self.act(self.opening.at, "milestoned", self.opening.driver, object);
        }
        joins
    }

    pub(super) fn is_closed(&self) -> bool {
        self.last_of(&["closed", "reopened"]).is_some_and(|entry| entry.event == "closed")
    }

    fn last_of(&self, kinds: &[&str]) -> Option<&Entry<'a>> {
        let happened = self.events.iter().filter(|entry| entry.at <= self.plan.end());
        happened.filter(|entry| kinds.contains(&entry.event)).max_by_key(|entry| entry.at)
    }

    pub(super) fn into_line(mut self, number: i32, earlier: &mut Vec<Original>) -> Line<'a> {
        let deletions = (self.lines as f64 * self.dice.fraction() * 0.6) as i64;
        let base = if self.dice.chance(0.06) { "stable" } else { "main" };
        let extras = self.extras(number, base, earlier);
        const DRAFTING: [&str; 2] = ["ready_for_review", "convert_to_draft"];
        let began_as_draft = self.events.iter().find(|entry| DRAFTING.contains(&entry.event));
        let began_as_draft = began_as_draft.is_some_and(|entry| entry.event == "ready_for_review");
        let draft =
            self.last_of(&DRAFTING).map_or(began_as_draft, |e| e.event == "convert_to_draft");
        let closed_at = self.last_of(&["closed"]).filter(|_| self.is_closed()).map(|e| time(e.at));
        let merge = self.last_of(&["merged"]).and_then(|entry| match entry.detail {
            Detail::Action { actor, created_at, .. } => Some((created_at, actor)),
            _ => None,
        });
        let end = self.plan.end();
        self.events.retain(|entry| entry.at <= end);
        self.events.sort_by_key(|entry| entry.at);
        self.comments.retain(|comment| comment.created_at.timestamp() <= end);
        let labels = self.events.iter().filter_map(|entry| match entry.detail {
            Detail::Action { object: Some(Object::Label(label)), .. } => Some(label),
            _ => None,
        });
        let change = Change {
            merged_at: merge.map(|(at, _)| at),
            merged_by: merge.map(|(_, by)| by),
            merge_commit_sha: merge
                .filter(|_| self.plan.is_demo())
                .map(|_| super::delivery::merge_commit(self.repo.id(), number)),
            draft,
            base: Base { name: base, repo: Identity { id: self.repo.id() } },
            labels: labels.collect(),
            additions: self.lines - deletions,
            deletions,
            head: extras.head,
            body: extras.body,
            mergeable: extras.has_conflict.then_some(false),
        };
        let pull = Item {
            number,
            html_url: format!("{}/pull/{number}", self.repo.url),
            title: self.title,
            user: self.opening.author,
            state: if closed_at.is_some() { "closed" } else { "open" },
            created_at: time(self.opening.at),
            updated_at: time(self.events.iter().fold(self.opening.at, |at, e| at.max(e.at))),
            closed_at,
            state_reason: None,
            milestone: self.milestone,
            change: Some(change),
        };
        Line {
            files: extras.files,
            check_runs: extras.check_runs,
            ..Line::pull(pull, self.events, self.comments)
        }
    }

    /// When someone has put in about this much work from now. A few work out of hours.
    fn after_work(&mut self, who: &Member, median: i64, spread: f64) -> i64 {
        let work = self.dice.around(median, spread) + MINUTE;
        if self.dice.chance(0.06) { self.now + work } else { who.hours.after(self.now, work) }
    }

    fn next_id(&mut self) -> i64 {
        *self.last_id += 1;
        *self.last_id
    }

    fn act(&mut self, at: i64, event: &'static str, by: &'a Member, object: Option<Object<'a>>) {
        self.events.push(Entry::action(at, event, by, object));
    }

    fn commit(&mut self, at: i64) {
        let sha = format!("{:012x}", self.dice.between(0, (1 << 48) - 1));
        let detail = Detail::Commit { sha, message: None, committer: Signature { date: time(at) } };
        self.events.push(Entry { at, event: "committed", detail });
    }

    fn comment(&mut self, at: i64, user: &'a Member, body: &'static str) {
        let detail = Detail::Comment { id: self.next_id(), user, created_at: time(at), body };
        self.events.push(Entry { at, event: "commented", detail });
    }

    /// Returns the review's id.
    fn review(&mut self, at: i64, user: &'a Member, state: &'static str, remarks: usize) -> i64 {
        let (review_id, when) = (self.next_id(), time(at));
        let detail = Detail::Review { id: review_id, user, submitted_at: when, state };
        self.events.push(Entry { at, event: "reviewed", detail });
        // The author's remarks answer the latest threads.
        let is_reply = user.is(self.opening.author);
        for _ in 0..remarks {
            let is_answered =
                |id| self.comments.iter().any(|comment| comment.in_reply_to_id == Some(id));
            let mut threads =
                self.comments.iter().filter(|comment| is_reply && comment.in_reply_to_id.is_none());
            let in_reply_to_id =
                threads.rfind(|thread| !is_answered(thread.id)).map(|thread| thread.id);
            let id = self.next_id();
            let remark = LineComment {
                id,
                pull_request_review_id: review_id,
                in_reply_to_id,
                user,
                created_at: when,
            };
            self.comments.push(remark);
        }
        review_id
    }
}
