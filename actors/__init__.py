"""The actors of a building and their pure logic. Nothing here knows about files, terminals or HTTP."""
