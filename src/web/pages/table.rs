//! Tables that sort and page by links.

use askama::Template;

use super::parts::Linked;
use crate::model::{Paging, Query};
use crate::reports::Resolved;
use crate::reports::pulls::Pull;
use crate::web::Error;
use crate::web::registry::csv_path;
use crate::web::request_context::RequestContext;
use crate::words;
use crate::words::Link;

const ROWS: usize = 25;
const FEW_ROWS: usize = 8;
/// How a column sorts at the first click, and at the second.
pub(super) const ASCENDING: [&str; 2] = ["ascending", "descending"];
pub(super) const DESCENDING: [&str; 2] = ["descending", "ascending"];

#[derive(Template, Default)]
#[template(path = "parts/table.html")]
pub(super) struct Table {
    pub label: &'static str,
    pub caption: String,
    /// On a phone, each row's first cell takes a line of its own.
    pub is_stacked: bool,
    /// On a phone, the other cells go under the first, each with its column's name.
    pub is_labelled: bool,
    pub heads: Vec<Head>,
    pub rows: Vec<Vec<Cell>>,
    /// What to say when there are no rows.
    pub none: &'static str,
    pub pager: Pager,
    /// Where all its rows download.
    pub csv: Option<Link>,
}

#[derive(Default, Clone)]
pub(super) struct Head {
    pub text: &'static str,
    pub class: &'static str,
    /// Its value of the `sort` parameter.
    pub key: &'static str,
    pub href: Option<String>,
    /// "ascending" or "descending", while the table is sorted by it.
    pub order: Option<&'static str>,
}

impl Head {
    pub(super) fn text(text: &'static str, key: &'static str) -> Self {
        Self { text, key, ..Self::default() }
    }

    pub(super) fn number(text: &'static str, key: &'static str) -> Self {
        Self { class: "num", ..Self::text(text, key) }
    }

    /// For figures that come with words, which must fit a phone.
    pub(super) fn wrapping(self) -> Self {
        Self { class: "num worded", ..self }
    }

    /// Links to the table sorted by this column. `sort` is the present key, with a minus if it is reversed.
    pub(super) fn sorting(
        self,
        sort: Option<&str>,
        address: &Address,
        orders: [&'static str; 2],
    ) -> Self {
        let is_reversed = sort
            .filter(|sort| sort.trim_start_matches('-') == self.key)
            .map(|sort| sort.starts_with('-'));
        let next = format!("{}{}", if is_reversed == Some(false) { "-" } else { "" }, self.key);
        Self {
            href: Some(address.with(|query| query.with("sort", next))),
            order: is_reversed.map(|is_reversed| orders[usize::from(is_reversed)]),
            ..self
        }
    }

    /// Left out on a phone.
    pub(super) fn optional(self) -> Self {
        Self { class: if self.class == "num" { "num wide" } else { "wide" }, ..self }
    }
}

#[derive(Default)]
pub(super) struct Cell {
    pub main: Linked,
    /// A class and a word.
    pub tag: Option<(&'static str, String)>,
    /// A name and an address on GitHub, or the name alone.
    pub reference: Option<Linked>,
    pub hints: Vec<Linked>,
    pub progress: Option<Bar>,
    /// A small trend, as markup.
    pub spark: Option<String>,
    pub value: Option<f64>,
}

/// A milestone's items, in percent of all.
pub(super) struct Bar {
    delivered: f64,
    dropped: f64,
}

impl Bar {
    pub(super) fn of(closed: i64, dropped: i64, all: i64) -> Self {
        let percent = |items: i64| (items as f64 * 1000.0 / all.max(1) as f64).round() / 10.0;
        Self { delivered: percent(closed - dropped), dropped: percent(dropped) }
    }
}

impl Cell {
    pub(super) fn text(text: impl Into<String>) -> Self {
        Linked::plain(text).into()
    }

    pub(super) fn count(count: Option<i64>) -> Self {
        Self::text(count.map_or(words::DASH.to_owned(), words::count))
            .valued(count.map(|n| n as f64))
    }

    /// A number of pull requests, leading to just those.
    pub(super) fn pulls(count: Option<i64>, list: Query) -> Self {
        Self::count(count).linking(Link::list(list, count.unwrap_or(0)))
    }

    pub(super) fn share(share: Option<f64>) -> Self {
        Self::text(words::percent(share)).valued(share)
    }

