//! The blocks of a region in vector form.
//!
//! Every mask and phi has a stack slot that the edges write, and LLVM's `sroa` rebuilds SSA from them.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{Emitter, PerPart};
use crate::llvm::{Block, Opcode, Type, Value};
use crate::lower::analysis::{BlockId, Exit};

/// What is kept of a region's blocks while they are written.
struct RegionBlocks<'c> {
    /// Where each starts, and last where the region ends.
    starts: PrimaryMap<BlockId, Block<'c>>,
    /// For a block with a mask of its own: the stack slots in which its edges collect the lanes, and the
    /// masks that are loaded from those.
    mask_slots: SecondaryMap<BlockId, PerPart<'c>>,
    masks: SecondaryMap<BlockId, PerPart<'c>>,
    phi_slots: FxHashMap<Value<'c>, PerPart<'c>>,
    /// For each block, the later ones whose slots it clears before any lane can write them; see
    /// `Graph::outer_dominator`.
    clears: SecondaryMap<BlockId, Vec<BlockId>>,
}

impl<'c> Emitter<'_, 'c, '_> {
    /// Writes the whole region, for a mask that is not empty.
    pub(super) fn region(&mut self) {
        let mut blocks = self.allocate();
        self.builder.jump(blocks.starts[BlockId::ENTRY]);
        for (id, node) in self.version.graph.nodes() {
            self.builder.at_end(blocks.starts[id]);
            self.enter(&mut blocks, id);
            for instruction in node.block.instructions().skip_while(|it| it.is_phi()) {
                if self.job.is_debugged {
                    self.builder.set_location(instruction.location());
                }
                if instruction.next().is_some() {
                    self.instruction(instruction);
                } else if let (Some(Opcode::Return), Some(slot)) =
                    (instruction.opcode(), self.out.result)
                {
                    self.give_result(instruction.operand(0), slot);
                }
            }
            self.exit(&blocks, id);
            self.builder.set_location(None);
        }
        self.builder.at_end(blocks.starts[self.version.graph.end()]);
    }

    fn phis(&self, id: BlockId) -> impl Iterator<Item = Value<'c>> + use<'c> {
        self.version.graph[id].block.phis()
    }

    fn slot_type(&self, phi: Value<'c>) -> Type<'c> {
        match (self.parts_joined(phi), phi.ty().lanes()) {
            (count @ 2.., Some(length)) => phi.ty().scalar().vector(count * length),
            _ if self.shape(phi).exact().is_some() => phi.ty(),
            _ => self.job.widen(phi.ty()),
        }
    }

    fn allocate(&self) -> RegionBlocks<'c> {
        let (graph, frame) = (&self.version.graph, &self.out.frame);
        let mut blocks = RegionBlocks {
            starts: BlockId::ENTRY
                .through(graph.end())
                .map(|_| self.builder.new_block(""))
                .collect(),
            mask_slots: SecondaryMap::new(),
            masks: SecondaryMap::new(),
            phi_slots: FxHashMap::default(),
            clears: SecondaryMap::new(),
        };
        blocks.masks[BlockId::ENTRY] = self.mask.clone();
        for id in graph.ids().skip(1) {
            if self.version.shapes.control.blocks[id].mask == id {
                blocks.mask_slots[id] =
                    self.mask.iter().map(|mask| frame.slot(mask.ty())).collect();
            }
            for phi in self.phis(id) {
                let parts = self.held_parts(self.shape(phi));
                let slots = parts
                    .step_by(self.parts_joined(phi) as usize)
                    .map(|_| frame.slot(self.slot_type(phi)));
                blocks.phi_slots.insert(phi, slots.collect());
            }
            blocks.clears[graph.outer_dominator(id)].push(id);
        }
        blocks
    }

