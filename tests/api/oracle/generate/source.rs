//! The text around the statements of a kernel or a shader.

use super::super::arrays::{Array, Space};
use super::super::language::Language;
use super::super::machine::Flow;
use super::super::statement::Statement;
use super::Generator;

/// The name of the file that must hold the language's prelude.
pub const PRELUDE: &str = "prelude.h";

/// The body of a function that has barriers, which stores to one of the `cells` and loads another.
const EXCHANGE: &str = "{
  meet();
  cells[own] = value;
  meet();
  value = cells[other];
  meet();
  return value;
}";

fn declarations<'a>(language: Language, arrays: impl Iterator<Item = &'a Array>) -> Vec<String> {
    arrays.map(|array| array.declaration(language)).collect()
}

impl Generator<'_> {
    /// An unused parameter in local memory would by itself make the groups visible.
    pub(super) fn declared(&self) -> impl Iterator<Item = &Array> {
        self.arrays.iter().filter(|array| {
            array.space == Space::Global
                || !array.element.is_scalar_integer()
                || self.features.arrays.contains(&array.number)
        })
    }

    /// `start` declares the variables, and `ending` records them.
    pub(super) fn source(
        &self,
        callees: &str,
        start: &Statement,
        body: &Statement,
        ending: &Statement,
    ) -> String {
        match self.language {
            Language::OpenCl => self.kernel(callees, &start.text, &body.text, &ending.text),
            Language::Glsl => self.shader(callees, &start.text, &body.text, &ending.text),
        }
    }

    fn kernel(&self, callees: &str, start: &str, body: &str, ending: &str) -> String {
        let parameters =
            declarations(self.language, self.declared().filter(|it| it.is_parameter()));
        let arrays = declarations(self.language, self.declared().filter(|it| !it.is_parameter()));
        let (parameters, arrays) = (parameters.join(", "), arrays.join("\n"));
        format!(
            "#include \"{PRELUDE}\"\n\
            __attribute__((noinline))\n\
            uint exchange(local uint *cells, uint own, uint value, uint other) {EXCHANGE}\n\
            {callees}kernel void generated({parameters}, uint length, uint few, uint some) {{\n\
            {arrays}\n{start}\n{body}\nfinish:;\n{ending}\n}}\n"
        )
    }

    fn shader(&self, callees: &str, start: &str, body: &str, ending: &str) -> String {
        let is_private = |array: &&Array| array.space == Space::Private;
        let shared = declarations(self.language, self.declared().filter(|it| !is_private(it)));
        let private = declarations(self.language, self.declared().filter(is_private));
        let (shared, private) = (shared.join("\n"), private.join("\n"));
        let mut text = format!(
            "#version 450\n#include \"{PRELUDE}\"\n{shared}\n\
            layout(push_constant) uniform Scalars {{ uint length; uint few; uint some; }};\n"
        );
        if self.features.barriers {
            // GLSL would copy an array that it passes.
            text +=
                "#define exchange(cells, own, value, other) exchange_in_tile(own, value, other)\n";
            text += "uint exchange_in_tile(uint own, uint value, uint other) ";
            text += &EXCHANGE.replace("cells", "tile");
        }
        text + &match self.features.exits.contains(&Flow::Finish) || !callees.is_empty() {
            true => format!(
                "\n{private}\n{start}\n{callees}void body() {{\n{body}\n}}\nvoid main() {{\nbody();\n{ending}\n}}\n"
            ),
            false => format!("\nvoid main() {{\n{private}\n{start}\n{body}\n{ending}\n}}\n"),
        }
    }
}
