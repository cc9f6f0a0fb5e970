//! Ahead-of-time compilation: several exports as one module, with a C header.

mod grid;
mod header;
mod launcher;
mod reduction;
mod typed;

use self::grid::RangeForm;
use self::header::{Declaration, Header};
use self::launcher::Launcher;
use super::names::Names;
use super::{CodeForm, Compiler};
use crate::abi::{Facts, Signature};
use crate::element::{self, Pipeline};
use crate::llvm::{self, Context, Linkage, Machine};
use crate::model::{Id, Type};
use crate::{Error, Module, Result, lower};

/// Something that a [`Bundle`] offers. A name becomes the nearest C identifier that is still free.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Export {
    /// A kernel or compute shader, for any launch or for one group size.
    EntryPoint {
        /// Its name in the module.
        name: String,
        /// The size of its groups, if that is fixed.
        group_size: Option<[u64; 3]>,
    },
    /// A map, a chain or a reduction.
    Pipeline {
        /// The name to give it.
        name: String,
        /// Its calls.
        pipeline: Pipeline,
    },
    /// A plain function whose parameters are numbers and pointers.
    Function {
        /// The name that the module exports it by.
        old: String,
        /// The name to give it.
        new: String,
    },
}

/// Code for a program's own linker. It needs only the C library and its maths.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bundle {
    /// The code, in the form that was asked for.
    pub code: Vec<u8>,
    /// A C header that declares its functions.
    pub header: String,
    /// The plan of each kernel, in words.
    pub explanation: String,
}

/// A bundle as it grows.
struct Assembly<'a, 'c> {
    compiler: &'a Compiler,
    machine: &'a Machine,
    module: llvm::Module<'c>,
    names: Names,
    header: Header,
    explanation: String,
    /// The functions that only the bundle's own code calls.
    private: Vec<String>,
}

impl Compiler {
    /// Compiles exports of a module into one piece of code, with typed C functions that run them.
    pub fn bundle(&self, source: &Module, exports: &[Export], form: CodeForm) -> Result<Bundle> {
        self.refuse_checks("code that is compiled ahead of time")?;
        crate::translate::refuse_constructors(source)?;
        let (context, machine) =
            (&Context::new(), &self.settings.cpu.machine().map_err(Error::internal)?);
        let module = llvm::Module::new(context, "spirl", &machine.triple(), &machine.layout());
        let (names, (header, explanation, private)) = (Names::of_functions(), Default::default());
        let mut assembly =
            Assembly { compiler: self, machine, module, names, header, explanation, private };
        // Every expansion renumbers the module in this way, so all agree on its variables.
        let (source, ()) = source.appending(|_, _| Ok(()))?;
        if let Some(block) = lower::variables(context, &source, machine)? {
            assembly.link(block)?;
        }
        for export in exports {
            match export {
                Export::EntryPoint { name, group_size } => {
                    assembly.entry_point(&source, name, *group_size)?
                }
                Export::Pipeline { name, pipeline } => {
                    assembly.pipeline(&source, name, pipeline)?
                }
                Export::Function { old, new } => assembly.function(&source, old, new)?,
            }
        }
        assembly.finish(form)
    }
}

