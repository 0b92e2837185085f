"""A seeded campaign of random buildings, and a fuzzer for each reader. Run `python -m tests.stress --help`."""
