//! `/mcp`: tools through which an assistant asks for reports.
//!
//! A call becomes a request to the report's API route, with the caller as its viewer. So it has the
//! API's parameters, access, privacy, limits and cache, and no rule is written here a second time.

mod answer;
mod tools;

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::response::IntoResponse;
use axum::routing::post;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
    Implementation, JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;
use tower::ServiceExt;

use self::tools::{TOOLS, Tool};
use super::access::{Routes, Viewer, Who};
use super::{App, NO_STORE, request_context};
use crate::model::{Query, dimensions};

/// The tools change only with the binary.
const LIST_LIFETIME_MS: u64 = 3_600_000;

pub(super) fn routes(api: Router) -> Routes {
    let serve = async move |State(app): State<App>, axum::Extension(viewer), request: Request| {
        let asker = Asker {
            api,
            viewer,
            host: request.headers().get(header::HOST).cloned(),
            origin: request_context::origin(&app, request.headers()),
        };
        // The guard has checked the host and the origin, as it does for every route.
        let config = StreamableHttpServerConfig::default()
            .disable_allowed_hosts()
            .with_legacy_session_mode(false)
            .with_json_response(true);
        let sessions = Arc::new(NeverSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(asker.clone()), sessions, config);
        (NO_STORE, service.handle(request).await.map(Body::new)).into_response()
    };
    Routes::new().route(Who::Readers, "/mcp", post(serve))
}

/// Whoever sent one request.
#[derive(Clone)]
struct Asker {
    api: Router,
    viewer: Viewer,
    host: Option<HeaderValue>,
    origin: String,
}

/// The API's reply, or the problem that it reports.
type Reply = Result<Value, Value>;

impl Asker {
    async fn get(&self, address: &str) -> anyhow::Result<Reply> {
        let mut request = Request::get(format!("/api/v1{address}"))
            .extension(self.viewer.clone())
            .body(Body::empty())?;
        request.headers_mut().extend(self.host.clone().map(|host| (header::HOST, host)));
        let Ok(reply) = self.api.clone().oneshot(request).await;
        let is_success = reply.status().is_success();
        let body = serde_json::from_slice(&to_bytes(reply.into_body(), usize::MAX).await?)?;
        Ok(if is_success { Ok(body) } else { Err(body) })
    }

    /// An error of this function is the caller's mistake, or else says to try again.
    async fn call(&self, tool: &Tool, arguments: JsonObject) -> anyhow::Result<Value> {
        let question = tool.question(arguments)?;
        let report = match self.get(&question.in_api()).await? {
            Ok(report) => report,
            Err(problem) => {
                let detail = problem["detail"].as_str().unwrap_or_default();
                let dimension =
                    problem["parameter"].as_str().map(|name| name.trim_start_matches("not_"));
                let dimension = dimension.and_then(|name| dimensions::named(name).ok());
                let advice = match (problem["status"].as_u64(), dimension) {
                    (_, Some(dimension)) => self.values_of(dimension.name).await?,
                    (Some(404), _) => self.values_of(dimensions::REPO.name).await?,
                    (Some(400), _) => format!(" {}", tool.lists_parameters()),
                    _ => String::new(),
                };
                anyhow::bail!("{detail}.{advice}");
            }
        };
        // A page shows a warning beside its zeros. An assistant would report the zeros.
        if let Some((parameter, value)) = answer::unmatched(&report, &question.query) {
            anyhow::bail!(
                "No {parameter} is called {value:?}.{}",
                self.values_of(parameter).await?
            );
        }
        Ok(answer::shortened(tool, report, &self.origin, &question.as_page()))
    }

    /// A sentence with the likeliest values of a dimension.
    async fn values_of(&self, parameter: &str) -> anyhow::Result<String> {
        let field = if parameter == "person" { "author" } else { parameter };
        let query = Query::default().and("field", field).and("range", "all");
        let choices = self.get(&format!("/choices{query}")).await?;
        Ok(choices.map_or(String::new(), |choices| {
            format!(" Values of `{parameter}` include {}.", choices["values"])
        }))
    }
}

impl ServerHandler for Asker {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("turnaround", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::instructions())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult {
            ttl_ms: Some(LIST_LIFETIME_MS),
            cache_scope: Some(CacheScope::Private),
            ..ListToolsResult::with_all_items(TOOLS.iter().map(Tool::declared).collect())
        })
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == call.name) else {
            let names = Vec::from_iter(TOOLS.iter().map(|tool| tool.name)).join(", ");
            return Err(ErrorData::invalid_params(
                format!("No such tool. The tools are {names}"),
                None,
            ));
        };
        let result = match self.call(tool, call.arguments.unwrap_or_default()).await {
            Ok(answer) => CallToolResult::structured(answer),
            Err(mistake) => CallToolResult::error(vec![ContentBlock::text(mistake.to_string())]),
        };
        Ok(result.into())
    }
}
