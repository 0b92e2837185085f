"""Every message of a run as JSON Lines: writing them, reading them, and holding a second run to them."""
