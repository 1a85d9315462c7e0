//! Keeps web pages out. Any page can make a browser call a local port, and nothing else here asks who is calling.

use std::net::{IpAddr, SocketAddr};

use http::header::{HOST, ORIGIN};
use http::request::Parts;
use http::uri::Authority;
use plimsoll_wire::Fault;

pub fn admit(head: &Parts, bound: SocketAddr) -> Result<(), Fault> {
    let values = |name| head.headers.get_all(name).into_iter().map(|value| value.to_str().unwrap_or_default());
    let refusal = |message: &str| Err(Fault::new("AccessDenied", message).status(403));
    let is_own = |origin: &str| {
        origin.strip_prefix("http://").is_some_and(|own| is_local(own) && values(HOST.as_str()).eq([own]))
    };
    // A page's images and links carry no `Origin`.
    let is_from_elsewhere = values("sec-fetch-site").any(|site| !matches!(site, "none" | "same-origin"));
    if is_from_elsewhere || !values(ORIGIN.as_str()).all(is_own) {
        return refusal("plimsoll takes no requests from web pages, and this one has a foreign Origin");
    }
    // A page can have its own name point at this machine, and is then of the same origin.
    let mut hosts = values(HOST.as_str()).chain(head.uri.authority().map(Authority::as_str));
    if bound.ip().to_canonical().is_loopback() && !hosts.all(is_local) {
        return refusal("the Host is foreign: call plimsoll as localhost or by a loopback address, or see --bind");
    }
    Ok(())
}

fn is_local(authority: &str) -> bool {
    authority.parse::<Authority>().is_ok_and(|authority| is_loopback(authority.host()))
}

/// `host` is as in a URL.
pub fn is_loopback(host: &str) -> bool {
    let is_named = host.trim_end_matches('.').rsplit('.').next().is_some_and(|it| it.eq_ignore_ascii_case("localhost"));
    is_named || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
}
