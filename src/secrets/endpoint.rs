//! The addresses of one forge, worked out from the one that was given.

use anyhow::{Context, Result, ensure};
use url::{Host, Url};

use super::{Secrets, Variables};
use crate::model::Forge;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub forge: Forge,
    /// With no slash at the end.
    pub rest: String,
    pub graphql: String,
    /// The root of its pages, with a slash at the end.
    pub web: Url,
    /// The web host, as repositories' addresses spell it. GitHub's has no port, as in `gh`.
    pub host: String,
    pub is_loopback: bool,
}

impl Endpoint {
    pub(crate) fn from_secrets(forge: Forge, secrets: &Secrets) -> Result<Option<Self>> {
        Self::at(forge, secrets.get(Variables::of(forge).url).as_deref())
    }

    /// Only GitHub has an address when none is given.
    pub(super) fn at(forge: Forge, address: Option<&str>) -> Result<Option<Self>> {
        let address = address.or((forge == Forge::GitHub).then_some("https://api.github.com"));
        address.map(|address| Self::parse(forge, address)).transpose()
    }

    /// For a client that follows no redirect, so that a token goes nowhere else.
    pub(crate) fn client_builder(&self) -> reqwest::ClientBuilder {
        let builder =
            crate::base::http::client_builder().redirect(reqwest::redirect::Policy::none());
        let builder = if self.is_loopback { builder.no_proxy() } else { builder };
        if self.rest.starts_with("http:") { builder.tls_certs_only([]) } else { builder }
    }

    /// Whether repositories with this host, which may have a port, are on this forge.
    pub(crate) fn serves(&self, host: &str) -> bool {
        let without_port = host.rsplit_once(':').filter(|_| self.forge == Forge::GitHub);
        without_port.map_or(host, |(host, _)| host).eq_ignore_ascii_case(&self.host)
    }

    /// Takes the address of its pages or of its API.
    pub(crate) fn parse(forge: Forge, text: &str) -> Result<Self> {
        // The text is not quoted back, in case it holds a password.
        let (example, api) = match forge {
            Forge::GitHub => ("https://HOST/api/v3", None),
            Forge::Gitea => ("https://HOST", Some("/api/v1")),
            Forge::GitLab => ("https://HOST", Some("/api/v4")),
        };
        let advice = format!("{} must look like {example}", Variables::of(forge).url);
        let url = Url::parse(text)
            .ok()
            .filter(|url| url.username().is_empty() && url.password().is_none());
        let url = url.with_context(|| advice.clone())?;
        let (is_loopback, name) = match url.host().with_context(|| advice.clone())? {
            Host::Domain(name) => (name == "localhost", name.to_owned()),
            Host::Ipv4(address) => (address.is_loopback(), address.to_string()),
            Host::Ipv6(address) => (address.is_loopback(), address.to_string()),
        };
        ensure!(
            url.scheme() == "https" || (url.scheme() == "http" && is_loopback),
            "{advice}: without https the token would travel in the clear"
        );
        let Some(api) = api else { return Self::of_github(&url, &name, is_loopback) };
        let folder = url.path().trim_end_matches('/').trim_end_matches(api);
        let root = url.origin().ascii_serialization() + folder;
        Ok(Self {
            forge,
            rest: format!("{root}{api}"),
            graphql: format!("{root}/api/graphql"),
            web: Url::parse(&format!("{root}/"))?,
            host: url.authority().to_owned(),
            is_loopback,
        })
    }

    fn of_github(url: &Url, name: &str, is_loopback: bool) -> Result<Self> {
        let origin = match name {
            "github.com" => "https://api.github.com".to_owned(),
            // Enterprise Cloud with data residency has its API on a host of its own.
            tenant if tenant.ends_with(".ghe.com") && !tenant.starts_with("api.") => {
                format!("https://api.{tenant}")
            }
            _ => url.origin().ascii_serialization(),
        };
        let path = url.path().trim_end_matches('/').trim_end_matches("/graphql");
        let is_cloud =
            matches!(name, "github.com" | "api.github.com") || name.ends_with(".ghe.com");
        let (rest, graphql) = match path.trim_end_matches("/v3").strip_suffix("/api") {
            _ if is_cloud => (String::new(), "/graphql".into()),
            Some(prefix) => (format!("{prefix}/api/v3"), format!("{prefix}/api/graphql")),
            None if path.is_empty() && !is_loopback => ("/api/v3".into(), "/api/graphql".into()),
            None => (path.to_owned(), format!("{path}/graphql")),
        };
        let host = name.strip_prefix("api.").filter(|_| is_cloud).unwrap_or(name).to_owned();
        let mut web = Url::parse(&origin)?;
        if web.domain().is_some() {
            web.set_host(Some(&host))?;
        }
        let (rest, graphql) = (origin.clone() + &rest, origin + &graphql);
        Ok(Self { forge: Forge::GitHub, rest, graphql, web, host, is_loopback })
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
            let found = Endpoint::parse(Forge::GitHub, text).unwrap();
            assert_eq!((&*found.rest, &*found.graphql, &*found.host), expected, "{text}");
        }
    }

    #[test]
    fn refuses_what_would_expose_a_secret() {
        for text in
            ["http://git.test", "https://me:hunter2@git.test", "git.test", "ftp://localhost"]
        {
            let error = Endpoint::parse(Forge::GitHub, text).unwrap_err().to_string();
            assert!(error.contains("GITHUB_API_URL") && !error.contains("hunter2"), "{error}");
        }
    }
}