    /// A pull request's title, over its number and author.
    pub(super) fn pull(pull: &Pull, filter: &Resolved) -> Self {
        let path = format!("{}{}", Link::pull_path(&pull.repo, pull.number), filter.live());
        let name = pull.repo.clone() + &pull.reference();
        Self {
            main: Linked::new(&pull.title, Link::page(path)).classed("title"),
            reference: Some(Linked::new(name, pull.url.clone().and_then(Link::page))),
            hints: Vec::from_iter(
                words::owner(pull).map(|owner| Linked::plain(format!("by {owner}"))),
            ),
            ..Self::default()
        }
    }

    pub(super) fn wait(seconds: Option<impl Into<i64>>, pull: &Pull, filter: &Resolved) -> Self {
        Self::text(words::wait(seconds, pull, filter.clock))
    }

    pub(super) fn valued(self, value: Option<f64>) -> Self {
        Self { value, ..self }
    }

    pub(super) fn linking(mut self, link: Option<Link>) -> Self {
        self.main.link = link;
        self
    }

    pub(super) fn tagged(self, class: &'static str, text: Option<impl Into<String>>) -> Self {
        Self { tag: text.map(|text| (class, text.into())), ..self }
    }

    pub(super) fn hinting(mut self, hint: impl Into<Option<Linked>>) -> Self {
        self.hints.extend(hint.into());
        self
    }
}

impl From<Linked> for Cell {
    fn from(main: Linked) -> Self {
        Self { main, ..Self::default() }
    }
}

#[derive(Default)]
pub(super) struct Pager {
    pub place: String,
    pub links: Vec<(&'static str, String)>,
}

impl Pager {
    pub(super) fn numbered(address: &Address, page: usize, per_page: usize, total: usize) -> Self {
        if total <= per_page && page == 1 {
            return Self::default();
        }
        let to = |text, page: usize| (text, address.with(|query| query.and("page", page)));
        let last_page = total.div_ceil(per_page).max(1);
        let previous = (page > 1).then(|| to("← Previous", (page - 1).min(last_page)));
        let next = (page < last_page).then(|| to("Next →", page + 1));
        let (first, last) = ((page - 1) * per_page + 1, total.min(page * per_page));
        let [from, until, all] = [first, last, total].map(|number| words::count(number as i64));
        let place = if first > total {
            format!("{all} in all")
        } else {
            format!("{from} to {until} of {all}")
        };
        Self { place, links: previous.into_iter().chain(next).collect() }
    }
}

/// The place in a list that is read one page at a time.
pub(super) struct ListPage {
    pub paging: Paging,
    /// `None` where the address has a cursor, which does not tell how many rows came before.
    number: Option<usize>,
}

impl ListPage {
    pub(super) fn take(request: &mut RequestContext, rows: usize) -> Result<Self, Error> {
        let (paging, number) = (Paging::take(&mut request.params, rows)?, request.page()?);
        Ok(Self { number: paging.cursor.is_none().then_some(number), paging })
    }

    /// The parameters that lead to this page of the list.
    pub(super) fn query(&self) -> Query {
        match self.number {
            Some(number) => Query::default().and_all("page", (number > 1).then_some(number)),
            None => Query::default().and_all("cursor", self.paging.cursor.as_ref()),
        }
    }

    pub(super) fn is_first(&self) -> bool {
        self.number == Some(1)
    }

    /// How many rows lie before this page, where the caller must find their cursor.
    pub(super) fn skipped(&self) -> Option<usize> {
        Some((self.number? - 1) * self.paging.limit).filter(|rows| *rows > 0)
    }

    pub(super) fn pager(&self, address: &Address, next: Option<&str>, total: usize) -> Pager {
        let Some(number) = self.number else {
            let first = ("← First", address.with(|query| query));
            let next =
                next.map(|cursor| ("Next →", address.with(|query| query.and("cursor", cursor))));
            let place = format!("{} in all", words::count(total as i64));
            return Pager { place, links: [first].into_iter().chain(next).collect() };
        };
        // A search stops counting before its rows end.
        let least = next.map_or(0, |_| number * self.paging.limit + 1);
        Pager::numbered(address, number, self.paging.limit, total.max(least))
    }
}

/// The page's own address, to make variants of.
pub(super) struct Address {
    path: String,
    query: Query,
}

impl Address {
    pub(super) fn new(request: &RequestContext, filter: &Resolved) -> Self {
        Self { path: request.path.clone(), query: filter.live().join(&request.own) }
    }

