//! An item's events with the gaps that sources leave filled in.

use std::sync::Arc;

use super::memberships::memberships;
use super::{Participants, Rules, comments, landing, listed, pushes, threads};
use crate::model::{
    ActorId, Code, CodeOwners, Coverage, Event, EventKind, Header, Item, ItemKind, Moment,
    PullState, RepoId, Seen, Size, Time,
};
use crate::settings::DraftMarks;

#[derive(Debug, Clone)]
pub(crate) struct Timeline {
    pub kind: ItemKind,
    /// Agrees with the events on whether and when it ended, and counts a bot's landing as merged.
    pub header: Header,
    /// In order. Each review has its verdict of the time, each line comment is either part of a
    /// review or has become one, and each comment's tone follows the settings.
    pub events: Vec<Event>,
    pub coverage: Coverage,
    /// By GitHub's own flag.
    pub opened_as_draft: bool,
    /// The owner, and since when that is known.
    owner: Option<(ActorId, Time)>,
    /// A page saved as text shows that someone reviewed, but not whether they approved.
    pub(crate) verdicts_known: bool,
    /// When it was opened.
    pub(super) required_approvals: u32,
    /// Each later number of required approvals, with the time from which it applies.
    approval_changes: Vec<(Time, u32)>,
    pub(super) draft_marks: Arc<DraftMarks>,
    pub(crate) code: Code,
    pub(crate) code_owners: Option<Arc<CodeOwners>>,
    pub(super) bot_threads: Vec<threads::Thread>,
    pub(super) is_public: bool,
    /// The date of its earliest commit, whenever that was pushed.
    pub(super) first_commit_at: Option<Time>,
    /// Earlier versions kept assignments, but not their ends.
    pub(super) lists_unassignments: bool,
}

impl Timeline {
    /// `None` for an item that was deleted, or of which only loose events are known.
    pub(crate) fn in_repo(
        repo: RepoId,
        item: &Item,
        rules: &Rules,
        participants: &Participants,
    ) -> Option<Self> {
        let item = &participants.with_main_accounts(participants.with_team_names(repo, item));
        let code_owners = participants.code_owners.get(&repo).cloned();
        let repo = participants.repos.get(&repo).cloned().unwrap_or_default();
        let header = item.header.clone().filter(|header| !is_deleted(header, &item.events))?;
        let events = pushes::apply_push_times(comments::resolve_reviews(&item.events));
        let first_change = events.iter().find_map(|event| match event.kind {
            EventKind::ReadyForReview => Some(true),
            EventKind::ConvertedToDraft => Some(false),
            _ => None,
        });
        let is_draft = header.draft.as_ref().is_some_and(|draft| draft.value);
        let lacks_verdict = |e: &Event| e.kind == EventKind::Reviewed && e.verdict.is_none();
        let mut approval_changes = repo.approval_changes;
        let earlier = approval_changes.extract_if(.., |(at, _)| *at <= header.opened.midpoint());
        let required_approvals = earlier.last().map_or(repo.required_approvals, |(_, count)| count);
        let mut timeline = Self {
            kind: item.kind,
            owner: find_owner(&header, &events, participants),
            header,
            events,
            coverage: item.coverage,
            opened_as_draft: first_change.unwrap_or(is_draft),
            verdicts_known: !item.events.iter().any(lacks_verdict),
            required_approvals,
            approval_changes,
            draft_marks: Arc::clone(&rules.draft_marks),
            code: item.code.clone(),
            first_commit_at: (item.events.iter().find(|event| event.kind == EventKind::Committed))
                .map(|event| event.at.midpoint())
                .into_iter()
                .chain(item.code.first_authored_at)
                .min(),
            code_owners,
            bot_threads: threads::by_bots(&item.events, participants),
            is_public: repo.is_public,
            lists_unassignments: item.source_version >= 2,
        };
        timeline.settle_end();
        timeline.settle_size(rules);
        if timeline.kind == ItemKind::Pull {
            listed::add_listed_requests(&mut timeline);
            comments::apply_settings(&mut timeline.events, item, rules, participants);
            if repo.is_public {
                comments::mark_passers_by(&mut timeline.events, rules, participants);
            }
            landing::recognise(&mut timeline, &rules.settings.merge_bots, participants);
        }
        Some(timeline)
    }

    /// The changes to the number of required approvals during its life.
    pub(crate) fn approval_changes(&self) -> &[(Time, u32)] {
        let is_in_time = |at: Time| self.ended_at().is_none_or(|end| at <= end);
        &self.approval_changes[..self.approval_changes.partition_point(|(at, _)| is_in_time(*at))]
    }

    /// The number of approvals that it needed at its end, or needs now.
    pub(super) fn last_required_approvals(&self) -> u32 {
        self.approval_changes().last().map_or(self.required_approvals, |(_, count)| *count)
    }

