//! The route table's rows. The router, the access checks and the OpenAPI document are all made from them.

use axum::Router;
use axum::extract::{Request, State};
use axum::handler::Handler;
use axum::http::{Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::{self, MethodRouter};
use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::front::Peer;
use crate::node::Shared;
use crate::refusal::Refusal;
use crate::tokens::Role;

#[derive(Clone, Copy)]
pub(crate) enum Who {
    /// With no token.
    Public,
    Roles(&'static [Role]),
}

pub(crate) const ANY: Who = Who::Roles(&[Role::Host, Role::Approver, Role::Admin]);
pub(crate) const HOSTS: Who = Who::Roles(&[Role::Host, Role::Admin]);
pub(crate) const APPROVERS: Who = Who::Roles(&[Role::Approver, Role::Admin]);
pub(crate) const ADMINS: Who = Who::Roles(&[Role::Admin]);

pub(crate) type Shape = fn(&mut SchemaGenerator) -> Schema;

/// Stands for a timestamp in a schema.
pub(crate) struct Time;

impl JsonSchema for Time {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"type": "string", "format": "date-time"})
    }
}

pub(crate) struct Route {
    pub method: Method,
    pub path: &'static str,
    pub who: Who,
    pub summary: &'static str,
    pub query: Option<Shape>,
    /// Names and meanings.
    pub headers: &'static [(&'static str, &'static str)],
    pub body: Option<Shape>,
    /// Status, media type and shape.
    pub answers: Vec<(u16, &'static str, Shape)>,
    pub refusal: Shape,
    handler: MethodRouter<Shared>,
}

macro_rules! methods {
    ($($name:ident $method:ident),*) => {$(
        pub fn $name<H: Handler<T, Shared>, T: 'static>(path: &'static str, who: Who, summary: &'static str, handler: H) -> Self {
            let (method, handler) = (Method::$method, routing::$name(handler));
            let (answers, refusal) = (Vec::new(), SchemaGenerator::subschema_for::<Refusal>);
            Self { method, path, who, summary, query: None, headers: &[], body: None, answers, refusal, handler }
        }
    )*};
}

impl Route {
    methods!(get GET, post POST, put PUT, delete DELETE);

    pub fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    pub fn headers(self, headers: &'static [(&'static str, &'static str)]) -> Self {
        Self { headers, ..self }
    }

    pub fn body<T: JsonSchema>(self) -> Self {
        Self { body: Some(SchemaGenerator::subschema_for::<T>), ..self }
    }

    /// Where a refusal is not a [`Refusal`].
    pub fn refuses<T: JsonSchema>(self) -> Self {
        Self { refusal: SchemaGenerator::subschema_for::<T>, ..self }
    }

    /// A 200 with JSON.
    pub fn answers<T: JsonSchema>(self) -> Self {
        self.answers_with::<T>(200, "application/json")
    }

    pub fn answers_with<T: JsonSchema>(mut self, status: u16, media_type: &'static str) -> Self {
        self.answers.push((status, media_type, SchemaGenerator::subschema_for::<T>));
        self
    }
}

/// The routes, each behind its check, and the console's files.
pub(crate) fn router(node: &Shared, routes: Vec<Route>) -> Router {
    let add = |router: Router<Shared>, route: Route| match route.who {
        Who::Public => router.route(route.path, route.handler),
        Who::Roles(roles) => {
            router.route(route.path, route.handler.route_layer(from_fn_with_state((node.clone(), roles), admit)))
        }
    };
    let no_path = async || Refusal::not_found("there is nothing at this path; /v1/openapi.json lists the API");
    let no_method = async || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "this path does not take that method");
    let router = routes.into_iter().fold(crate::console::routes(), add);
    router.fallback(no_path).method_not_allowed_fallback(no_method).with_state(node.clone())
}

/// Runs before the handler, so no body is read for a caller who is refused.
async fn admit(
    State((node, roles)): State<(Shared, &'static [Role])>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let Peer(peer) = *request.extensions().get().ok_or_else(Refusal::bug)?;
    let caller = node.authenticate(request.headers(), peer).await?;
    if !roles.contains(&caller.role) {
        let roles = roles.iter().map(Role::to_string).collect::<Vec<_>>().join(" or ");
        return Err(Refusal::forbidden(format!("this needs the role {roles}, and the token's is {}", caller.role)));
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}
