//! The JSON Schema of scene files, in draft 7, which the most editors know.

use serde_json::{Map, Value, json};

use super::layout::{Form, Key, Kind, Layout};

/// The JSON Schema of scene files. It checks keys and the forms of values, but not their ranges.
pub fn schema() -> Value {
    let mut definitions = Definitions::default();
    let mut schema = definitions.table(&super::LAYOUT);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "Burnish scene".into();
    schema["definitions"] = definitions.0.into();
    schema
}

#[derive(Default)]
struct Definitions(Map<String, Value>);

impl Definitions {
    fn table(&mut self, layout: &Layout) -> Value {
        if layout.kinds.is_empty() {
            return self.object(layout.keys.iter());
        }
        let variant = |&Kind { name, help, ref keys }: &Kind| {
            let mut object = self.object(keys.iter().chain(&layout.keys));
            object["properties"]["type"] = json!({ "const": name, "description": help });
            if let Some(required) = object["required"].as_array_mut().filter(|_| layout.default_kind != Some(name)) {
                required.push("type".into());
            }
            object
        };
        json!({ "oneOf": layout.kinds.iter().map(variant).collect::<Value>() })
    }

    fn object<'a>(&mut self, keys: impl Iterator<Item = &'a Key> + Clone) -> Value {
        let required: Value = keys.clone().filter(|key| key.is_required).map(|key| key.name).collect();
        // Draft 7 ignores whatever stands beside a reference.
        let property = |key: &Key| (key.name, json!({ "description": key.help, "allOf": [self.form(&key.form)] }));
        let properties: Value = keys.map(property).collect();
        json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
    }

    fn form(&mut self, form: &Form) -> Value {
        match form {
            Form::Number => json!({ "type": "number" }),
            Form::Flag => json!({ "type": "boolean" }),
            Form::Text => json!({ "type": "string" }),
            Form::Color => self.reference("color", |own| {
                json!({ "anyOf": [own.form(&Form::Number.one_or(3)), { "type": "string", "pattern": "^#[0-9a-fA-F]{6}$" }] })
            }),
            Form::Choice(names) => json!({ "enum": names }),
            Form::Tuple(count, item) => json!({ "type": "array", "items": self.form(item), "minItems": count, "maxItems": count }),
            Form::List(item) => json!({ "type": "array", "items": self.form(item) }),
            Form::Map(item) => json!({ "type": "object", "additionalProperties": self.form(item) }),
            Form::Table(layout) => self.reference(layout.name, |own| own.table(layout)),
            Form::Either(forms) => json!({ "anyOf": forms.each_ref().map(|form| self.form(form)) }),
        }
    }

    fn reference(&mut self, name: &str, define: impl FnOnce(&mut Self) -> Value) -> Value {
        if !self.0.contains_key(name) {
            let definition = define(self);
            self.0.insert(name.into(), definition);
        }
        json!({ "$ref": format!("#/definitions/{name}") })
    }
}
