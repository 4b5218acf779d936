//! HTTP clients: certificates, proxies, and the connections that all sessions share.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use parking_lot::Mutex;
use reqwest::{Client, ClientBuilder, NoProxy, Proxy, redirect};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::runtime;
use url::Url;

use crate::config::Config;
use crate::workspace::in_thread;

const LOOPBACK: &str = "localhost,127.0.0.0/8,::1";

static ROOTS: LazyLock<Mutex<HashMap<Trust, Arc<RootCertStore>>>> = LazyLock::new(Mutex::default);
/// A connection lives on the runtime that opened it, and would hang another while that one is idle.
static CLIENTS: LazyLock<Mutex<HashMap<(runtime::Id, Route), Client>>> = LazyLock::new(Mutex::default);

/// All that tells one client from another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Route {
    /// Absent when no hop uses TLS, so that no certificate is read.
    trust: Option<Trust>,
    proxy: Option<String>,
    no_proxy: String,
    connect_timeout: Duration,
}

/// Where the certificate authorities come from.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Trust {
    file: Option<PathBuf>,
    folders: Vec<PathBuf>,
    extra: Option<PathBuf>,
}

/// A client for addresses with this one's scheme, with the user's proxy and certificate authorities. It follows no
/// redirect. The first call for an https address reads the system's certificates, which takes milliseconds.
pub fn http_client(config: &Config, url: &Url) -> Result<ClientBuilder> {
    Route::to(config, url).builder()
}

/// The runtime's client for this kind of address, whose open connections are reused.
pub async fn shared_client(config: &Config, url: &Url) -> Result<Client> {
    let key = (runtime::Handle::current().id(), Route::to(config, url));
    if let Some(client) = CLIENTS.lock().get(&key) {
        return Ok(client.clone());
    }
    let route = key.1.clone();
    let build = move || anyhow::Ok(route.builder()?.build()?);
    let client = if key.1.trust.is_some() { in_thread(build).await? } else { build()? };
    let client = CLIENTS.lock().entry(key.clone()).or_insert(client).clone();
    tokio::spawn(Lease(key).hold());
    Ok(client)
}

/// Keeps a client in [`CLIENTS`] until its runtime shuts down, and so drops its tasks.
struct Lease((runtime::Id, Route));

impl Lease {
    async fn hold(self) {
        std::future::pending().await
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        CLIENTS.lock().remove(&self.0);
    }
}

impl Route {
    fn to(config: &Config, url: &Url) -> Self {
        let environment = &config.environment;
        let either_case = |name: &str| environment.get(&name.to_uppercase()).or(environment.get(name));
        let no_proxy = format!("{LOOPBACK},{}", either_case("no_proxy").unwrap_or_default());
        let proxy = either_case(&format!("{}_proxy", url.scheme())).or(either_case("all_proxy"));
        let uses_tls = url.scheme() == "https" || proxy.is_some_and(|proxy| proxy.starts_with("https:"));
        Self {
            trust: uses_tls.then(|| Trust {
                file: environment.get("SSL_CERT_FILE").map(PathBuf::from),
                folders: environment.get("SSL_CERT_DIR").into_iter().flat_map(std::env::split_paths).collect(),
                extra: config.settings.model.ca_file.clone(),
            }),
            proxy: proxy.filter(|_| !no_proxy.split(',').any(|host| host.trim() == "*")).map(String::from),
            no_proxy,
            connect_timeout: Duration::from_millis(config.settings.model.connect_timeout_ms),
        }
    }

    fn builder(&self) -> Result<ClientBuilder> {
        let roots = match &self.trust {
            Some(trust) => trust.roots()?,
            None => Arc::new(RootCertStore::empty()),
        };
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is small and quick to build")]
        let cryptography = rustls::crypto::ring::default_provider();
        let mut tls = ClientConfig::builder_with_provider(cryptography.into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        let builder = Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(concat!("pilcrow/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(self.connect_timeout)
            .no_proxy();
        let Some(proxy) = &self.proxy else { return Ok(builder) };
        // The library's error would quote the address, which can hold a password.
        let proxy = Proxy::all(proxy).map_err(|_| anyhow!("HTTP_PROXY, HTTPS_PROXY or ALL_PROXY is not an address"))?;
        Ok(builder.proxy(proxy.no_proxy(NoProxy::from_string(&self.no_proxy))))
    }
}

impl Trust {
    fn roots(&self) -> Result<Arc<RootCertStore>> {
        let mut loaded = ROOTS.lock();
        if let Some(roots) = loaded.get(self) {
            return Ok(roots.clone());
        }
        let mut roots = RootCertStore::empty();
        if self.file.is_none() && self.folders.is_empty() {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        roots.add_parsable_certificates(rustls_native_certs::load_certs_from_paths(self.file.as_deref(), None).certs);
        for folder in &self.folders {
            roots.add_parsable_certificates(rustls_native_certs::load_certs_from_paths(None, Some(folder)).certs);
        }
        if let Some(path) = &self.extra {
            let unreadable = || format!("cannot read `ca_file` {}", path.display());
            let bytes = std::fs::read(path).with_context(unreadable)?;
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            let certificates = CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>();
            let certificates = certificates.with_context(unreadable)?;
            let (added, _) = roots.add_parsable_certificates(certificates);
            ensure!(added > 0, "`ca_file` {} holds no PEM certificate", path.display());
        }
        ensure!(!roots.is_empty(), "no certificate authorities were found; check SSL_CERT_FILE, or set `ca_file`");
        Ok(loaded.entry(self.clone()).insert_entry(Arc::new(roots)).get().clone())
    }
}
