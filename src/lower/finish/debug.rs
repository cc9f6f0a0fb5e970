//! Makes the source positions that the vector code has inherited into debug information of its own.
//!
//! Up to here no function has a subprogram, so a position may stand in any. Now each function gets one, and the
//! source's functions count as inlined into it.

use rustc_hash::FxHashMap;

use super::{defined_functions, leave_unoptimized};
use crate::llvm::{Context, DebugBuilder, Metadata, Opcode, VariableRecord};
use crate::lower::Job;
use crate::translate::{SHOWN, quoted};
use crate::{Error, Result};

/// The functions are named after the kernel too, for a profile.
pub(in crate::lower) fn describe_functions(
    job: &Job<'_, '_>,
    kernel: &str,
    symbol: &str,
) -> Result<()> {
    let (context, functions) = (job.context, Vec::from_iter(defined_functions(job)));
    for function in &functions {
        let name = function.name();
        let Some(part) = name.strip_prefix("spirl.").filter(|_| name != symbol) else { continue };
        let part = part.replace("loops.", "region.").replace("callee.", "");
        function.set_name(&format!("{}.{part}", kernel.replace(char::is_control, "_")));
    }
    let mut positions =
        functions.iter().flat_map(|it| it.instructions()).filter_map(|it| it.position());
    let Some(file) = positions.next().map(|it| it.file.name()) else { return Ok(()) };

    let mut text = format!(
        "!0 = !DIFile(filename: {}, directory: \"\")\n\
         !1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !0, producer: \"spirl\", emissionKind: FullDebug)\n",
        quoted(&file)
    );
    let mut list = String::from("!DIExpression(), !1");
    for (number, function) in (2..).zip(&functions) {
        let name = quoted(&function.name());
        text += &format!(
            "!{number} = distinct !DISubprogram(name: {name}, file: !0, type: !DISubroutineType(types: !{{}}), unit: !1)\n"
        );
        list += &format!(", !{number}");
    }
    let nodes =
        context.parse_metadata(&format!("{text}!nodes = !{{{list}}}")).map_err(Error::internal)?;
    job.module.add_metadata("llvm.dbg.cu", nodes[1]);

    let builder = DebugBuilder::new(job.module);
    for (&function, &subprogram) in functions.iter().zip(&nodes[2..]) {
        context.attach(function, "dbg", subprogram);
        let mut inliner = Inliner {
            context,
            root: context.location((0, 0), subprogram, None),
            known: FxHashMap::default(),
        };
        for instruction in function.instructions() {
            let location = instruction.location().map(|it| inliner.inlined(it));
            let is_call = instruction.opcode() == Some(Opcode::Call);
            let Some(location) = location.or(is_call.then_some(inliner.root)) else { continue };
            context.attach(instruction, "dbg", location);
            if let Some((variable, next)) =
                context.attached_node(instruction, SHOWN).zip(instruction.next())
            {
                let expression = nodes[0];
                builder.insert(
                    &VariableRecord {
                        variable,
                        value: instruction,
                        is_address: true,
                        expression,
                        location,
                    },
                    next,
                );
            }
        }
        // The instructions of a line must stay together for its variables to be right at a breakpoint.
        if job.shows_variables {
            leave_unoptimized(job, function);
        }
    }
    Ok(())
}

struct Inliner<'c> {
    context: &'c Context,
    root: Metadata<'c>,
    known: FxHashMap<Metadata<'c>, Metadata<'c>>,
}

impl<'c> Inliner<'c> {
    /// The same position, whose outermost function is inlined at the root.
    fn inlined(&mut self, location: Metadata<'c>) -> Metadata<'c> {
        if let Some(&known) = self.known.get(&location) {
            return known;
        }
        let (position, scope, site) = location.location_parts();
        let site = site.map_or(self.root, |site| self.inlined(site));
        *self.known.entry(location).or_insert(self.context.location(position, scope, Some(site)))
    }
}
