//! The addresses of one GitHub, worked out from `GITHUB_API_URL`.

use anyhow::{Context, Result, ensure};
use url::{Host, Url};

use super::Secrets;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Endpoint {
    /// With no slash at the end.
    pub rest: String,
    pub graphql: String,
    /// The web host, as `gh` and repositories' addresses spell it.
    pub host: String,
    pub is_loopback: bool,
}

impl Endpoint {
    pub(crate) fn from_secrets(secrets: &Secrets) -> Result<Self> {
        let url = secrets.get("GITHUB_API_URL");
        Self::parse(url.as_deref().unwrap_or("https://api.github.com"))
    }

    /// The root of its pages.
    pub(crate) fn web(&self) -> Result<Url> {
        let mut web = Url::parse(&self.rest)?;
        if web.domain().is_some() {
            web.set_host(Some(&self.host))?;
        }
        Ok(web.join("/")?)
    }

    /// For a client that follows no redirect, so that a token goes nowhere else.
    pub(crate) fn client_builder(&self) -> reqwest::ClientBuilder {
        let builder =
            crate::base::http::client_builder().redirect(reqwest::redirect::Policy::none());
        let builder = if self.is_loopback { builder.no_proxy() } else { builder };
        if self.rest.starts_with("http:") { builder.tls_certs_only([]) } else { builder }
    }

    /// Whether repositories with this host, which may have a port, are on this GitHub.
    pub(crate) fn serves(&self, host: &str) -> bool {
        host.rsplit_once(':').map_or(host, |(host, _port)| host).eq_ignore_ascii_case(&self.host)
    }

    /// Takes the REST address, the GraphQL address, or the bare address of the host.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        // The text is not quoted back, in case it holds a password.
        const ADVICE: &str = "GITHUB_API_URL must look like https://HOST/api/v3";
        let url = Url::parse(text).ok().context(ADVICE)?;
        let (is_loopback, name) = match url.host().context(ADVICE)? {
            Host::Domain(name) => (name == "localhost", name.to_owned()),
            Host::Ipv4(address) => (address.is_loopback(), address.to_string()),
            Host::Ipv6(address) => (address.is_loopback(), address.to_string()),
        };
        ensure!(url.username().is_empty() && url.password().is_none(), ADVICE);
        ensure!(
            url.scheme() == "https" || (url.scheme() == "http" && is_loopback),
            "{ADVICE}: without https the token would travel in the clear"
        );
        let origin = match name.as_str() {
            "github.com" => "https://api.github.com".to_owned(),
            // Enterprise Cloud with data residency has its API on a host of its own.
            tenant if tenant.ends_with(".ghe.com") && !tenant.starts_with("api.") => {
                format!("https://api.{tenant}")
            }
            _ => url.origin().ascii_serialization(),
        };
        let path = url.path().trim_end_matches('/').trim_end_matches("/graphql");
        let is_cloud =
            matches!(name.as_str(), "github.com" | "api.github.com") || name.ends_with(".ghe.com");
        let (rest, graphql) = match path.trim_end_matches("/v3").strip_suffix("/api") {
            _ if is_cloud => (String::new(), "/graphql".into()),
            Some(prefix) => (format!("{prefix}/api/v3"), format!("{prefix}/api/graphql")),
            None if path.is_empty() && !is_loopback => ("/api/v3".into(), "/api/graphql".into()),
            None => (path.to_owned(), format!("{path}/graphql")),
        };
        let host = name.strip_prefix("api.").filter(|_| is_cloud).unwrap_or(&name).to_owned();
        Ok(Self { rest: origin.clone() + &rest, graphql: origin + &graphql, host, is_loopback })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_leads_to_the_same_addresses() {
        let cloud = ("https://api.github.com", "https://api.github.com/graphql", "github.com");
        let server = ("https://git.test/api/v3", "https://git.test/api/graphql", "git.test");
        let tenant = ("https://api.a.ghe.com", "https://api.a.ghe.com/graphql", "a.ghe.com");
        for (text, expected) in [
            ("https://api.github.com/", cloud),
            ("https://api.github.com/graphql", cloud),
            ("https://github.com", cloud),
            ("https://git.test", server),
            ("https://git.test/api/v3/", server),
            ("https://git.test/api/graphql", server),
            ("https://api.a.ghe.com", tenant),
            ("https://a.ghe.com", tenant),
            ("https://a.ghe.com/api/v3", tenant),
        ] {
            let found = Endpoint::parse(text).unwrap();
            assert_eq!((&*found.rest, &*found.graphql, &*found.host), expected, "{text}");
        }
    }

    #[test]
    fn refuses_what_would_expose_a_secret() {
        for text in
            ["http://git.test", "https://me:hunter2@git.test", "git.test", "ftp://localhost"]
        {
            let error = Endpoint::parse(text).unwrap_err().to_string();
            assert!(error.contains("GITHUB_API_URL") && !error.contains("hunter2"), "{error}");
        }
    }
}