impl<'c> Assembly<'_, 'c> {
    fn link(&self, other: llvm::Module<'c>) -> Result<()> {
        self.module.link(other).map_err(Error::internal)
    }

    /// Lists an export in the header and in `!spirl.exports`.
    fn publish(&mut self, kind: &str, declaration: Declaration) {
        let (context, signature) = (self.module.context, declaration.to_string());
        let function = self.module.function(&declaration.name).expect("it was just defined");
        let fields = [
            context.text(kind),
            context.text(&declaration.name),
            function.as_metadata(),
            context.text(&signature),
        ];
        self.module.add_metadata("spirl.exports", context.node(&fields));
        self.header.declare(declaration);
    }

    /// Adds the work-group function of an entry point.
    fn launcher(
        &mut self,
        source: &Module,
        entry: &str,
        name: &str,
        facts: Facts,
    ) -> Result<Launcher> {
        let entry = source.entry_point(Some(entry))?;
        let (signature, symbol) = (Signature::new(source, entry)?, format!("spirl.groups.{name}"));
        let job =
            super::Compilation { module: source, entry, signature: &signature, facts: &facts };
        let lowered = lower::lower(
            self.module.context,
            source,
            &self.compiler.request(&job, self.machine, &symbol),
        )?;
        if lowered.prints {
            return Err(Error::unsupported("printf in code that is compiled ahead of time"));
        }
        self.explanation += &format!("{name}: {}", lowered.explanation);
        self.link(lowered.module)?;
        self.private.push(symbol.clone());
        Launcher::new(symbol, signature, lowered.interface, facts.group_size, !source.is_kernel())
    }

    fn entry_point(
        &mut self,
        source: &Module,
        entry: &str,
        group_size: Option<[u64; 3]>,
    ) -> Result<()> {
        let required = source.group_size(source.entry_point(Some(entry))?);
        let group_size = crate::abi::settle_group_size(group_size, required)?;
        let name = self.names.claim(entry, launcher::SUFFIXES);
        let facts = Facts { group_size, whole_groups: !source.is_kernel(), ..Facts::default() };
        let launcher = self.launcher(source, entry, &name, facts)?;
        for declaration in launcher.define(&self.module, &name, RangeForm::Record) {
            self.publish("kernel", declaration);
        }
        Ok(())
    }

    fn pipeline(&mut self, source: &Module, name: &str, pipeline: &Pipeline) -> Result<()> {
        let expansion = pipeline.expand(source)?;
        if let Some(helpers) = &expansion.helpers {
            return self.reduction(&expansion, helpers, name);
        }
        let name = self.names.claim(name, launcher::SUFFIXES);
        let launcher = self.launcher(&expansion.module, element::MAIN, &name, Facts::default())?;
        let kind = if expansion.is_fused { "fused" } else { "expanded" };
        for declaration in launcher.define(&self.module, &name, RangeForm::Bounds) {
            self.publish(kind, declaration);
        }
        Ok(())
    }

    fn function(&mut self, source: &Module, old: &str, new: &str) -> Result<()> {
        let name = self.names.claim(new, &[]);
        let declaration = self.plain(source, element::exported(source, old)?.id, name)?;
        self.publish("plain", declaration);
        Ok(())
    }

    /// Only numbers and pointers are passed alike by LLVM's convention and by C's.
    fn plain(&mut self, source: &Module, id: Id, name: String) -> Result<Declaration> {
        let function = source.function(id);
        let spell = |value: Id, ty| {
            header::c_type(source, value, ty).ok_or_else(|| {
                let what = format_args!(
                    "exporting {}, which passes a {} by value,",
                    source.label(id),
                    crate::model::spell(source, ty)
                );
                Error::unsupported(what)
            })
        };
        let result = if *source.ty(function.result) == Type::Void {
            "void".into()
        } else {
            spell(id, function.result)?
        };
        let parameter = |&it: &Id| {
            Ok((spell(it, source.type_of(it))?, source.name(it).unwrap_or("argument").into()))
        };
        let parameters = function.parameters.iter().map(parameter).collect::<Result<_>>()?;
        self.link(lower::plain_function(
            self.module.context,
            source,
            id,
            &name,
            (&self.compiler.settings.cpu, self.machine),
        )?)?;
        Ok(Declaration { result, name, parameters })
    }

    fn finish(self, form: CodeForm) -> Result<Bundle> {
        let Self { compiler, machine, module, header, explanation, private, .. } = self;
        let functions = private.iter().filter_map(|name| module.function(name));
        let block = module.global(lower::VARIABLES_SYMBOL).filter(|it| !it.is_declaration());
        functions.chain(block).for_each(|it| it.set_linkage(Linkage::Internal));
        module.verify().map_err(Error::internal)?;
        module.run_passes("globaldce", machine).map_err(Error::internal)?;
        crate::library::finish(&module, &compiler.settings.cpu);
        Ok(Bundle { code: form.write(&module, machine)?, header: header.to_string(), explanation })
    }
}
