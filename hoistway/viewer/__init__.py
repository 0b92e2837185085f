"""A page that shows a building, live or from a trace. Python says where everything is, and the page only draws it."""
