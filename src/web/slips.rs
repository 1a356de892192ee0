//! A slip in a page's filter is matched to the obvious value, or shown beside its field.

use axum::http::Uri;
use chrono_tz::TZ_VARIANTS;

use crate::model::{Params, Query, dimensions, parse_day};

pub(super) struct Slip {
    pub path: String,
    pub parameter: String,
    pub label: String,
    pub values: Vec<String>,
    pub cause: String,
    /// The rest of the query, which the form carries over.
    pub rest: Query,
    /// The address that was obviously meant.
    pub corrected: Option<String>,
}

impl Slip {
    pub(super) fn in_parameter(page: &Uri, parameter: &str, detail: &str) -> Option<Self> {
        let query = query_of(page)?;
        let value =
            |name: &str| query.pairs().iter().find(|pair| pair.0 == name).map(|pair| &pair.1);
        let day = |name| value(name).and_then(|text| parse_day(text));
        let given = value(parameter)?;
        let corrected = match (parameter, day("from").zip(day("to"))) {
            ("tz", _) => zone_meant_by(given)
                .filter(|zone| zone != given)
                .map(|zone| query.clone().with("tz", zone)),
            ("from", Some((from, to))) if from > to => {
                Some(query.clone().with("from", to).with("to", from))
            }
            _ => None,
        };
        let values =
            query.pairs().iter().filter(|pair| pair.0 == parameter).map(|pair| pair.1.clone());
        let cause = detail.split_once("`: ").map_or(detail, |(_, cause)| cause);
        Some(Self::new(
            page,
            parameter,
            values.collect(),
            cause,
            query.clone().without(&[parameter]),
            corrected,
        ))
    }

    /// `None` where the repository is named by the path, not by the filter.
    pub(super) fn in_repo(
        page: &Uri,
        name: &str,
        meant: Option<&str>,
        detail: &str,
    ) -> Option<Self> {
        let query = query_of(page)?;
        let (parameter, _) = query.pairs().iter().find(|(parameter, value)| {
            ["repo", "not_repo"].contains(&parameter.as_str()) && value == name
        })?;
        let rest = query.clone().without_value(parameter, name);
        let corrected = meant.map(|meant| rest.clone().and(parameter, meant));
        Some(Self::new(page, parameter, vec![name.to_owned()], detail, rest, corrected))
    }

    fn new(
        page: &Uri,
        parameter: &str,
        values: Vec<String>,
        cause: &str,
        rest: Query,
        corrected: Option<Query>,
    ) -> Self {
        let label = match (parameter, dimensions::named(parameter.trim_start_matches("not_"))) {
            (_, Ok(dimension)) => dimension.label,
            ("tz", _) => "Time zone",
            ("as_of", _) => "As it stood on",
            ("against", _) => "Compare with",
            ("from", _) => "From",
            ("to", _) => "To",
            _ => parameter,
        };
        Self {
            path: page.path().to_owned(),
            parameter: parameter.to_owned(),
            label: label.to_owned(),
            values,
            cause: cause.to_owned(),
            rest,
            corrected: corrected.map(|query| format!("{}{query}", page.path())),
        }
    }
}

fn query_of(page: &Uri) -> Option<Query> {
    // A browser would read a link to such a path as one to another site.
    let is_local = !page.path().starts_with("//") && !page.path().contains('\\');
    Some(Params::parse(page.query().filter(|_| is_local)?).ok()?.to_query())
}

/// A zone's name in any case, or its city alone.
fn zone_meant_by(text: &str) -> Option<&'static str> {
    let text = text.replace(' ', "_");
    let names = || TZ_VARIANTS.iter().map(|zone| zone.name());
    let is_its_city =
        |name: &&str| name.rsplit('/').next().is_some_and(|city| city.eq_ignore_ascii_case(&text));
    names().find(|name| name.eq_ignore_ascii_case(&text)).or_else(|| names().find(is_its_city))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corrected(address: &str, parameter: &str) -> Option<String> {
        Slip::in_parameter(&address.parse().unwrap(), parameter, "")?.corrected
    }

    #[test]
    fn a_zone_is_found_by_its_city_or_in_any_case() {
        assert_eq!(corrected("/bots?tz=berlin", "tz").unwrap(), "/bots?tz=Europe/Berlin");
        assert_eq!(
            corrected("/?tz=europe/berlin&by=day", "tz").unwrap(),
            "/?by=day&tz=Europe/Berlin"
        );
        assert_eq!(corrected("/?tz=new+york", "tz").unwrap(), "/?tz=America/New_York");
        assert_eq!(corrected("/?tz=Atlantis", "tz"), None);
    }

    #[test]
    fn days_in_the_wrong_order_change_places() {
        let swapped = corrected("/?from=2026-03-09&to=2026-03-01", "from");
        assert_eq!(swapped.unwrap(), "/?from=2026-03-01&to=2026-03-09");
        assert_eq!(corrected("/?from=yesterday&to=2026-03-01", "from"), None);
    }

    #[test]
    fn nothing_leads_to_another_site() {
        assert!(
            Slip::in_parameter(&"http://a.test//b.test/?tz=berlin".parse().unwrap(), "tz", "")
                .is_none()
        );
    }
}
