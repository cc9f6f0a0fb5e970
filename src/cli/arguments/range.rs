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
