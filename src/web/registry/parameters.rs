//! Typed parameters: read from a query string, and described for OpenAPI, from one declaration.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use utoipa::IntoParams;
use utoipa::openapi::path::ParameterIn;

use crate::model::dimensions::{self, Dimension, FilterName};
use crate::model::{BadParam, FilterParams, Params, Since};
use crate::reports::milestones::{MilestoneOrder, MilestoneState};

/// A tuple of structs whose fields are parameters.
pub(super) trait Parameters: Sized + Send {
    fn take(params: &mut Params) -> Result<Self, BadParam>;
    fn describe() -> Vec<Value>;
}

macro_rules! for_tuples {
    ($(($($part:ident),*))+) => {$(
        impl<$($part: IntoParams + DeserializeOwned + Send),*> Parameters for ($($part,)*) {
            fn take(_params: &mut Params) -> Result<Self, BadParam> {
                Ok(($(_params.take::<$part>()?,)*))
            }

            fn describe() -> Vec<Value> {
                <[Vec<Value>]>::concat(&[$(described::<$part>(ParameterIn::Query)),*])
            }
        }
    )+};
}
for_tuples!(()(A)(A, B));

fn described<T: IntoParams>(place: ParameterIn) -> Vec<Value> {
    T::into_params(|| Some(place.clone())).iter().map(|parameter| json!(parameter)).collect()
}

pub(in crate::web) fn filter_parameters() -> Vec<Value> {
    let parameter = |dimension: &Dimension, name: String, description: &str| {
        let value = match dimension.fixed_values() {
            [] => json!({"type": "string", "maxLength": 512}),
            values => {
                json!({"type": "string", "enum": Vec::from_iter(values.iter().map(|value| value.0))})
            }
        };
        let schema = json!({"type": "array", "items": value, "maxItems": 1000});
        json!({"name": name, "in": "query", "required": false, "description": description, "schema": schema})
    };
    let picks = dimensions::filters()
        .map(|dimension| parameter(dimension, dimension.name.to_owned(), dimension.description));
    let exclusions = dimensions::filters().map(|dimension| {
        parameter(
            dimension,
            dimension.not(),
            &format!("Leaves out what `{}` picks.", dimension.name),
        )
    });
    picks.chain(described::<FilterParams>(ParameterIn::Query)).chain(exclusions).collect()
}

pub(super) fn item_parameters() -> Vec<Value> {
    let parameter = |(name, kind, description): (&str, &str, &str)| json!({"name": name, "in": "path", "required": true, "description": description, "schema": {"type": kind}});
    [
        ("owner", "string", "The repository's owner or group. It may start with the host."),
        ("name", "string", "The repository's name."),
        ("number", "integer", "Its number in the repository."),
    ]
    .map(parameter)
    .into()
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub(super) struct PageParams {
    /// Which twelve milestones get a forecast and a burn-up. With `limit`, all that are listed get them.
    #[param(minimum = 1, maximum = 100_000)]
    pub page: Option<usize>,
    /// Default: the open ones by due date, then the closed ones.
    #[param(inline)]
    pub sort: Option<MilestoneOrder>,
    /// Default: both.
    #[param(inline)]
    pub state: Option<MilestoneState>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub(super) struct StandupParams {
    /// Its first day, in place of the filter's window. It is a day, or a number of days ago like `7d`. Default: the last working day.
    #[param(value_type = Option<String>)]
    pub since: Option<Since>,
    /// Pull requests in each list. Default: 100.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<usize>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ChoiceParams {
    /// The dimension to find values for.
    #[param(inline)]
    pub field: FilterName,
    /// Text that they must hold.
    pub q: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ServiceParams {
    /// Only the service of this name.
    pub service: Option<String>,
}
