//! Why time to merge differs between two periods.
//!
//! Times to merge span minutes to months, so the tests work on their logarithms. Many groups are
//! tried, so each one's chance of being a fluke is multiplied by their number (Bonferroni).

use super::stats::{FEWEST, fluke, percentile, rank_sum_z};
use crate::model::Turn;

/// A group needs this many merges in each period.
const FEWEST_IN_A_GROUP: f64 = 5.0;
/// A group's finding stands when its chance of being a fluke is below this.
const FLUKE: f64 = 0.02;
/// Below this, it stands even if the whole has moved only a little.
const RARE_FLUKE: f64 = 0.002;
/// An outlier took this many times as long as the slowest usual merge of the other period.
const OUTLIER_FACTOR: f64 = 2.0;
const FEWEST_OUTLIERS: usize = 3;

/// One merged pull request.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Merged {
    /// 0 for the period to compare with, and 1 for the window.
    pub period: usize,
    pub seconds: i32,
    /// The same time split by turn, in the order of `Turn::ALL`.
    pub turns: Option<[i32; 3]>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// A wait changed for everyone.
    Wait,
    /// The pull requests of the group changed, and the others much less.
    Inside(usize),
    /// The others changed too.
    Outside(usize),
    /// The group's share of the merges changed.
    Mix(usize),
    /// A few merges of this period took at least so many seconds.
    Outliers { period: usize, least: i32 },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Cause {
    pub kind: Kind,
    pub turn: Option<Turn>,
    /// What it adds to the mean time to merge. Except for outliers, the slowest tenth are capped.
    pub seconds: f64,
}

/// The causes, the largest first. Each group lists the places of its merges.
pub(crate) fn causes(merges: &[Merged], groups: &[Vec<usize>]) -> Vec<Cause> {
    let everyone = Vec::from_iter(0..merges.len());
    let [mut before, mut now] = values(merges, &everyone, |merge| Some(merge.seconds));
    if before.len().min(now.len()) < FEWEST {
        return Vec::new();
    }
    let z = rank_sum_z(&mut now, &mut before);
    let cap = percentile(&mut [&before[..], &now].concat(), 0.9).unwrap_or_default();
    let logs = Vec::from_iter(merges.iter().map(|merge| (f64::from(merge.seconds) + 60.0).ln()));
    let all = moments(merges, &logs, &everyone);
    let shift = all[1].mean() - all[0].mean();
    let levelled = without_lasting_gaps(merges, &logs, groups);
    let study = Study { merges, cap, sign: shift.signum(), merged_now: now.len() as f64 };
    let splits = |logs: &[f64]| {
        let all = moments(merges, logs, &everyone);
        let split = |(group, members): (usize, &Vec<usize>)| {
            Split::new(group, moments(merges, logs, members), all)
        };
        Vec::from_iter(groups.iter().enumerate().map(split))
    };

    let z = z * study.sign;
    let is_clear = z > 2.58 && shift.abs() > 1.1_f64.ln();
    let has_moved = shift.abs() > 1.05_f64.ln();
    let is_likely = z > 1.28 && has_moved;
    // A change in one group of several can be certain while that of the whole is still in doubt.
    let most_fluke = match (is_clear, has_moved) {
        (true, _) => FLUKE,
        (false, true) => RARE_FLUKE,
        (false, false) => 0.0,
    };
    let mut found = if let Some(group) = study.changed_group(&splits(&levelled), most_fluke) {
        study.of_group(group, &groups[group])
    } else if let Some(outliers) = outliers([&before, &now]) {
        vec![outliers]
    } else if let Some(group) = study.shifted_group(&splits(&logs), shift, most_fluke) {
        vec![study.of_mix(group, &groups[group])]
    } else if is_clear {
        study.waits(Kind::Wait, &everyone, 1.96)
    } else if is_likely {
        study.waits(Kind::Wait, &everyone, 3.5)
    } else {
        Vec::new()
    };
    found.sort_by(|a, b| b.seconds.abs().total_cmp(&a.seconds.abs()));
    found.truncate(2);
    found
}