    pub(super) fn with(&self, change: impl FnOnce(Query) -> Query) -> String {
        format!("{}{}", self.path, change(self.query.clone()))
    }
}

/// The `sort` and `page` of a page whose tables are whole in memory.
pub(super) struct Arrangement {
    /// A column's key, and whether to turn its natural order round.
    sort: Option<(&'static str, bool)>,
    page: usize,
}

impl Arrangement {
    pub(super) fn take(request: &mut RequestContext, heads: &[Head]) -> Result<Self, Error> {
        let read = |text: &str| {
            let head = heads
                .iter()
                .find(|head| head.key == text.trim_start_matches('-') && !head.key.is_empty());
            let keys =
                Vec::from_iter(heads.iter().map(|head| head.key).filter(|key| !key.is_empty()));
            head.map(|head| (head.key, text.starts_with('-')))
                .ok_or(format!("expected one of {}", keys.join(", ")))
        };
        let sort = if heads.is_empty() { None } else { request.params.one_with("sort", read)? };
        Ok(Self { sort, page: request.page()? })
    }
}

impl Table {
    pub(super) fn new(
        label: &'static str,
        heads: Vec<Head>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        Self { label, heads, rows: rows.into_iter().collect(), none: "None.", ..Self::default() }
    }

    /// The first few of these items. Its CSV has them all.
    pub(super) fn first_of<T>(
        label: &'static str,
        heads: Vec<Head>,
        items: &[T],
        row: impl Fn(&T) -> Vec<Cell>,
    ) -> Self {
        let place = (items.len() > FEW_ROWS)
            .then(|| format!("The first {FEW_ROWS} of {}", words::count(items.len() as i64)));
        Self {
            pager: Pager { place: place.unwrap_or_default(), links: Vec::new() },
            ..Self::new(label, heads, items.iter().take(FEW_ROWS).map(row))
        }
    }

    /// `path` is that of a page, and `query` must pick what the table shows.
    pub(super) fn downloading(self, path: &str, query: Query) -> Self {
        Self { csv: Link::page(format!("{}{query}", csv_path(path))), ..self }
    }

    pub(super) fn or_saying(self, none: &'static str) -> Self {
        Self { none, ..self }
    }

    /// One page of these items, in the arrangement's order. Only that page's rows are kept, since
    /// there may be ten thousand. Numbers sort from the greatest and names from A; no data is last.
    pub(super) fn arranged<T>(
        label: &'static str,
        mut heads: Vec<Head>,
        items: &[T],
        row: impl Fn(&T) -> Vec<Cell>,
        (arrangement, address): (&Arrangement, &Address),
        anchor: &str,
    ) -> Self {
        let mut items = Vec::from_iter(items);
        for (index, head) in heads.iter_mut().enumerate().filter(|(_, head)| !head.key.is_empty()) {
            let is_reversed =
                arrangement.sort.filter(|(key, _)| *key == head.key).map(|sort| sort.1);
            let next = format!("{}{}", if is_reversed == Some(false) { "-" } else { "" }, head.key);
            head.href =
                Some(format!("{}#{anchor}", address.with(|query| query.with("sort", next))));
            let Some(is_reversed) = is_reversed else { continue };
            let descends = head.class.starts_with("num") != is_reversed;
            head.order = Some(if descends { "descending" } else { "ascending" });
            let key = |item| {
                let cell = row(item).swap_remove(index);
                (cell.value, cell.main.text.to_lowercase(), item)
            };
            let mut keyed = Vec::from_iter(items.into_iter().map(key));
            keyed.sort_by(|a, b| {
                let order = a.0.zip(b.0).map_or_else(|| a.1.cmp(&b.1), |(a, b)| a.total_cmp(&b));
                a.0.is_none().cmp(&b.0.is_none()).then(if descends {
                    order.reverse()
                } else {
                    order
                })
            });
            items = keyed.into_iter().map(|(_, _, item)| item).collect();
        }
        // A page's tables share one `page`, and a short one stays as it is.
        let page = arrangement.page.min(items.len().div_ceil(ROWS).max(1));
        let mut pager = Pager::numbered(address, page, ROWS, items.len());
        pager.links.iter_mut().for_each(|(_, href)| *href += &format!("#{anchor}"));
        Self {
            pager,
            ..Self::new(label, heads, items.into_iter().skip((page - 1) * ROWS).take(ROWS).map(row))
        }
    }
}
