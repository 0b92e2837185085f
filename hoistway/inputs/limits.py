"""How much input is too much. Each limit is far above real use, and is checked before the work that it bounds."""

STOPS = 1_000
CARS = 500
RIDERS = 20_000_000
CLASSES = 100
SOURCES = 1_000
PERIODS = 10_000
EVENTS = 10_000
SURVEY_ROWS = 200_000
ORDERS = 1_000
SETS = 1_000
NAME_CHARACTERS = 100
DURATION_S = 3_650 * 86_400
WEIGHT_KG = 1e6
SCENARIO_BYTES = 20_000_000
LIST_BYTES = 1_000_000_000
