//! The options that give a launch's range.

use spirl::runtime::Grid;

use super::values::Size;

#[derive(clap::Args)]
pub struct RangeOptions {
    /// The work-items in all
    #[arg(long, value_name = "X[,Y[,Z]]", group = "range")]
    global: Option<Size>,
    /// The groups in all, each of the size that the module or --local gives
    #[arg(long, value_name = "X[,Y[,Z]]", group = "range")]
    groups: Option<Size>,
    /// The first global id
    #[arg(long, value_name = "X[,Y[,Z]]", requires = "range")]
    offset: Option<Size>,
}

impl RangeOptions {
    /// One more than the last global id along x, in groups of this length.
    pub fn end(&self, group: u64) -> u64 {
        let first = |size: &Option<Size>| size.as_ref().map(|Size(size)| size[0]);
        let items =
            first(&self.global).or(first(&self.groups).map(|count| count.saturating_mul(group)));
        items.unwrap_or(0).saturating_add(first(&self.offset).unwrap_or(0))
    }

    pub fn grid<'a>(&'a self, local: Option<&'a Size>) -> Option<Grid<'a>> {
        let mut grid = match &self.groups {
            Some(Size(count)) => Grid::groups(count),
            None => Grid::items(&self.global.as_ref()?.0),
        };
        if let Some(Size(size)) = local {
            grid = grid.with_group_size(size);
        }
        Some(self.offset.as_ref().map_or(grid, |Size(offset)| grid.with_offset(offset)))
    }
}
