//! Taking connections, and letting them finish when the node stops.

use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::front::Front;
use crate::limits;

/// Serves until [`crate::node::Node::stop`]. Connections past the limit wait in the listener's backlog.
pub(crate) async fn serve(listener: TcpListener, front: Front) {
    let (front, places) = (Arc::new(front), Arc::new(Semaphore::new(limits::CONNECTIONS as usize)));
    let accept = async {
        while let Ok(place) = places.clone().acquire_owned().await {
            match listener.accept().await {
                Ok((stream, peer)) => {
                    let connection = connect(front.clone(), stream, peer.ip());
                    tokio::spawn(async move {
                        connection.await;
                        drop(place);
                    });
                }
                Err(error) => {
                    tracing::warn!(%error, "a connection could not be taken");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = front.node.stopping() => {}
    }
    drop(listener);
    front.node.gateway.close().await;
    _ = timeout(limits::SHUTDOWN_TIME, places.acquire_many(limits::CONNECTIONS)).await;
    front.node.save_hosts().await;
}

async fn connect(front: Arc<Front>, stream: TcpStream, peer: IpAddr) {
    _ = stream.set_nodelay(true);
    let Some(tls) = &front.site.tls else { return converse(&front, stream, peer).await };
    if let Ok(Ok(stream)) = timeout(limits::HEADER_TIME, tls.acceptor.accept(stream)).await {
        converse(&front, stream, peer).await;
    }
}

async fn converse(front: &Front, stream: impl AsyncRead + AsyncWrite + Unpin, peer: IpAddr) {
    let service = service_fn(|request| async move { Ok::<_, Infallible>(front.respond(request, peer).await) });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(limits::HEADER_TIME).max_buf_size(limits::HEADER_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        biased;
        _ = &mut connection => return,
        () = front.node.stopping() => connection.as_mut().graceful_shutdown(),
    }
    _ = connection.await;
}
