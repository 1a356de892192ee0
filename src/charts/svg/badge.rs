//! A badge for a README: a label beside a value.

use super::canvas::Escaped;
use super::standalone::ems;

const FONT_SIZE: f64 = 11.0;
const PADDING: f64 = 6.0;

/// How a value stands against its target, which decides its colour.
#[derive(Clone, Copy)]
pub(crate) enum BadgeStatus {
    NoData,
    NoTarget,
    OnTarget,
    PastTarget,
}

/// `description` is for screen readers and the tooltip.
pub(crate) fn badge(label: &str, value: &str, status: BadgeStatus, description: &str) -> String {
    let colour = match status {
        BadgeStatus::NoData => "#6b7482",
        BadgeStatus::NoTarget => "#0b62ba",
        BadgeStatus::OnTarget => "#0a7a56",
        BadgeStatus::PastTarget => "#b8430a",
    };
    let [left, right] = [label, value].map(|text| (ems(text) * FONT_SIZE + 2.0 * PADDING).ceil());
    let width = left + right;
    let (label, value, description) = (Escaped(label), Escaped(value), Escaped(description));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{description}"><title>{description}</title><clipPath id="round"><rect width="{width}" height="20" rx="3"/></clipPath><g clip-path="url(#round)"><rect width="{left}" height="20" fill="#434c5a"/><rect x="{left}" width="{right}" height="20" fill="{colour}"/></g><g fill="#fff" text-anchor="middle" font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}"><text x="{}" y="14">{label}</text><text x="{}" y="14">{value}</text></g></svg>"##,
        left / 2.0,
        left + right / 2.0,
    )
}
