"""What was found, as sentences and tables that both a terminal and a report can show."""
