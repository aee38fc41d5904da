"""The kit packed into releases. It imports nothing else of nbassay."""
