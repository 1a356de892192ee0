//! Where every outgoing HTTP client starts.

pub fn client_builder() -> reqwest::ClientBuilder {
    // It fails only when a provider is already installed.
    #[allow(deprecated, reason = "ring builds with no C toolchain beyond cc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().user_agent(concat!("turnaround/", env!("CARGO_PKG_VERSION")))
}
