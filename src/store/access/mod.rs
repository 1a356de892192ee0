//! Sessions, tokens and share links.
