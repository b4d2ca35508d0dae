"""Teaching: trying what someone says, keeping it, and who may share, change or forget it."""
