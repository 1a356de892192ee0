//! Where every outgoing HTTP client starts, and which hosts are this machine.

use std::net::IpAddr;

pub fn client_builder() -> reqwest::ClientBuilder {
    // It fails only when a provider is already installed.
    #[allow(deprecated, reason = "ring builds with no C toolchain beyond cc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("turnaround/", env!("CARGO_PKG_VERSION")))
}

/// Whether `HOST` or `HOST:PORT` can only mean this machine. Any other name that leads here was
/// pointed here by someone else's DNS.
pub(crate) fn is_loopback_host(authority: &str) -> bool {
    let port = authority.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let host = port.map_or(authority, |(host, _)| host);
    let address = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
    let last_label = host.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
    last_label.eq_ignore_ascii_case("localhost")
        || address.parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
}
