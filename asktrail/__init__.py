"""Front doors: they open a workspace and wire it to the coordinator."""
