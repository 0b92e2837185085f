"""Reading and checking what users bring: scenarios and passenger lists."""
