"""The symbols that a typed formula may use."""

HUBER = {"result": ["H(r)", "H", r"H_\delta(r)", "L(r)", "L"], "scalars": ["r", r"\delta"]}
