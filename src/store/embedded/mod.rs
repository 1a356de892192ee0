//! A Postgres server of our own, for when none is given.