fn moments(merges: &[Merged], logs: &[f64], members: &[usize]) -> [Moments; 2] {
    let mut moments = [Moments::default(); 2];
    members.iter().for_each(|at| moments[merges[*at].period].add(logs[*at]));
    moments
}

/// Takes out how much slower some groups are in both periods, such as large pull requests. Chance
/// in the mix of those would otherwise hide a change in another group.
fn without_lasting_gaps(merges: &[Merged], logs: &[f64], groups: &[Vec<usize>]) -> Vec<f64> {
    let mut logs = logs.to_vec();
    let mut all = moments(merges, &logs, &Vec::from_iter(0..merges.len()));
    for members in groups.iter().filter(|members| members.len() >= 2 * FEWEST) {
        let split = Split::new(0, moments(merges, &logs, members), all);
        if let Some(gap) = split.gap(3.0) {
            members.iter().for_each(|at| logs[*at] -= gap);
            all = split.outside;
            members.iter().for_each(|at| all[merges[*at].period].add(logs[*at]));
        }
    }
    logs
}

/// The values of these merges in each period.
pub(crate) fn values<T>(
    merges: &[Merged],
    members: &[usize],
    value: impl Fn(&Merged) -> Option<T>,
) -> [Vec<T>; 2] {
    let mut values = [Vec::new(), Vec::new()];
    members
        .iter()
        .map(|at| &merges[*at])
        .for_each(|merge| values[merge.period].extend(value(merge)));
    values
}

/// The places of the merges that are not among these, which are in order.
pub(crate) fn others(merges: &[Merged], members: &[usize]) -> Vec<usize> {
    (0..merges.len()).filter(|at| members.binary_search(at).is_err()).collect()
}

struct Study<'a> {
    merges: &'a [Merged],
    cap: f64,
    /// 1 if merging became slower, and -1 if it became faster.
    sign: f64,
    merged_now: f64,
}

/// A group and everything else, in each period.
struct Split {
    group: usize,
    inside: [Moments; 2],
    outside: [Moments; 2],
}

impl Split {
    fn new(group: usize, inside: [Moments; 2], all: [Moments; 2]) -> Self {
        Self { group, inside, outside: [0, 1].map(|period| all[period].less(inside[period])) }
    }

    /// How much slower the group is than the rest within one period, over both, if that is sure.
    fn gap(&self, least_z: f64) -> Option<f64> {
        let Self { inside, outside, .. } = *self;
        let weights = [0, 1].map(|period| {
            inside[period].count * outside[period].count
                / (inside[period].count + outside[period].count)
        });
        let gaps =
            [0, 1].map(|period| weights[period] * (inside[period].mean() - outside[period].mean()));
        let weight = weights[0] + weights[1];
        let gap = (gaps[0] + gaps[1]) / weight;
        let error = (variance_within(&[inside, outside].concat()) / weight).sqrt();
        (gap.abs() > least_z * error).then_some(gap)
    }
}

