"""What people have taught, as a run applies it."""
