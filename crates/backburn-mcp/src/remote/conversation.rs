//! What one relay sends to a remote server, and the session that the server keeps for it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap};
use reqwest::{Method, Response, StatusCode};
use serde_json::json;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::timeout;

use super::reading::{Failure, unreached};
use super::{Remote, TIME_TO_DELETE};
use crate::headers::{self, Mirror};
use crate::message::{self, Kind, Message, id_key};
use crate::{Relay, notify_operator};

const INITIALIZED: &str = "notifications/initialized";
/// Later messages wait for a handshake and for a notification, which keeps their order.
const TIME_FOR_HANDSHAKE: Duration = Duration::from_secs(60);
const TIME_TO_ACCEPT: Duration = Duration::from_secs(10);

pub struct Conversation {
    pub(super) remote: Arc<Remote>,
    pub(super) relay: Arc<Relay>,
    /// The session id and the revision, once a handshake has settled them.
    pub(super) session: Mutex<HeaderMap>,
    /// The client's `initialize`. Locked while it is repeated for a server that has lost the session.
    hello: tokio::sync::Mutex<Option<Message>>,
    listener: Mutex<Option<AbortHandle>>,
}

impl Conversation {
    pub fn new(remote: Arc<Remote>, relay: Arc<Relay>) -> Arc<Self> {
        Arc::new(Self { remote, relay, session: Mutex::default(), hello: None.into(), listener: Mutex::default() })
    }

    pub async fn run(self: Arc<Self>, mut queue: UnboundedReceiver<Option<String>>, time_to_finish: Duration) {
        let (mut requests, mut by_id) = (JoinSet::new(), HashMap::<String, AbortHandle>::new());
        while let Some(Some(text)) = queue.recv().await {
            while requests.try_join_next().is_some() {}
            by_id.retain(|_, request| !request.is_finished());
            let Ok(message) = Message::parse(text.as_bytes()) else { continue };
            match (message.kind, message.method()) {
                (Kind::Request, "initialize") if !message.is_stateless() => self.greet(message).await,
                (Kind::Request, _) => {
                    let (this, key) = (self.clone(), id_key(message.id()));
                    by_id.insert(
                        key,
                        requests.spawn(async move {
                            let outcome = this.ask(&message).await;
                            this.conclude(&message, outcome).await;
                        }),
                    );
                }
                (_, message::CANCELLED) => {
                    // Without a handshake, closing the request's stream is all there is to it.
                    if self.session.lock().contains_key(headers::VERSION) {
                        self.tell(&message).await;
                    }
                    by_id.remove(&id_key(&message.params()["requestId"])).inspect(|request| request.abort());
                }
                _ => self.tell(&message).await,
            }
        }
        _ = timeout(time_to_finish, async { while requests.join_next().await.is_some() {} }).await;
        drop(requests);
        self.listener.lock().take().inspect(|listener| listener.abort());
        let session = self.session.lock().clone();
        if session.contains_key(headers::SESSION) {
            _ = self.remote.request(Method::DELETE).headers(session).timeout(TIME_TO_DELETE).send().await;
        }
    }

    async fn post(&self, message: &Message, headers: HeaderMap) -> Result<Response, Failure> {
        let request = self.remote.request(Method::POST).headers(headers).header(CONTENT_TYPE, headers::JSON);
        let request = request.header(ACCEPT, format!("{}, {}", headers::JSON, headers::EVENT_STREAM));
        request.body(message.raw.clone()).send().await.map_err(unreached)
    }

    async fn greet(self: &Arc<Self>, hello: Message) {
        let outcome = self.shake_hands(&hello).await;
        self.conclude(&hello, outcome).await;
        *self.hello.lock().await = Some(hello);
    }

    async fn shake_hands(&self, hello: &Message) -> Result<Vec<u8>, Failure> {
        let exchange = async {
            let (response, mut session) = (self.post(hello, HeaderMap::new()).await?, HeaderMap::new());
            session.extend(response.headers().get(headers::SESSION).map(|id| (headers::SESSION, id.clone())));
            let answer = self.read_answer(hello, response, &session).await?;
            let agreed = Message::parse(&answer).ok();
            let version = agreed.and_then(|agreed| agreed.value["result"]["protocolVersion"].as_str()?.parse().ok());
            if let Some(version) = version {
                session.insert(headers::VERSION, version);
                *self.session.lock() = session;
            }
            Ok(answer)
        };
        timeout(TIME_FOR_HANDSHAKE, exchange).await.map_err(|_| "the server did not answer the handshake in time")?
    }

    async fn ask(self: &Arc<Self>, request: &Message) -> Result<Vec<u8>, Failure> {
        let mut headers = self.headers_for(request).await;
        let mut response = self.post(request, headers.clone()).await?;
        // The request has not run, and a client on stdio has no way to start again by itself.
        if response.status() == StatusCode::NOT_FOUND && headers.contains_key(headers::SESSION) {
            self.renew(&headers).await?;
            headers = self.session.lock().clone();
            response = self.post(request, headers.clone()).await?;
        }
        self.read_answer(request, response, &headers).await
    }

    /// Made from what goes to the server, so that no header keeps a value that a policy has changed.
    async fn headers_for(&self, request: &Message) -> HeaderMap {
        if !request.is_stateless() {
            return self.session.lock().clone();
        }
        let mut headers = HeaderMap::new();
        Mirror::standard(request).write(&mut headers);
        if let Some(name) = request.called_tool().map(str::to_owned) {
            let tool = self.with_relay(move |relay| relay.known_tool(&name)).await.flatten();
            Mirror::arguments(request, &tool.unwrap_or_default()).write(&mut headers);
        }
        headers
    }

    async fn renew(self: &Arc<Self>, lost: &HeaderMap) -> Result<(), Failure> {
        let hello = self.hello.lock().await;
        let Some(hello) = hello.as_ref().filter(|_| *self.session.lock() == *lost) else { return Ok(()) };
        self.shake_hands(hello).await?;
        let notice = |method| json!({"jsonrpc": "2.0", "method": method}).to_string().into_bytes();
        if let Ok(initialized) = Message::parse(&notice(INITIALIZED)) {
            self.tell(&initialized).await;
        }
        // It may be another version of the server by now.
        self.deliver(notice(message::TOOLS_CHANGED), None).await;
        Ok(())
    }

    /// Sends a notification or a response.
    async fn tell(self: &Arc<Self>, message: &Message) {
        let session = self.session.lock().clone();
        match timeout(TIME_TO_ACCEPT, self.post(message, session)).await.map(|sent| sent.map(|sent| sent.status())) {
            Ok(Ok(status)) if status.is_success() => {}
            Ok(Ok(status)) => notify_operator(&format!("the server refused a message with {status}")),
            Ok(Err(failure)) => notify_operator(&failure),
            Err(_) => notify_operator("the server did not accept a message in time"),
        }
        if message.method() == INITIALIZED {
            let listener = tokio::spawn(self.clone().listen()).abort_handle();
            self.listener.lock().replace(listener).inspect(|earlier| earlier.abort());
        }
    }

    async fn conclude(&self, request: &Message, outcome: Result<Vec<u8>, Failure>) {
        match outcome {
            Ok(answer) => self.deliver(answer, None).await,
            Err(failure) => {
                let id = request.id().clone();
                self.with_relay(move |relay| relay.server_failed(&id, &failure)).await;
            }
        }
    }

    /// The relay blocks.
    pub(super) async fn with_relay<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Relay) -> T + Send + 'static,
    ) -> Option<T> {
        let relay = self.relay.clone();
        tokio::task::spawn_blocking(move || work(&relay)).await.ok()
    }
}
