//! Programs that are built once, and found in the cache after that.
//!
//! The key covers what the caller gives, and the compiler. The entry lists the [`Inputs`] that clang
//! took from the file system, and counts only while they are as they were.
//!
//! A macro can paste together the name `__TIME__`, so no search of the text finds every use. Such names
//! are poisoned instead, and a program that fails for that is compiled again without the poison.

use std::env;
use std::hash::Hash;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use xxhash_rust::xxh3::Xxh3Default;

use super::inputs::{INCLUDE_VARIABLES, Inputs, contains};
use super::{Clang, Source};
use crate::cache::{Cache, pack, unpack};
use crate::{Ir, KernelArgument, Module, Result, WriteOptions};

/// Names whose values no list of files can vouch for.
const VOLATILE: &[&str] = &["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_embed"];
/// Names that look for a file, which clang does not report if it is absent.
const PROBING: &[&str] = &["__has_include", "__has_include_next"];

/// A program that [`Clang::build`] has made.
#[derive(Debug)]
#[non_exhaustive]
pub struct Built {
    /// Its SPIR-V.
    pub module: Module,
    /// Each of its kernels.
    pub kernels: Vec<Declaration>,
}

/// What the source says of a kernel, and SPIR-V does not keep.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declaration {
    /// The kernel's name.
    pub name: String,
    /// One for each parameter.
    pub arguments: Vec<KernelArgument>,
    /// Whether its `vec_type_hint` names an unsigned type.
    pub has_unsigned_hint: bool,
}

impl Clang<'_> {
    /// Compiles a program and writes it as SPIR-V, or finds the result in a cache. Either way, the same
    /// messages are added to `log`. A program that fails, or that uses the date or the time, is not kept.
    pub fn build(
        &self,
        text: &[u8],
        options: &WriteOptions,
        cache: Option<&Cache>,
        log: &mut String,
    ) -> Result<Built> {
        let source = Source::Text(text);
        let Some(slot) = cache.and_then(|cache| Some(cache.slot(self.key(text, options)?))) else {
            return Built::new(self.compile(source, log)?, options);
        };
        if let Some((built, messages)) = slot.read().and_then(|entry| Built::decode(&entry)) {
            log.push_str(&messages);
            return Ok(built);
        }
        for poison in [&[VOLATILE, PROBING].concat(), VOLATILE] {
            let job = self.run(source, poison)?;
            if job.messages.contains("poisoned identifier") {
                continue;
            }
            log.push_str(&job.messages);
            let built = Built::new(job.ir()?, options)?;
            if let Some(inputs) = Inputs::gather(self, text, &job, poison == VOLATILE) {
                slot.write(&built.encode(&inputs, &job.messages));
            }
            return Ok(built);
        }
        Built::new(self.compile(source, log)?, options)
    }

    fn key(&self, text: &[u8], options: &WriteOptions) -> Option<u128> {
        // A `-D` is read before the poison.
        let mut words = self.arguments.iter().map(|word| word.as_bytes());
        if words.any(|word| VOLATILE.iter().chain(PROBING).any(|name| contains(word, name))) {
            return None;
        }
        let mut hasher = Xxh3Default::new();
        let program = super::find()?.metadata().ok()?;
        let changed = (program.ctime(), program.ctime_nsec());
        (env!("SPIRL_SOURCE_DIGEST"), crate::llvm::version()).hash(&mut hasher);
        (program.ino(), program.len(), changed).hash(&mut hasher);
        (text, self.standard, &self.arguments, self.headers).hash(&mut hasher);
        (options.max_version, &options.extensions, options.contraction_off).hash(&mut hasher);
        // Source lines name their folder.
        self.keeps_lines.then(|| env::current_dir().ok()).hash(&mut hasher);
        for name in INCLUDE_VARIABLES.iter().chain(&["CCC_OVERRIDE_OPTIONS"]) {
            env::var_os(name).hash(&mut hasher);
        }
        Some(hasher.digest128())
    }
}

impl Built {
    fn new(ir: Ir, options: &WriteOptions) -> Result<Self> {
        let declare = |(name, arguments): (String, _)| Declaration {
            has_unsigned_hint: ir.has_unsigned_hint(&name),
            name,
            arguments,
        };
        let kernels = ir.kernel_arguments().into_iter().map(declare).collect();
        Ok(Self { module: ir.write(options)?, kernels })
    }

    fn encode(&self, inputs: &Inputs, messages: &str) -> Vec<u8> {
        let kernels = pack(self.kernels.iter().map(Declaration::encode));
        pack([inputs.encode(), messages.into(), kernels, self.module.to_bytes()])
    }

    /// The program and its messages, if its inputs have not changed.
    fn decode(entry: &[u8]) -> Option<(Self, String)> {
        let [inputs, messages, kernels, module] = unpack(entry)?.try_into().ok()?;
        Inputs::decode(inputs).filter(Inputs::are_unchanged)?;
        let kernels =
            unpack(kernels)?.into_iter().map(Declaration::decode).collect::<Option<_>>()?;
        Some((Self { module: crate::parse::validated(module).ok()?, kernels }, text(messages)))
    }
}

impl Declaration {
    fn encode(&self) -> Vec<u8> {
        let argument = |it: &KernelArgument| {
            let KernelArgument { name, ty, base_type, address_space, access, qualifiers } = it;
            pack([name, ty, base_type, &address_space.to_string(), access, qualifiers])
        };
        let arguments = pack(self.arguments.iter().map(argument));
        pack([self.name.as_bytes(), &arguments, &[self.has_unsigned_hint.into()]])
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let argument = |bytes| {
            let fields: [_; 6] = unpack(bytes)?.try_into().ok()?;
            let [name, ty, base_type, space, access, qualifiers] = fields.map(text);
            let address_space = space.parse().ok()?;
            Some(KernelArgument { name, ty, base_type, address_space, access, qualifiers })
        };
        let [name, arguments, hint] = unpack(bytes)?.try_into().ok()?;
        let arguments = unpack(arguments)?.into_iter().map(argument).collect::<Option<_>>()?;
        Some(Self { name: text(name), arguments, has_unsigned_hint: hint == [1] })
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