    /// The author if that is a person, else the first person assigned to a coding agent's.
    pub(crate) fn owner(&self) -> Option<ActorId> {
        self.owner.map(|(owner, _)| owner)
    }

    /// Whose reviews are no reviews.
    pub(crate) fn owner_or_author(&self) -> ActorId {
        self.owner().unwrap_or(self.header.author)
    }

    /// Whether this account is its owner, or the bot that opened it.
    pub(crate) fn is_own(&self, actor: ActorId, participants: &Participants) -> bool {
        let author = self.header.author;
        actor == author || Some(actor) == self.owner() || participants.is_same_tool(author, actor)
    }

    /// It is closed, and its source cannot say whether it was merged.
    pub(crate) fn outcome_is_unknown(&self) -> bool {
        self.header.lacks_outcome() && !self.covers_all(self.coverage.states)
    }

    pub(crate) fn state(&self) -> PullState {
        match (self.header.merged, self.header.closed.value) {
            (Some(_), _) => PullState::Merged,
            (None, Some(_)) => PullState::Closed,
            (None, None) => PullState::Open,
        }
    }

    pub(crate) fn opened_at(&self) -> Time {
        self.header.opened.midpoint()
    }

    /// The merge, or the close that was never undone.
    pub(crate) fn end(&self) -> Option<Moment> {
        self.header.merged.or(self.header.closed.value)
    }

    pub(crate) fn ended_at(&self) -> Option<Time> {
        self.end().map(|end| end.midpoint().max(self.opened_at()))
    }

    /// The events up to the end. Of those in the same second all count; of those known only
    /// to the same day, the ones that the source lists first.
    pub(crate) fn before_end(&self) -> &[Event] {
        let Some(end) = self.end() else { return &self.events };
        let count = self.events.partition_point(|event| event.at.midpoint() <= end.midpoint());
        let ends_it = |event: &Event| {
            event.at == end && matches!(event.kind, EventKind::Merged | EventKind::Closed)
        };
        let listed = self.events[..count].iter().rposition(ends_it).filter(|_| !end.is_exact());
        &self.events[..listed.unwrap_or(count)]
    }

    /// Whether events covered up to `through` are all there were before the end.
    pub(crate) fn covers_all(&self, through: Option<Time>) -> bool {
        through >= Some(self.end().map_or(self.header.updated_at(), |end| end.earliest))
    }

    /// The timeline as it stood at `time`, or `None` if it was opened later.
    pub(crate) fn until(mut self, time: Time) -> Option<Self> {
        if self.opened_at() > time {
            return None;
        }
        let membership =
            memberships(&self).into_iter().find(|membership| membership.is_member_at(time));
        let happened = |moment: &Moment| moment.midpoint() <= time;
        let later = self.events.split_off(self.events.partition_point(|e| happened(&e.at)));
        let reopened_later = later.iter().any(|event| event.kind == EventKind::Reopened);
        let closed_then = self.last_toggle().filter(|event| event.kind == EventKind::Closed);
        let closed_then = closed_then.map(|event| event.at).filter(|_| reopened_later);
        // The milestone may be known only by the title under which the item later left it.
        let joining = self.events.iter_mut().rfind(|event| event.kind == EventKind::Milestoned);
        if let Some((joining, membership)) =
            joining.zip(membership.as_ref().filter(|s| s.title.is_some()))
        {
            joining.subject.clone_from(&membership.title);
        }
        self.approval_changes.retain(|(at, _)| *at <= time);
        self.owner = self.owner.filter(|(_, since)| *since <= time);
        self.code.has_conflict.take_if(|seen| seen.at > time);
        self.code.heads.values_mut().filter(|at| **at > time).for_each(|at| *at = Time::UNIX_EPOCH);
        threads::cut(&mut self.bot_threads, time);
        let header = &mut self.header;
        header.merged = header.merged.filter(happened);
        header.merged_by = header.merged.and(header.merged_by);
        header.closed.value = header.closed.value.filter(happened).or(closed_then);
        header.closed.at = header.closed.at.min(time);
        // A stay that is known only by its title must be left to the events.
        let milestone = membership.map_or(Some(None), |membership| membership.milestone.map(Some));
        header.milestone = milestone.map(|number| Seen::new(time, number));
        for event in later.iter().rev() {
            undo(header, event);
        }
        Some(self)
    }

    pub(super) fn labels(&self) -> impl Iterator<Item = &String> {
        self.header.labels.iter().flat_map(|labels| &labels.value)
    }

    pub(super) fn last_toggle(&self) -> Option<&Event> {
        self.events.iter().rfind(|e| matches!(e.kind, EventKind::Closed | EventKind::Reopened))
    }

    /// Every commit that it has had, perhaps with repeats.
    pub(crate) fn commits(&self) -> impl Iterator<Item = &str> {
        let commits = self.events.iter().filter(|event| event.kind == EventKind::Committed);
        commits.flat_map(|event| &event.subject).chain(self.code.heads.keys()).map(String::as_str)
    }

