//! The fields of a form that was posted.

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use url::form_urlencoded;

use super::Error;
use crate::model::BadParam;

/// Values are trimmed, and a field that is missing is empty.
#[derive(Default, Clone)]
pub(super) struct Fields(Vec<(String, String)>);

impl Fields {
    pub(super) fn of(pairs: Vec<(String, String)>) -> Self {
        Self(pairs)
    }

    pub(super) fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    pub(super) fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |field| field.0 == name).map(|field| field.1.as_str())
    }

    /// A text of at most this many characters.
    pub(super) fn text(&self, name: &str, most: usize) -> Result<&str, BadParam> {
        let text = Some(self.get(name)).filter(|text| text.chars().count() <= most);
        text.ok_or_else(|| BadParam::new(name, format!("is over the limit of {most} characters")))
    }

    /// Like [`Self::text`], but an empty field is an error.
    pub(super) fn required(&self, name: &str, most: usize) -> Result<&str, BadParam> {
        let text = Some(self.text(name, most)?).filter(|text| !text.is_empty());
        text.ok_or_else(|| BadParam::new(name, "is required"))
    }

    pub(super) fn unknown_action(&self) -> Error {
        BadParam::new("action", format!("cannot use {:?}", self.get("action"))).into()
    }
}

impl<S: Send + Sync> FromRequest<S> for Fields {
    type Rejection = Error;

    async fn from_request(request: Request, state: &S) -> Result<Self, Error> {
        let body = Bytes::from_request(request, state).await;
        let body = body.map_err(|refusal| Error::new(refusal.status(), refusal.body_text()))?;
        let field =
            |(name, value): (std::borrow::Cow<'_, str>, std::borrow::Cow<'_, str>)| match value
                .contains('\0')
            {
                true => Err(BadParam::new(&name, "holds a NUL character")),
                false => Ok((name.into_owned(), value.trim().replace("\r\n", "\n"))),
            };
        Ok(Self(form_urlencoded::parse(&body).map(field).collect::<Result<_, _>>()?))
    }
}
