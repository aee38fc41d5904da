"""The symbols that a typed formula may use."""

HUBER = {"result": ["H", r"H_\delta", "L"], "scalars": ["r", r"\delta"]}
