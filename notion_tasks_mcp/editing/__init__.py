"""Pure edits of a block tree, and the difference between two trees."""
