//! The graph of commits, and the first shipment that has each one. Dates only order the shipments.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{GraphCommit, Second, commit_key};

const UNSHIPPED: u32 = u32::MAX;

/// It only grows, so a commit keeps its place.
#[derive(Clone, Default)]
pub(crate) struct Graph {
    places: FxHashMap<u64, u32>,
    nodes: Vec<Node>,
    parents: Vec<u32>,
    /// The exclusive or of the keys of all that were added.
    pub digest: u64,
}

#[derive(Clone, Copy)]
struct Node {
    key: u64,
    at: Second,
    /// Its run in `Graph::parents`. `None` for one that is known only as another's parent.
    parents: Option<(u32, u32)>,
}

impl Graph {
    pub(crate) fn add(&mut self, commit: &GraphCommit) {
        let (key, start) = (commit_key(&commit.hash), self.parents.len() as u32);
        for parent in &commit.parents {
            let parent = self.place(commit_key(parent));
            self.parents.push(parent);
        }
        let (place, parents) = (self.place(key), Some((start, self.parents.len() as u32)));
        self.nodes[place as usize] = Node { key, at: commit.at.into(), parents };
        self.digest ^= key;
    }

    fn place(&mut self, key: u64) -> u32 {
        *self.places.entry(key).or_insert_with(|| {
            self.nodes.push(Node { key, at: Second::default(), parents: None });
            self.nodes.len() as u32 - 1
        })
    }

    fn stored(&self, key: u64) -> Option<usize> {
        let place = *self.places.get(&key)? as usize;
        self.nodes[place].parents.map(|_| place)
    }

    pub(crate) fn has(&self, key: u64) -> bool {
        self.stored(key).is_some()
    }

    fn parents_of(&self, place: usize) -> impl Iterator<Item = usize> {
        let (start, end) = self.nodes[place].parents.unwrap_or_default();
        self.parents[start as usize..end as usize].iter().map(|parent| *parent as usize)
    }
}

/// One service's shipments against the graph. Each commit is visited once, by the first that has it.
#[derive(Clone, Default)]
pub(crate) struct Matching {
    /// By place in the graph.
    first: Vec<u32>,
    pub steps: Vec<Step>,
    /// The commits that a shipment needed and that were not stored.
    gaps: Vec<u64>,
}

/// What one shipment did.
#[derive(Clone)]
pub(crate) struct Step {
    shipped: (u64, Second),
    /// It has a commit that no earlier one had.
    pub is_new: bool,
    /// The latest earlier shipment whose work it builds on.
    pub follows: Option<usize>,
    /// It goes back to an ancestor of the last one's commit, and so undoes those from this one on.
    pub undoes_from: Option<usize>,
    /// A commit from before this may be in the missing history of this shipment or an earlier one.
    doubt: Second,
}

/// Where a stored commit stands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    Shipped(usize),
    Unshipped,
    /// A shipment that lacks some history may have been the first to have it.
    Uncertain,
}

impl Matching {
    /// Matches these commits with their times, which are in order. It goes on from what it has, if
    /// that still holds. Gives the number of commits that it visited.
    pub(crate) fn update(&mut self, graph: &Graph, shipments: &[(u64, Second)]) -> usize {
        let is_start = self.steps.len() <= shipments.len()
            && self.steps.iter().zip(shipments).all(|(step, shipped)| step.shipped == *shipped);
        if !is_start || self.gaps.iter().any(|gap| graph.has(*gap)) {
            *self = Self::default();
        }
        self.first.resize(graph.nodes.len(), UNSHIPPED);
        shipments[self.steps.len()..].iter().map(|shipped| self.step(graph, *shipped)).sum()
    }

    fn step(&mut self, graph: &Graph, shipped @ (key, at): (u64, Second)) -> usize {
        let (index, tip, mut visited) = (self.steps.len() as u32, graph.stored(key), 0);
        let doubt = self.steps.last().map(|last| last.doubt).unwrap_or_default();
        let mut step = Step { shipped, is_new: false, follows: None, undoes_from: None, doubt };
        let mut next = Vec::new();
        match tip {
            None => {
                self.gaps.push(key);
                step.doubt = doubt.max(at);
            }
            Some(tip) if self.first[tip] == UNSHIPPED => {
                (self.first[tip], step.is_new) = (index, true);
                next.push(tip);
            }
            Some(tip) => {
                step.follows = Some(self.first[tip] as usize);
                step.undoes_from = self.undone_by(graph, tip);
            }
        }
        while let Some(place) = next.pop() {
            visited += 1;
            for parent in graph.parents_of(place) {
                if graph.nodes[parent].parents.is_none() {
                    self.gaps.push(graph.nodes[parent].key);
                    step.doubt = step.doubt.max(graph.nodes[place].at);
                } else if self.first[parent] == UNSHIPPED {
                    self.first[parent] = index;
                    next.push(parent);
                } else if self.first[parent] != index {
                    step.follows = step.follows.max(Some(self.first[parent] as usize));
                }
            }
        }
        self.steps.push(step);
        visited
    }

