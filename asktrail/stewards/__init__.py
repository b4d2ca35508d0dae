"""What stewards do: mark answers as right, weigh a proposed definition, and work through what went wrong."""
