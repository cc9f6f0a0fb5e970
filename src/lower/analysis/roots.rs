//! Which object each pointer points into. The pointer to the object's start is its *root*.

use rustc_hash::FxHashMap;

use super::Graph;
use crate::llvm::{Opcode, Value};
use crate::lower::Job;
use crate::lower::job::Object;
use crate::primitive::{Item, Primitive};

pub struct Roots<'c> {
    /// The objects that the function's parameters point at.
    parameters: FxHashMap<Value<'c>, Object>,
    /// By instruction. `None` where it can be any of several objects, or an unknown one.
    roots: FxHashMap<Value<'c>, Option<Value<'c>>>,
}

impl<'c> Roots<'c> {
    pub fn new(job: &Job<'c, '_>, item: &Item<'c>, graph: &Graph<'c>) -> Self {
        let objects = item.parameters().filter_map(|(input, it)| Some((it, job.object(input)?)));
        let mut this = Self { parameters: objects.collect(), roots: FxHashMap::default() };
        let pointers: Vec<_> =
            graph.instructions().map(|(_, it)| it).filter(|it| it.ty().is_pointer()).collect();
        loop {
            let mut has_changed = false;
            for &pointer in &pointers {
                let root = this.common_root(job, pointer);
                has_changed |= this.roots.insert(pointer, root) != Some(root);
            }
            if !has_changed {
                return this;
            }
        }
    }

    /// The root that all the sources of a pointer share. This is optimistic: a source that has not been
    /// visited, as on a loop's back edge, is left out until the next pass.
    fn common_root(&self, job: &Job<'c, '_>, pointer: Value<'c>) -> Option<Value<'c>> {
        let sources = match pointer.opcode()? {
            Opcode::Alloca => return Some(pointer),
            Opcode::GetElementPtr => 0..1,
            Opcode::Call if job.primitives.of(pointer) == Some(Primitive::Address) => 0..1,
            Opcode::Select => 1..3,
            Opcode::Phi => 0..pointer.operand_count(),
            _ => return None,
        };
        let is_visited = |it: Value<'c>| it.opcode().is_none() || self.roots.contains_key(&it);
        let sources = sources.map(|index| pointer.operand(index));
        let mut roots =
            sources.filter(|&it| is_visited(it) && !it.is_undefined()).map(|it| self.root(it));
        let first = roots.next()??;
        roots.all(|root| root == Some(first)).then_some(first)
    }

    /// The start of the one object that a pointer can point into.
    pub fn root(&self, pointer: Value<'c>) -> Option<Value<'c>> {
        match self.roots.get(&pointer) {
            Some(&root) => root,
            None if pointer.is_constant() && pointer.is_gep() => self.root(pointer.operand(0)),
            None => self.object(pointer).map(|_| pointer),
        }
    }

    /// [`Self::root`], if the low 32 bits of an offset decide the place in that object.
    pub fn small_object(&self, pointer: Value<'c>) -> Option<Value<'c>> {
        self.root(pointer).filter(|&root| self.object(root).is_some_and(|it| it.is_small))
    }

    /// [`Self::root`], if that object overlaps no other.
    pub fn distinct_object(&self, pointer: Value<'c>) -> Option<Value<'c>> {
        self.root(pointer).filter(|&root| self.object(root).is_some_and(|it| it.is_distinct))
    }

    /// The buffer or the image that a pointer points into.
    pub fn buffer(&self, pointer: Value<'c>) -> Option<Object> {
        self.object(self.root(pointer)?).filter(|it| it.is_buffer)
    }

    /// The size of the small object that all lanes' pointer is the start of, if that is known.
    pub fn small_object_bytes(&self, job: &Job<'c, '_>, pointer: Value<'c>) -> Option<u64> {
        if pointer.is_global_variable() {
            return Some(job.module.layout().size(pointer.value_type()));
        }
        self.parameters.get(&pointer).filter(|it| it.is_small)?.bytes
    }

    /// The object that a pointer is the start of. A variable is always small, since the limits bound its size.
    fn object(&self, pointer: Value<'c>) -> Option<Object> {
        if pointer.opcode() == Some(Opcode::Alloca) || pointer.is_global_variable() {
            return Some(Object::OWN);
        }
        self.parameters.get(&pointer).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::Roots;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn a_pointer_has_a_root_only_if_all_its_sources_agree() {
        let body = "entry: br label %loop
    loop: %walking = phi ptr [%a, %entry], [%next, %loop]
    %next = getelementptr i32, ptr %walking, i32 1
    %more = icmp ne ptr %next, %b
    %either = select i1 %more, ptr %next, ptr %b
    %shared = getelementptr i32, ptr %c, i32 1
    %loaded = load ptr, ptr %a
    br i1 %more, label %loop, label %exit
    exit: ret void";
        analyse(body, |it| {
            let roots = Roots::new(it.job, it.item, &it.graph);
            assert_eq!(roots.distinct_object(it.value("next")).unwrap().name(), "argument.0");
            assert!(
                roots.root(it.value("either")).is_none()
                    && roots.root(it.value("loaded")).is_none()
            );
            assert!(
                roots.small_object(it.value("shared")).is_some()
                    && roots.distinct_object(it.value("shared")).is_none()
            );
        });
    }
}