    fn enter(&mut self, blocks: &mut RegionBlocks<'c>, id: BlockId) {
        let (builder, mask_type) = (self.builder, self.out.full_mask().ty());
        if !blocks.mask_slots[id].is_empty() {
            blocks.masks[id] =
                blocks.mask_slots[id].iter().map(|&it| builder.load(mask_type, it)).collect();
        }
        self.mask = blocks.masks[self.version.shapes.control.blocks[id].mask].clone();
        if let Some(skip) = self.version.bypasses[id] {
            let body = builder.new_block("");
            builder.branch(self.out.any(&self.mask), body, blocks.starts[skip]);
            builder.at_end(body);
        }
        for phi in self.phis(id) {
            let parts =
                blocks.phi_slots[&phi].iter().map(|&slot| builder.load(self.slot_type(phi), slot));
            self.values.insert(phi, self.split(self.parts_joined(phi), parts));
        }
        for &later in &blocks.clears[id] {
            for &slot in &blocks.mask_slots[later] {
                builder.store(mask_type.zero(), slot);
            }
            // Without this store of poison, LLVM would keep the values of the last round alive around the loop.
            for phi in self.phis(later) {
                let nothing = self.slot_type(phi).poison();
                for &slot in &blocks.phi_slots[&phi] {
                    builder.store(nothing, slot);
                }
            }
        }
    }

    fn exit(&self, blocks: &RegionBlocks<'c>, id: BlockId) {
        let (builder, graph) = (self.builder, &self.version.graph);
        let successors = &graph[id].successors;
        match (&self.version.shapes.control.blocks[id].exit, graph.condition(id)) {
            (Exit::Uniform(targets), condition) => {
                let mut arms = vec![builder.block()];
                if let Some(condition) = condition {
                    arms = vec![builder.new_block(""), builder.new_block("")];
                    builder.branch(self.scalar(condition, 0), arms[0], arms[1]);
                }
                for ((&arm, &to), &target) in arms.iter().zip(successors).zip(targets) {
                    builder.at_end(arm);
                    self.edge(blocks, id, to, &self.mask);
                    builder.jump(blocks.starts[target]);
                }
            }
            (&(Exit::Divergent(next) | Exit::DivergentLatch(next)), condition) => {
                let masks = self.split_mask(condition.expect("a divergent branch has a condition"));
                for (&to, mask) in successors.iter().zip(&masks) {
                    self.edge(blocks, id, to, mask);
                }
                match successors.iter().zip(&masks).find(|&(&to, _)| to <= id) {
                    Some((&header, staying)) => builder.branch(
                        self.out.any(staying),
                        blocks.starts[header],
                        blocks.starts[next],
                    ),
                    None => builder.jump(blocks.starts[next]),
                };
            }
        }
    }

    /// The live lanes where a condition holds, and those where it does not.
    fn split_mask(&self, condition: Value<'c>) -> [PerPart<'c>; 2] {
        // Where it is poison, as for a variable that was never set, a lane must still go one way.
        let holds = |part| self.builder.freeze(self.vector(condition, part));
        let ways = self.parts().map(|part| {
            let (mask, holds) = (self.mask[part], holds(part));
            (self.builder.and(mask, holds), self.builder.and(mask, self.builder.not(holds)))
        });
        let (yes, no) = ways.unzip();
        [yes, no]
    }

    /// Sends `lanes` along an edge.
    fn edge(&self, blocks: &RegionBlocks<'c>, from: BlockId, to: BlockId, lanes: &[Value<'c>]) {
        let (builder, graph) = (self.builder, &self.version.graph);
        if to == graph.end() {
            return;
        }
        let is_join = self.version.shapes.control.blocks[to].is_join;
        for (&slot, &lanes) in blocks.mask_slots[to].iter().zip(lanes) {
            builder.store(
                if is_join { builder.or(builder.load(lanes.ty(), slot), lanes) } else { lanes },
                slot,
            );
        }
        for phi in self.phis(to) {
            let incoming = phi.incoming().find(|edge| edge.1 == graph[from].block);
            // Poison need not be stored, but `undef` must: the slot would else hold poison, and setting
            // some bits of that, as in `x & 0xff00 | 1`, gives poison again.
            let is_poison = |value: Value<'c>| value == value.ty().poison();
            let Some((value, _)) = incoming.filter(|edge| !is_poison(edge.0)) else { continue };
            let new = self.join(self.parts_joined(phi), &self.held_as(value, self.shape(phi)));
            for ((&slot, new), &mask) in blocks.phi_slots[&phi].iter().zip(new).zip(&self.mask) {
                // This blends by the mask of the whole block, not of the edge. A lane that takes the other edge
                // gets a wrong value here, but overwrites it with its own if it ever reaches `to`.
                let new = if is_join {
                    self.out.blend(mask, new, builder.load(new.ty(), slot))
                } else {
                    new
                };
                builder.store(new, slot);
            }
        }
    }
}