    pub(super) fn last_push(&self) -> Option<&Event> {
        self.events
            .iter()
            .rfind(|e| matches!(e.kind, EventKind::Committed | EventKind::ForcePushed))
    }

    /// Since when it is known to have a conflict. A later push may have mended it.
    pub(crate) fn conflict_since(&self) -> Option<Time> {
        let seen =
            self.code.has_conflict.as_ref().filter(|seen| seen.value && self.end().is_none())?;
        self.last_push().is_none_or(|push| push.at.earliest <= seen.at).then_some(seen.at)
    }

    /// Takes generated files out of the size, and lets a whole list of files stand in for a size.
    fn settle_size(&mut self, rules: &Rules) {
        let Some(files) = self.code.known_files() else { return };
        let sum = |is_generated: bool| {
            let files = files.iter().filter(|file| rules.generated.fit(&file.path) == is_generated);
            files.fold(Size { additions: 0, deletions: 0 }, |sum, file| Size {
                additions: sum.additions.saturating_add(file.additions),
                deletions: sum.deletions.saturating_add(file.deletions),
            })
        };
        match &mut self.header.size {
            Some(Seen { value: size, .. }) => {
                let generated = sum(true);
                size.additions = size.additions.saturating_sub(generated.additions).max(0);
                size.deletions = size.deletions.saturating_sub(generated.deletions).max(0);
            }
            // Without GitHub's count, a list may be the first page of several.
            None if self.code.file_count.is_some() && !self.code.lacks_files() => {
                self.header.size = Some(Seen::new(self.header.updated_at(), sum(false)));
            }
            None => {}
        }
    }

    /// Events may be newer or more precise than the header.
    fn settle_end(&mut self) {
        if let Some((kind, at)) = self.last_toggle().map(|event| (event.kind, event.at)) {
            let closed = &mut self.header.closed;
            let is_newer = at.earliest >= closed.at;
            if kind == EventKind::Reopened {
                closed.value = closed.value.filter(|_| !is_newer);
            } else if closed.value.map_or(at.earliest > closed.at, |known| known.contains(at)) {
                closed.value = Some(at);
            }
        }
        if let Some(merge) = self.events.iter().find(|event| event.kind == EventKind::Merged) {
            let known = self.header.merged.filter(|known| !known.contains(merge.at));
            self.header.merged = known.or(Some(merge.at));
            self.header.merged_by = self.header.merged_by.or(merge.actor);
        }
    }
}

/// An item that went to another repository keeps its history here. One that was changed after
/// it went missing is back.
fn is_deleted(header: &Header, events: &[Event]) -> bool {
    let is_deletion =
        |e: &Event| e.kind == EventKind::Deleted && e.at.latest >= header.updated_at();
    events.iter().any(is_deletion) && !events.iter().any(|e| e.kind == EventKind::Transferred)
}

fn find_owner(
    header: &Header,
    events: &[Event],
    participants: &Participants,
) -> Option<(ActorId, Time)> {
    let opened_at = header.opened.midpoint();
    if !participants.is_bot(header.author) {
        return Some((header.author, opened_at));
    }
    let assignments = events.iter().filter(|event| event.kind == EventKind::Assigned);
    let assigned = assignments.filter_map(|event| Some((event.person?, event.at.midpoint())));
    let mut people = assigned.chain(header.assigned().map(|person| (*person, opened_at)));
    people
        .find(|(person, _)| !participants.is_bot(*person))
        .filter(|_| participants.is_ai(header.author))
}

/// Takes one later event back out of the header.
fn undo(header: &mut Header, event: &Event) {
    match (event.kind, &event.subject, &mut header.labels) {
        (EventKind::Labeled, Some(label), Some(labels)) => labels.value.retain(|l| l != label),
        (EventKind::Unlabeled, Some(label), Some(labels)) => {
            if let Err(place) = labels.value.binary_search(label) {
                labels.value.insert(place, label.clone());
            }
        }
        (EventKind::Assigned | EventKind::Unassigned, ..) => {
            if let Some((assignees, person)) = header.assignees.as_mut().zip(event.person) {
                assignees.value.retain(|assignee| *assignee != person);
                assignees.value.extend((event.kind == EventKind::Unassigned).then_some(person));
            }
        }
        (EventKind::BaseChanged | EventKind::Retargeted, Some(branch), _) => {
            header.base.iter_mut().for_each(|base| base.value.clone_from(branch));
        }
        (EventKind::Renamed, Some(title), _) => header.title.value.clone_from(title),
        (EventKind::Committed | EventKind::ForcePushed, ..) => header.size = None,
        (EventKind::Reviewed | EventKind::ReviewDismissed, ..) => header.review_required = None,
        _ => {}
    }
}
