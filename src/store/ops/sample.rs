//! The schema that keeps the generated sample apart from real data.

use anyhow::{Context, Result};
use chrono::NaiveDate;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::model::stable_hash;
use crate::store::db::{Address, MIGRATOR, connect_once, parse_url};

const SCHEMA: &str = "turnaround_demo";

/// The sole right to fill the schema. A second `serve --demo` waits until it is released.
pub(crate) struct SampleSchema {
    address: Address,
    connection: PgConnection,
    /// The schema's comment once it is filled.
    label: String,
    is_filled: bool,
}

impl SampleSchema {
    /// Empties the schema unless it holds this build's whole sample that ends `today`.
    pub(crate) async fn claim(address: &Address, today: NaiveDate) -> Result<Self> {
        let mut connection = connect_once(&parse_url(&address.url, "DATABASE_URL")?, None).await?;
        sqlx::query("SELECT pg_advisory_lock(hashtextextended($1, 0))")
            .bind(SCHEMA)
            .execute(&mut connection)
            .await?;
        let found = stored_label(&mut connection).await?;
        let mut build: Vec<_> = MIGRATOR.iter().map(|migration| migration.sql.as_str()).collect();
        build.push(env!("CARGO_PKG_VERSION"));
        let label = format!("Generated sample that ends {today} ({:x})", stable_hash(&build));
        let is_filled = found.as_ref() == Some(&label);
        if !is_filled {
            let sql = format!("DROP SCHEMA IF EXISTS {SCHEMA} CASCADE; CREATE SCHEMA {SCHEMA}");
            sqlx::raw_sql(AssertSqlSafe(sql))
                .execute(&mut connection)
                .await
                .with_context(|| format!("cannot create the schema {SCHEMA} for the sample"))?;
        }
        let address = Address { schema: Some(SCHEMA), ..address.clone() };
        Ok(Self { address, connection, label, is_filled })
    }

    /// The schema's address, if it holds a whole sample of any day.
    pub(crate) async fn filled(address: &Address) -> Result<Option<Address>> {
        let mut connection = connect_once(&parse_url(&address.url, "DATABASE_URL")?, None).await?;
        let label = stored_label(&mut connection).await?;
        connection.close().await?;
        Ok(label.map(|_| Address { schema: Some(SCHEMA), ..address.clone() }))
    }

    pub(crate) fn address(&self) -> &Address {
        &self.address
    }

    pub(crate) fn is_filled(&self) -> bool {
        self.is_filled
    }

    pub(crate) async fn release_filled(mut self) -> Result<()> {
        let sql = format!("COMMENT ON SCHEMA {SCHEMA} IS '{}'", self.label);
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut self.connection).await?;
        Ok(self.connection.close().await?)
    }
}

async fn stored_label(connection: &mut PgConnection) -> sqlx::Result<Option<String>> {
    let query = sqlx::query_scalar("SELECT obj_description(to_regnamespace($1), 'pg_namespace')");
    query.bind(SCHEMA).fetch_one(connection).await
}