impl Study<'_> {
    /// The group whose change differs most surely from that of the rest, if the rest changed little.
    fn changed_group(&self, splits: &[Split], most_fluke: f64) -> Option<usize> {
        let cells = |split: &Split| [split.inside, split.outside].concat();
        let tried = Vec::from_iter(
            splits
                .iter()
                .filter(|split| cells(split).iter().all(|cell| cell.count >= FEWEST_IN_A_GROUP)),
        );
        let scored = tried.iter().filter_map(|split| {
            let change = |[before, now]: [Moments; 2]| (now.mean() - before.mean()) * self.sign;
            // A small group's own variance is too often far below the truth.
            let variance = |pair: [Moments; 2]| {
                variance_within(&pair).max(variance_within(&cells(split)))
                    * (1.0 / pair[0].count + 1.0 / pair[1].count)
            };
            let (inside, outside) = (change(split.inside), change(split.outside));
            let z = (inside - outside) / (variance(split.inside) + variance(split.outside)).sqrt();
            let stands = outside < inside * 0.4 && inside > 2.58 * variance(split.inside).sqrt();
            (stands && fluke(z, tried.len()) < most_fluke).then_some((z, split.group))
        });
        best(scored)
    }

    /// The group whose changed share of the merges explains the most, if that is a third of the shift.
    /// A group that grew comes before one that shrank.
    fn shifted_group(&self, splits: &[Split], shift: f64, most_fluke: f64) -> Option<usize> {
        let tried = Vec::from_iter(
            splits
                .iter()
                .filter(|split| split.inside[0].count + split.inside[1].count >= FEWEST as f64),
        );
        let scored = tried.iter().filter_map(|split| {
            let Split { group, inside, outside } = split;
            let all = [0, 1].map(|period| inside[period].count + outside[period].count);
            let growth = inside[1].count / all[1] - inside[0].count / all[0];
            let share = (inside[0].count + inside[1].count) / (all[0] + all[1]);
            let z = growth / (share * (1.0 - share) * (1.0 / all[0] + 1.0 / all[1])).sqrt();
            let explained = growth * split.gap(2.58)? / shift;
            let stands = explained > 1.0 / 3.0 && fluke(z.abs(), tried.len()) < most_fluke;
            stands.then_some((explained + if growth > 0.0 { 1e3 } else { 0.0 }, *group))
        });
        best(scored)
    }

    fn of_group(&self, group: usize, members: &[usize]) -> Vec<Cause> {
        let mut found = self.waits(Kind::Inside(group), members, 1.96);
        if found.is_empty() {
            let seconds = self.effect(members, |merge| Some(merge.seconds));
            found.push(Cause { kind: Kind::Inside(group), turn: None, seconds });
        }
        let largest = found.iter().map(|cause| cause.seconds.abs()).fold(0.0, f64::max);
        let elsewhere = self.waits(Kind::Outside(group), &others(self.merges, members), 2.58);
        found.extend(elsewhere.into_iter().filter(|cause| cause.seconds.abs() < largest));
        found
    }

    fn of_mix(&self, group: usize, members: &[usize]) -> Cause {
        let capped = |members: &[usize]| {
            values(self.merges, members, |merge| Some(f64::from(merge.seconds).min(self.cap)))
        };
        let (inside, outside) = (capped(members), capped(&others(self.merges, members)));
        let share = |period: usize| {
            inside[period].len() as f64 / (inside[period].len() + outside[period].len()) as f64
        };
        let seconds = (share(1) - share(0)) * (mean(&inside.concat()) - mean(&outside.concat()));
        Cause { kind: Kind::Mix(group), turn: None, seconds }
    }

    /// The waits of these merges that changed as the whole did, less those that hardly matter.
    fn waits(&self, kind: Kind, members: &[usize], least_z: f64) -> Vec<Cause> {
        let whole = self.effect(members, |merge| Some(merge.seconds)).abs();
        let cause = |(place, turn): (usize, &Turn)| {
            let wait = |merge: &Merged| Some(merge.turns?[place]);
            let [mut before, mut now] = values(self.merges, members, wait);
            let (z, seconds) = (rank_sum_z(&mut now, &mut before), self.effect(members, wait));
            (z * self.sign > least_z && seconds * self.sign > whole * 0.2).then_some(Cause {
                kind,
                turn: Some(*turn),
                seconds,
            })
        };
        Turn::ALL.iter().enumerate().filter_map(cause).collect()
    }

    /// What the change in a part of these merges' time adds to the capped mean of all merges.
    fn effect(&self, members: &[usize], part: impl Fn(&Merged) -> Option<i32>) -> f64 {
        let capped = |merge: &Merged| {
            Some(f64::from(part(merge)?) * (self.cap / f64::from(merge.seconds.max(1))).min(1.0))
        };
        let [before, now] = values(self.merges, members, capped);
        (mean(&now) - mean(&before)) * now.len() as f64 / self.merged_now
    }
}

