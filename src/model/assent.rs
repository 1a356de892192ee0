//! Comments that only agree or thank, and so leave the author nothing to answer.

/// A longer comment says something more.
const LONGEST: usize = 160;

/// One of these must be there.
const AGREEING: &str = "ack utack tack crack reack lgtm sgtm +1 👍 🎉 🚀 ❤ :+1: :shipit: :tada: thanks \
                        thank thx agreed agree nice great good awesome cool excellent";
/// These may stand beside it.
const PADDING: &str = "concept approach strong weak light tested untested code review re post merge big a \
                       an the this that it is to me you from for very much so lot many i of course looks \
                       look sounds idea work change pr fix patch working on up picking doing too also \
                       obviously";

pub(super) fn only_agrees(body: &str) -> bool {
    if body.len() > LONGEST || body.contains('?') {
        return false;
    }
    let text = body.to_lowercase();
    let is_gap = |c: char| c.is_whitespace() || ".,!;-*_`()\u{fe0f}".contains(c);
    let words = || text.split(is_gap).filter(|word| !word.is_empty());
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let is_commit =
        |word: &str| word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    words().all(|word| {
        is_in(AGREEING, word) || is_in(PADDING, word) || is_commit(word) || word.starts_with('@')
    }) && words().any(|word| is_in(AGREEING, word))
}

#[test]
fn agreement_is_told_from_a_remark() {
    for body in [
        "Concept ACK",
        "+1",
        "LGTM, thanks!",
        "re-ACK 1a2b3c4d",
        "Thank you @ana 🎉",
        "Looks good to me.",
    ] {
        assert!(only_agrees(body), "{body}");
    }
    for body in [
        "",
        "Concept NACK",
        "ACK?",
        "Concept ACK, but why not reuse it",
        "Not good",
        "LGTM after a rebase",
        "@ana",
        "-1",
    ] {
        assert!(!only_agrees(body), "{body}");
    }
}
