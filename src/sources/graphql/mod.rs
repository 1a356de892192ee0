//! GitHub's GraphQL shapes.