/// A few merges far slower than nearly all of the other period, which make up most of a change in
/// the mean. Both periods are sorted.
fn outliers(periods: [&[i32]; 2]) -> Option<Cause> {
    let mean_of =
        |values: &[i32]| values.iter().copied().map(f64::from).sum::<f64>() / values.len() as f64;
    let period = usize::from(mean_of(periods[1]) > mean_of(periods[0]));
    let (slow, fast) = (periods[period], periods[1 - period]);
    let beyond = |usual: i32, most_by_chance: f64| {
        let is_usual = |seconds: &i32| f64::from(*seconds) <= f64::from(usual) * OUTLIER_FACTOR;
        let (rest, outliers) = slow.split_at(slow.partition_point(is_usual));
        let is_few =
            (FEWEST_OUTLIERS..=(slow.len() / 8).max(FEWEST_OUTLIERS)).contains(&outliers.len());
        // The longer period holds more of the extremes by chance alone.
        let share = slow.len() as f64 / (slow.len() + fast.len()) as f64;
        let by_chance =
            chance_of_so_many(outliers.len(), fast.len() - fast.partition_point(is_usual), share);
        let (added, change) = (mean_of(slow) - mean_of(rest), mean_of(slow) - mean_of(fast));
        let stands = by_chance < most_by_chance && change > mean_of(fast) * 0.25;
        // When everything slows down, the slowest go beyond any bound too.
        let rest_held = || rank_sum_z(&mut rest.to_vec(), &mut fast.to_vec()) < 2.58;
        (is_few && stands && added > change * 0.6 && rest_held()).then(|| Cause {
            kind: Kind::Outliers { period, least: outliers[0] },
            turn: None,
            seconds: if period == 1 { added } else { -added },
        })
    };
    let slowest = fast.len() - 1;
    beyond(fast[slowest], 0.2).or_else(|| beyond(fast[slowest * 98 / 100], 0.02))
}

/// The chance of at least `hits` among `hits + misses` tries, where each hits with this chance.
fn chance_of_so_many(hits: usize, misses: usize, chance: f64) -> f64 {
    let tries = (hits + misses) as f64;
    let mut term = tries * chance.ln();
    let mut sum = term.exp();
    for miss in (1..=misses).map(|miss| miss as f64) {
        term += ((tries - miss + 1.0) / miss * (1.0 - chance) / chance).ln();
        sum += term.exp();
    }
    sum
}

/// The group with the highest score; of equal ones, the first.
fn best(scored: impl Iterator<Item = (f64, usize)>) -> Option<usize> {
    scored.reduce(|best, next| if next.0 > best.0 + 1e-9 { next } else { best }).map(|best| best.1)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

#[derive(Debug, Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        *self = Self {
            count: self.count + 1.0,
            sum: self.sum + value,
            squares: self.squares + value * value,
        };
    }

    fn less(self, part: Self) -> Self {
        Self {
            count: self.count - part.count,
            sum: self.sum - part.sum,
            squares: self.squares - part.squares,
        }
    }

    fn mean(self) -> f64 {
        self.sum / self.count.max(1.0)
    }
}

/// The pooled variance around each cell's own mean.
fn variance_within(cells: &[Moments]) -> f64 {
    let squares: f64 = cells.iter().map(|cell| cell.squares - cell.sum * cell.mean()).sum();
    let freedom: f64 = cells.iter().map(|cell| (cell.count - 1.0).max(0.0)).sum();
    (squares / freedom.max(1.0)).max(1e-6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_binomial_tail() {
        for (hits, misses, chance, expected) in
            [(3, 0, 0.5, 0.125), (3, 1, 0.5, 5.0 / 16.0), (1, 1, 0.1, 0.19)]
        {
            assert!((chance_of_so_many(hits, misses, chance) - expected).abs() < 1e-12);
        }
    }
}
