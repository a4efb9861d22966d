"""What the steps of the models store, for those that must not import the models themselves."""

DRAWN, SELECTED, STORED = "drawn_patterns.json", "selected_patterns.json", "click_models.json"
STAND_IN_DAYS = 7
"""How many days a model may stand in for later ones that could not be trained."""
LABELLED_LANDINGS = ("landings", "outcomes", "goal_history", "goal_days")
"""What a goal's landings of a day are put together from."""
