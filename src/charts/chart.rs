//! A chart as data: a table, the words around it, and how to draw it.

use chrono::Datelike;
use serde::{Deserialize, Serialize};

use crate::model::{Clock, Period, Time};
use crate::reports::{Bucket, Context, Marker};
use crate::words;
use crate::words::Link;

const MOST_TICKS: usize = 7;

/// Frozen links store its JSON form, so fields may be added, with defaults, but not renamed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Chart {
    pub name: String,
    /// States the finding.
    pub title: String,
    /// What is measured, and in which unit.
    pub subtitle: String,
    /// The filter and the dates, in words.
    pub scope: String,
    /// The size of the sample.
    pub note: String,
    /// Where the data is from, and how fresh.
    pub source: String,
    pub generated: bool,
    pub filter: serde_json::Value,
    /// The heading in the definitions that explains it.
    pub definition: String,
    pub shape: Shape,
    pub clock: Clock,
    /// What the rows are.
    pub heading: String,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    pub ticks: Vec<Tick>,
    /// Upright lines, such as a due date.
    pub markers: Vec<Tick>,
    /// Shaded stretches, such as the period before or a forecast.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) bands: Vec<Band>,
    /// The rows of the period to compare with, which are drawn before the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) earlier: Vec<Row>,
    /// Its lines are equals, such as teams, so they are drawn alike and named in a legend.
    #[serde(default)]
    pub has_peers: bool,
    /// The picture has only this many of the rows, and the table has them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) most_drawn: Option<usize>,
    /// The title in place of any finding, when the data ends before the window.
    #[serde(skip)]
    pub(super) no_data: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Shape {
    Lines,
    /// Stacked.
    Columns,
    /// Stacked, lying down, each under its label.
    Bars,
    /// As `Bars`, but each fills the width.
    Proportions,
    /// As `Bars`, but side by side: before and after.
    Pairs,
    Scatter,
    HeatMap,
    /// The values as text, each over its note.
    Table,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Unit {
    Seconds,
    Count,
    /// From 0 to 1.
    Share,
    /// A number with decimals.
    Number,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hue {
    Blue,
    Sky,
    Orange,
    Green,
    Purple,
    Red,
    Yellow,
    Grey,
    Pale,
}

impl Hue {
    /// For groups that are equals.
    pub(super) const OF_PEERS: [Self; 8] = [
        Self::Blue,
        Self::Orange,
        Self::Green,
        Self::Purple,
        Self::Sky,
        Self::Red,
        Self::Yellow,
        Self::Grey,
    ];

    /// A team has the same colour in every chart, by its place among all teams.
    pub(crate) fn of_team(context: &Context, slug: &str) -> Option<Self> {
        let place = context.data.teams.iter().position(|team| team == slug)?;
        Some(Self::OF_PEERS[place % Self::OF_PEERS.len()])
    }

    /// Pages colour by this class, to follow the theme; a chart on its own uses the value.
    pub(crate) fn class_and_value(self) -> (&'static str, &'static str) {
        match self {
            Self::Blue => ("blue", "#0b69c7"),
            Self::Sky => ("sky", "#56b4e9"),
            Self::Orange => ("orange", "#e69f00"),
            Self::Green => ("green", "#009e73"),
            Self::Purple => ("purple", "#cc79a7"),
            Self::Red => ("red", "#d55e00"),
            Self::Yellow => ("yellow", "#d9c92c"),
            Self::Grey => ("grey", "#8c96a6"),
            Self::Pale => ("pale", "#d5dae2"),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    pub unit: Unit,
    /// Without one, it is in the table but not drawn.
    pub hue: Option<Hue>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Row {
    /// For programs: a day, a login, a stage.
    pub key: String,
    pub label: String,
    pub values: Vec<Option<f64>>,
    /// Its durations are known only roughly.
    pub approximate: bool,
    /// It covers only a part of its week, month or quarter.
    #[serde(default)]
    pub partial: bool,
    pub link: Option<Link>,
    /// A heat map's links, one for each value.
    pub cell_links: Vec<Option<Link>>,
    /// In a table: what stands under each value, and whether that is good news.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<(String, Option<bool>)>,
    /// From 0 at the left to 1 at the right.
    pub x: f64,
    /// In place of its column's.
    pub hue: Option<Hue>,
    /// Written at a bar's end, in place of its value.
    pub caption: Option<String>,
    /// For a point that is one merge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged_at: Option<Time>,
}

impl Row {
    pub(crate) fn new(
        key: impl ToString,
        label: impl ToString,
        values: impl IntoIterator<Item = Option<f64>>,
    ) -> Self {
        let (key, label, values) =
            (key.to_string(), label.to_string(), values.into_iter().collect());
        Self { key, label, values, ..Self::default() }
    }

    pub(crate) fn of_days(days: Bucket, values: impl IntoIterator<Item = Option<f64>>) -> Self {
        Self::new(days.from, words::days(days), values)
    }

    pub(crate) fn linking(self, link: Option<Link>) -> Self {
        Self { link, ..self }
    }

    pub(crate) fn captioned(self, caption: String) -> Self {
        Self { caption: Some(caption), ..self }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Tick {
    pub x: f64,
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<Link>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Band {
    /// From 0 at the left to 1 at the right.
    pub from: f64,
    pub to: f64,
    pub text: String,
}

impl Chart {
    pub(super) fn new(context: &Context, shape: Shape, heading: &str, definition: &str) -> Self {
        let Context { filter, data } = context;
        let forges = Vec::from_iter(data.forges.iter().map(|forge| forge.name()));
        let origin = match data.generated {
            true => "Generated data, not real history".to_owned(),
            false if forges.is_empty() => "No data".to_owned(),
            false => format!("{} data", forges.join(" and ")),
        };
        let fresh = words::data_end(context).map(|end| format!(", up to {end}"));
        let incomplete = if data.incomplete { "; older history is still loading" } else { "" };
        let excluded = match data.excluded {
            0 => String::new(),
            count => format!("; the settings exclude {}", words::plural(count, "pull request")),
        };
        Self {
            name: String::new(),
            title: String::new(),
            subtitle: String::new(),
            scope: format!("{} · {}", words::scope(context), words::days(filter.days())),
            note: String::new(),
            source: format!("{origin}{}{incomplete}{excluded}", fresh.unwrap_or_default()),
            generated: data.generated,
            filter: serde_json::to_value(filter).unwrap_or_default(),
            definition: definition.to_owned(),
            shape,
            clock: filter.clock,
            heading: heading.to_owned(),
            columns: Vec::new(),
            rows: Vec::new(),
            ticks: Vec::new(),
            markers: Vec::new(),
            bands: Vec::new(),
            earlier: Vec::new(),
            has_peers: false,
            most_drawn: None,
            no_data: context.ends_before_window().map(|end| {
                format!("The data ends on {}, before this period", words::day(filter.day_of(end)))
            }),
        }
    }

    /// For a chart of how things stand, whatever the window.
    pub(super) fn undated(self, context: &Context) -> Self {
        let (filter, data) = (&context.filter, &context.data);
        let when = match data.repositories_behind {
            behind if behind == 0 || filter.as_of == Some(data.now) => {
                format!("on {}", words::day(filter.day_of(data.now)))
            }
            _ => "at the end of the data".to_owned(),
        };
        Self { scope: format!("{} · {when}", words::scope(context)), no_data: None, ..self }
    }

    pub(super) fn saying(
        self,
        title: impl Into<String>,
        subtitle: impl Into<String>,
        note: String,
    ) -> Self {
        let title = self.no_data.clone().unwrap_or_else(|| title.into());
        Self { title, subtitle: subtitle.into(), note, ..self }
    }

    pub(super) fn column(mut self, name: &str, unit: Unit, hue: impl Into<Option<Hue>>) -> Self {
        self.columns.push(Column { name: name.to_owned(), unit, hue: hue.into() });
        self
    }

    pub(super) fn rows(self, rows: impl IntoIterator<Item = Row>) -> Self {
        Self { rows: rows.into_iter().collect(), ..self }
    }

    pub(super) fn drawing_first(self, rows: usize) -> Self {
        Self { most_drawn: Some(rows), ..self }
    }

    pub(crate) fn drawn_rows(&self) -> &[Row] {
        &self.rows[..self.rows.len().min(self.most_drawn.unwrap_or(usize::MAX))]
    }

    /// Spaces the rows evenly, and writes every `stride`th of these names under them.
    pub(super) fn spread(mut self, names: &[String], stride: usize) -> Self {
        let count = self.rows.len();
        for (index, row) in self.rows.iter_mut().enumerate() {
            row.x = middle(index, count);
        }
        self.ticks = ticks(names, stride);
        self
    }

    pub(super) fn over_time(mut self, buckets: &[Bucket], context: &Context) -> Self {
        let by = context.filter.by;
        self = self.spread(&[], 1);
        self.ticks = time_ticks(buckets, by);
        self.markers.extend(markers(buckets, context));
        for (row, _) in
            self.rows.iter_mut().zip(buckets).filter(|row| context.is_partial(*row.1, by))
        {
            row.partial = true;
            row.label += &format!(" (part of a {by})");
        }
        if self
            .rows
            .iter()
            .any(|row| row.partial && row.values.first().is_some_and(Option::is_some))
        {
            self.note += &format!("; a part of a {by} is drawn faintly");
        }
        self
    }

    /// Puts the period to compare with at the left of a chart over time. `buckets` are those of both.
    pub(super) fn after(
        mut self,
        mut earlier: Vec<Row>,
        buckets: &[Bucket],
        context: &Context,
        text: String,
    ) -> Self {
        if earlier.is_empty() {
            return self;
        }
        let start = earlier.len() as f64 / buckets.len() as f64;
        for (place, row) in earlier.iter_mut().chain(&mut self.rows).enumerate() {
            row.x = middle(place, buckets.len());
        }
        self.markers.iter_mut().for_each(|marker| marker.x = start + marker.x * (1.0 - start));
        Self {
            ticks: time_ticks(buckets, context.filter.by),
            bands: vec![Band { from: 0.0, to: start, text }],
            earlier,
            ..self
        }
    }

    /// The columns that are drawn, with their places among the values.
    pub(crate) fn drawn(&self) -> impl Iterator<Item = (usize, &Column, Hue)> + Clone {
        self.columns.iter().enumerate().filter_map(|(index, c)| Some((index, c, c.hue?)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        let counts = |value: f64, column: &Column| value > 0.0 || column.unit == Unit::Seconds;
        let has_mark =
            |row: &Row| self.drawn().any(|(i, c, _)| row.values[i].is_some_and(|v| counts(v, c)));
        !self
            .rows
            .iter()
            .any(|row| has_mark(row) || (self.shape == Shape::Proportions && row.caption.is_some()))
    }

    /// What stands in the place of an empty chart.
    pub(crate) fn why_empty(&self) -> &'static str {
        match self.title == words::HIDDEN || self.note.starts_with(words::HIDDEN) {
            true => "This chart is hidden, because it would show figures about individuals.",
            false => "No data fits this filter.",
        }
    }

    /// Lines are labelled at their ends, and one colour needs no key.
    pub(crate) fn legend(&self) -> Vec<(&str, Hue)> {
        let is_stacked = matches!(self.shape, Shape::Columns | Shape::Bars | Shape::Proportions);
        let drawn = self.drawn().map(|(_, column, hue)| (column.name.as_str(), hue));
        drawn
            .filter(|_| {
                (self.has_peers || (is_stacked && self.drawn().count() > 1)) && !self.is_empty()
            })
            .collect()
    }

    pub(crate) fn text(&self, row: &Row, column: usize) -> String {
        let value = row.values[column];
        match self.columns[column].unit {
            Unit::Seconds => words::maybe_duration(value, row.approximate, self.clock),
            Unit::Share => words::percent(value),
            Unit::Number => value.map_or(words::DASH.to_owned(), words::decimal),
            Unit::Count => value.map_or(words::DASH.to_owned(), |count| words::count(count as i64)),
        }
    }

    /// For a reader who may not follow them, or for whom they would no longer agree.
    pub(crate) fn without_links(mut self) -> Self {
        for row in self.rows.iter_mut().chain(&mut self.earlier) {
            (row.link, row.cell_links) = (None, Vec::new());
        }
        self.markers.iter_mut().for_each(|marker| marker.link = None);
        self
    }
}

impl Tick {
    /// A dated note of the settings, which leads to a comparison of the days before and after it.
    pub(super) fn of_marker(marker: &Marker, x: f64, context: &Context) -> Self {
        Self {
            x,
            text: words::clip(&marker.text, 40),
            link: Link::of_marker(marker, &context.filter),
        }
    }
}

fn markers(buckets: &[Bucket], context: &Context) -> Vec<Tick> {
    let tick = |marker: &Marker| {
        let place =
            buckets.iter().position(|bucket| (bucket.from..=bucket.to).contains(&marker.date))?;
        let within =
            (marker.date - buckets[place].from).num_days() as f64 / buckets[place].days() as f64;
        Some(Tick::of_marker(marker, (place as f64 + within) / buckets.len() as f64, context))
    };
    context.data.markers.iter().filter_map(tick).collect()
}

fn middle(index: usize, count: usize) -> f64 {
    (index as f64 + 0.5) / count as f64
}

fn ticks(names: &[String], stride: usize) -> Vec<Tick> {
    let tick = |(index, text): (usize, &String)| Tick {
        x: middle(index, names.len()),
        text: text.clone(),
        link: None,
    };
    names.iter().enumerate().step_by(stride.max(1)).map(tick).collect()
}

/// Whole years where there are several; else evenly spaced buckets.
pub(super) fn time_ticks(buckets: &[Bucket], by: Period) -> Vec<Tick> {
    let starts_year = |index: &usize| buckets[*index].to.year() > buckets[index - 1].to.year();
    let years = Vec::from_iter((1..buckets.len()).filter(starts_year));
    if years.len() >= 3 {
        let tick = |index: &usize| Tick {
            x: middle(*index, buckets.len()),
            text: buckets[*index].to.year().to_string(),
            link: None,
        };
        return years.iter().step_by(years.len().div_ceil(MOST_TICKS)).map(tick).collect();
    }
    let is_long = by >= Period::Month || years.len() > 1;
    let name =
        |bucket: &Bucket| bucket.from.format(if is_long { "%b %Y" } else { "%-d %b" }).to_string();
    ticks(&Vec::from_iter(buckets.iter().map(name)), buckets.len().div_ceil(MOST_TICKS))
}
