"""What the store holds besides the trail."""
