//! Compiled kernels and their standings, as the cache holds them.

use std::time::Duration;

use super::{Compiled, Standing};
use crate::abi::Interface;
use crate::cache;

impl Compiled {
    pub(super) fn pack(&self) -> Vec<u8> {
        let interface = self.interface.to_words().map(u64::to_le_bytes);
        let cost = (self.cost.as_nanos() as u64).to_le_bytes();
        let alternatives = cache::pack(&self.alternatives);
        let header = [interface.as_flattened(), &cost, &alternatives];
        cache::pack(header.into_iter().chain(self.objects.iter().map(Vec::as_slice)))
    }

    pub(super) fn unpack(entry: &[u8]) -> Option<Self> {
        let fields = cache::unpack(entry)?;
        let (&[interface, cost, alternatives], objects) = fields.split_first_chunk()?;
        Some(Self {
            live_blocks: Vec::new(),
            objects: objects.iter().map(|it| it.to_vec()).collect(),
            interface: Interface::from_words(
                interface.as_chunks().0.first_chunk()?.map(u64::from_le_bytes),
            ),
            cost: Duration::from_nanos(u64::from_le_bytes(cost.try_into().ok()?)),
            alternatives: texts(alternatives)?,
        })
    }
}

impl Standing {
    pub(super) fn pack(&self) -> Vec<u8> {
        let Self { plan, general_facts_win, tried } = self;
        cache::pack([plan.as_bytes(), &[u8::from(*general_facts_win)], &cache::pack(tried)])
    }

    pub(super) fn unpack(entry: &[u8]) -> Option<Self> {
        let [plan, general_facts_win, tried] = cache::unpack(entry)?.try_into().ok()?;
        let plan = String::from_utf8(plan.to_vec()).ok()?;
        Some(Self { plan, general_facts_win: general_facts_win == [1], tried: texts(tried)? })
    }
}

fn texts(packed: &[u8]) -> Option<Vec<String>> {
    cache::unpack(packed)?.into_iter().map(|it| String::from_utf8(it.to_vec()).ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_field_comes_back() {
        let plans = vec!["lanes=8".to_owned(), "region=1 parts=2x1".to_owned()];
        let compiled = Compiled {
            live_blocks: Vec::new(),
            objects: vec![b"first".to_vec(), b"second".to_vec()],
            interface: Interface::from_words(std::array::from_fn(|index| index as u64 + 1)),
            cost: Duration::from_micros(1234),
            alternatives: plans.clone(),
        };
        assert_eq!(Compiled::unpack(&compiled.pack()), Some(compiled));
        let standing = Standing { plan: "lanes=8".into(), general_facts_win: true, tried: plans };
        assert_eq!(Standing::unpack(&standing.pack()), Some(standing));
    }
}
