//! Questions for a language model behind an OpenAI-compatible API. The guard sends them.

use std::time::Duration;

use url::Url;

use crate::problem::Problem;

/// Where a model is, and on what terms it is asked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Endpoint {
    base: Url,
    /// The environment variable that holds the key.
    pub key_env: Option<String>,
    pub deadline: Duration,
}

/// One request for a chat completion.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Inquiry {
    pub endpoint: Endpoint,
    pub body: String,
}

/// The text of the model's message.
pub type Reply = Result<String, NoReply>;

#[derive(Clone, Debug)]
pub struct NoReply {
    /// In our words.
    pub cause: String,
    /// The endpoint's own words, if any: a stranger's text.
    pub said: String,
}

impl NoReply {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), said: String::new() }
    }
}

impl Endpoint {
    /// `url` is the API's base, or its `chat/completions`. A bare host means its `/v1`.
    pub fn new(url: &str, key_env: Option<&str>, deadline: Duration) -> Result<Self, Problem> {
        let wrong = |message: &str, help: &str, key| Problem::new(message).help(help).under(&[key]);
        let mut base =
            Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
                wrong("expected an http or https URL", "write for example http://localhost:11434/v1", "url")
            })?;
        if !base.username().is_empty() || base.password().is_some() {
            return Err(wrong("the URL holds a login", "name the key's environment variable instead", "url"));
        }
        let is_variable = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !key_env.is_none_or(is_variable) {
            let help = "give the variable's name, such as OPENAI_API_KEY, and not the key";
            return Err(wrong("expected the name of an environment variable", help, "key_env"));
        }
        let path = match base.path().trim_end_matches('/') {
            "" => "/v1".to_owned(),
            path => path.trim_end_matches("/chat/completions").to_owned(),
        };
        base.set_path(&path);
        Ok(Self { base, key_env: key_env.map(Into::into), deadline })
    }

    /// The URL of one of the API's operations, such as `models`.
    pub fn url(&self, operation: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{operation}", self.base.path().trim_end_matches('/')));
        url
    }

    pub fn is_loopback(&self) -> bool {
        crate::is_loopback(&self.base)
    }
}
