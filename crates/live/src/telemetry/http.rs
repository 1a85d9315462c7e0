//! The routes `/health` and `/metrics`.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method, Response, StatusCode};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;

use super::Metrics;
use crate::{Error, ErrorKind, Result};

/// Clients must not use up the descriptors that calls to AWS need.
const MOST_CONNECTIONS: usize = 32;
const CONNECTION_LIFE: Duration = Duration::from_secs(10);
const JSON: &str = "application/json";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn listen(address: SocketAddr, metrics: Arc<Metrics>) -> Result<SocketAddr> {
    let failure = |error| {
        Error::new(ErrorKind::Unusable, format!("cannot listen on {address}: {error}"))
            .help("give --listen another port")
    };
    let listener = TcpListener::bind(address).await.map_err(failure)?;
    let (bound, places) = (listener.local_addr().map_err(failure)?, Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    tokio::spawn(async move {
        while let Ok(place) = Arc::clone(&places).acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let metrics = Arc::clone(&metrics);
            tokio::spawn(async move {
                converse(stream, &metrics).await;
                drop(place);
            });
        }
    });
    Ok(bound)
}

async fn converse(stream: TcpStream, metrics: &Metrics) {
    let service = service_fn(|request: http::Request<_>| {
        std::future::ready(Ok::<_, Infallible>(answer(request.method(), request.uri().path(), metrics)))
    });
    let connection =
        http1::Builder::new().keep_alive(false).half_close(true).serve_connection(TokioIo::new(stream), service);
    // A client that fails or dawdles concerns nobody else.
    let _ = tokio::time::timeout(CONNECTION_LIFE, connection).await;
}

fn answer(method: &Method, path: &str, metrics: &Metrics) -> Response<String> {
    let (status, kind, body) = match (method, path) {
        (&Method::GET | &Method::HEAD, "/metrics") => (StatusCode::OK, OPEN_METRICS, metrics.text()),
        (&Method::GET | &Method::HEAD, "/health") => {
            let (is_well, age) = metrics.health();
            let (status, word) =
                if is_well { (StatusCode::OK, "ok") } else { (StatusCode::SERVICE_UNAVAILABLE, "failing") };
            (status, JSON, json!({"status": word, "last_success_age_s": age}).to_string())
        }
        _ => (StatusCode::NOT_FOUND, JSON, json!({"error": "there are GET /health and GET /metrics"}).to_string()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
