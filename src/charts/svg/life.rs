//! One pull request's life: a bar of whose turn it was, with its events on it.

use super::canvas::{Canvas, Rect, Text};
use super::{Margins, Plot, in_page};
use crate::charts::Hue;
use crate::model::{Stage, Time, Verdict};
use crate::reports::pull::{PullDetail, Stretch, TimelineEvent};
use crate::words;

/// The colour and the name of a stretch. Time as a draft or closed is nobody's turn.
pub(crate) fn turn_of(stretch: &Stretch) -> (Hue, String) {
    match stretch.waiting_on.filter(|_| stretch.stage != Stage::Draft) {
        Some(turn) => (turn.into(), format!("Waiting {}", words::whose_turn(turn))),
        None => (stretch.stage.into(), stretch.stage.label().to_owned()),
    }
}

/// `describe` puts an event into words, or leaves it off the bar. `None` without stages.
pub(crate) fn life(
    pull: &PullDetail,
    describe: impl Fn(&TimelineEvent) -> Option<String>,
) -> Option<String> {
    let filter = &pull.context.filter;
    let (start, end) = (pull.stretches.first()?.from, pull.stretches.last()?.to);
    let x = |time: Time| {
        (time - start).num_seconds() as f64 / (end - start).num_seconds().max(1) as f64
    };
    let mut canvas = Canvas::for_page();
    for stretch in pull.stretches.iter().filter(|stretch| stretch.from < stretch.to) {
        let length = words::wait(Some(stretch.seconds), &pull.pull, filter.clock);
        let (hue, turn) = turn_of(stretch);
        let bar = Rect {
            x: x(stretch.from),
            y: 20.0,
            width: x(stretch.to) - x(stretch.from),
            height: 20.0,
        };
        canvas.mark(&format!("{turn}\n{length}"), None, |canvas| {
            canvas.rect(bar, hue, 1.0);
        });
    }
    for event in pull.events.iter().filter(|event| (start..=end).contains(&event.at)) {
        let Some(text) = describe(event) else { continue };
        let hue = match event.verdict {
            Some(Verdict::Approved) if event.is_response => Hue::Green,
            Some(Verdict::ChangesRequested) if event.is_response => Hue::Red,
            _ if event.is_response => Hue::Blue,
            _ => Hue::Grey,
        };
        canvas.mark(
            &format!("{text}\n{}", words::rough_moment(event.moment, filter)),
            None,
            |canvas| {
                canvas.dot(
                    (x(event.at), 9.0),
                    if event.is_response { 5.0 } else { 3.5 },
                    hue,
                    0.85,
                );
            },
        );
    }
    canvas.text((0.0, 58.0), Text::START, &words::day(filter.day_of(start)));
    canvas.text((1.0, 58.0), Text::END, &words::day(filter.day_of(end)));
    let margins = Margins { class: "life", top: 0.0, right: 0.0, bottom: 0.0, left: 0.0 };
    Some(in_page(
        Plot { marks: canvas.finish(), height: 62.0, margins },
        "Turns and events, in calendar time",
    ))
}