    /// Shipping the last commit again is a retry, and shipping a descendant of it rolls forward.
    fn undone_by(&self, graph: &Graph, tip: usize) -> Option<usize> {
        let last = graph.stored(self.steps.last()?.shipped.0).filter(|last| *last != tip)?;
        let is_it = |step: &Step| step.shipped.0 == graph.nodes[tip].key;
        self.descends(graph, last, tip).then(|| {
            self.steps.iter().rposition(is_it).map_or(self.first[tip] as usize, |same| same + 1)
        })
    }

    /// Whether a commit is, or descends from, one that has shipped.
    fn descends(&self, graph: &Graph, commit: usize, shipped: usize) -> bool {
        let (mut next, mut seen) = (vec![commit], FxHashSet::default());
        while let Some(place) = next.pop() {
            if place == shipped {
                return true;
            }
            // What was shipped before the commit cannot descend from it.
            let may_lead_there =
                |parent: &usize| self.first[*parent] >= self.first[shipped] && seen.insert(*parent);
            next.extend(graph.parents_of(place).filter(may_lead_there));
        }
        false
    }

    /// Of the first `count` shipments, the one that undid this one, and the next that has its commit again.
    pub(crate) fn undoing(
        &self,
        graph: &Graph,
        index: usize,
        count: usize,
    ) -> Option<(usize, Option<usize>)> {
        let undoes =
            |later: &usize| self.steps[*later].undoes_from.is_some_and(|from| from <= index);
        let tip = |index: usize| graph.stored(self.steps[index].shipped.0);
        let (undone, own) = ((index + 1..count).find(undoes)?, tip(index)?);
        let has_it = |later: &usize| tip(*later).is_some_and(|tip| self.descends(graph, tip, own));
        Some((undone, (undone + 1..count).find(has_it)))
    }

    /// After the first `count` shipments. `None` for a commit that is not stored.
    pub(crate) fn reach(&self, graph: &Graph, key: u64, count: usize) -> Option<Reach> {
        let place = graph.stored(key)?;
        let first = (self.first[place] as usize).min(count);
        Some(match self.steps[..first].last() {
            Some(earlier) if graph.nodes[place].at < earlier.doubt => Reach::Uncertain,
            _ if first < count => Reach::Shipped(first),
            _ => Reach::Unshipped,
        })
    }

    /// The commits on the branch itself that this shipment was the first to have, the newest first.
    pub(crate) fn main_line(
        &self,
        graph: &Graph,
        index: usize,
    ) -> impl Iterator<Item = (u64, Second)> {
        let tip = graph.stored(self.steps[index].shipped.0);
        let line = std::iter::successors(tip, |place| graph.parents_of(*place).next());
        // The limit ends a cycle, which only a damaged source could give.
        let own = line.take_while(move |place| self.first[*place] as usize == index);
        own.take(graph.nodes.len()).map(|place| (graph.nodes[place].key, graph.nodes[place].at))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Time;

    fn at(second: usize) -> Time {
        Time::from_timestamp(second as i64 + 1, 0).unwrap()
    }

    /// Commit `n` is made at second `n`, on top of commit `n - 1`.
    fn grow(graph: &mut Graph, numbers: impl Iterator<Item = usize>) {
        for number in numbers {
            let parents = Vec::from_iter(number.checked_sub(1).map(|parent| parent.to_string()));
            graph.add(&GraphCommit { hash: number.to_string(), parents, at: at(number) });
        }
    }

    fn shipped(commit: usize, second: usize) -> (u64, Second) {
        (commit_key(&commit.to_string()), at(second).into())
    }

    #[test]
    fn each_commit_is_visited_once_and_one_more_shipment_visits_only_its_own() {
        let (mut graph, mut matching) = (Graph::default(), Matching::default());
        grow(&mut graph, 0..200_000);
        let mut shipments = Vec::from_iter((9..200_000).step_by(10).map(|n| shipped(n, n)));
        assert_eq!(matching.update(&graph, &shipments), 200_000);
        grow(&mut graph, 200_000..200_003);
        shipments.push(shipped(200_002, 200_002));
        assert_eq!(matching.update(&graph, &shipments), 3);
        let reach = |commit: &str, count| matching.reach(&graph, commit_key(commit), count);
        assert_eq!(reach("200000", 20_001), Some(Reach::Shipped(20_000)));
        assert_eq!(reach("200000", 20_000), Some(Reach::Unshipped));
        assert_eq!(reach("15", 20_001), Some(Reach::Shipped(1)));
    }

    #[test]
    fn missing_history_is_in_doubt_until_it_arrives() {
        let (mut graph, mut matching) = (Graph::default(), Matching::default());
        grow(&mut graph, [0, 1, 2].into_iter());
        let shipments = [shipped(0, 0), shipped(4, 5), shipped(2, 6)];
        matching.update(&graph, &shipments);
        assert_eq!(matching.reach(&graph, commit_key("2"), 3), Some(Reach::Uncertain));
        grow(&mut graph, [4, 3].into_iter());
        matching.update(&graph, &shipments);
        assert_eq!(matching.reach(&graph, commit_key("2"), 3), Some(Reach::Shipped(1)));
        assert_eq!(matching.steps[2].undoes_from, Some(1));
    }
}
