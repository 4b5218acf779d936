//! Makes a [`Tool`] from a function that takes a struct, so that the schema and the check of arguments agree.

use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use async_trait::async_trait;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::conversation::{Content, ToolSpec};
use crate::seam::{Call, Effect, Tool};

/// A tool whose arguments are an `A`. The doc comments of `A`'s fields describe them to the model.
pub fn typed<A, F, Fut, T>(name: &str, description: &str, effect: Effect, run: F) -> Arc<dyn Tool>
where
    A: DeserializeOwned + JsonSchema + 'static,
    F: Fn(A, Call) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<T>> + Send,
    T: Into<Content>,
{
    let spec = ToolSpec { name: name.to_owned(), description: description.to_owned(), parameters: schema::<A>() };
    Arc::new(Typed { spec, effect, run, arguments: PhantomData })
}

struct Typed<A, F> {
    spec: ToolSpec,
    effect: Effect,
    run: F,
    arguments: PhantomData<fn(A)>,
}

#[async_trait]
impl<A, F, Fut, T> Tool for Typed<A, F>
where
    A: DeserializeOwned,
    F: Fn(A, Call) -> Fut + Send + Sync,
    Fut: Future<Output = Result<T>> + Send,
    T: Into<Content>,
{
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    fn effect(&self) -> Effect {
        self.effect
    }

    async fn call(&self, arguments: Value, call: &Call) -> Result<Content> {
        let running = (self.run)(parse(&self.spec, arguments)?, call.clone());
        Ok(running.await?.into())
    }
}

fn parse<A: DeserializeOwned>(spec: &ToolSpec, arguments: Value) -> Result<A> {
    serde_path_to_error::deserialize(arguments)
        .map_err(|error| anyhow!("Invalid arguments for {}: {error}. Its schema is {}", spec.name, spec.parameters))
}

/// The schema of `A`, less what costs tokens and tells a model nothing.
fn schema<A: JsonSchema>() -> Value {
    let trim = RecursiveTransform(|schema: &mut schemars::Schema| {
        for noise in ["title", "format", "default"] {
            schema.remove(noise);
        }
        if schema.get("minimum") == Some(&0.into()) {
            schema.remove("minimum");
        }
        // An optional argument is one that is left out; some servers reject a list of types.
        if let Some(types) = schema.get_mut("type")
            && let Some([only, null]) = types.as_array().map(Vec::as_slice)
            && null == "null"
        {
            *types = only.clone();
        }
    });
    let settings = SchemaSettings::draft2020_12().with_transform(trim).with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<A>();
    schema.remove("description");
    schema.ensure_object().entry("properties").or_insert_with(|| serde_json::json!({}));
    schema.to_value()
}
