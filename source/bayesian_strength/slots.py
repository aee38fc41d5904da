"""The symbols that each typed formula may use."""

NOTATION = {
    "scalars": ["s", "s_0", "m_0"],
    "indexed": [r"\epsilon", r"\sigma"],
    "signed": [r"\epsilon", r"\sigma", "m_0"],
    "aliases": {
        r"\sigma_0": "s_0",
        r"\mu_0": "m_0",
        "s_n": "s_N",
        r"\sigma_N": "s_N",
        "m_n": "m_N",
        r"\mu_N": "m_N",
        r"\mu_n": "m_N",
        r"\hat E_{LS}": r"\hat E",
        r"\hat E_{OLS}": r"\hat E",
        "E_{LS}": r"\hat E",
    },
    "units": ["MPa"],
}
LS_ESTIMATE = {**NOTATION, "result": [r"\hat E", "E"]}
SAMPLING_VARIANCE = {**NOTATION, "result": [r"\mathrm{Var}(\hat E)"]}
POSTERIOR_VARIANCE = {
    **NOTATION,
    "result": ["s_N^2", r"\mathrm{Var}(E)"],
    "earlier": [r"\mathrm{Var}(\hat E)"],
}
POSTERIOR_MEAN = {
    **NOTATION,
    "result": ["m_N"],
    "earlier": ["s_N^2", r"\hat E", r"\mathrm{Var}(\hat E)"],
}
FULL_SLOPE = {
    "result": [r"E_{\mathrm{full}}", "E"],
    "scalars": [r"\beta_0", r"\beta_1", r"\epsilon_l", r"\epsilon_{\max}"],
    "signed": [r"\beta_0", r"\beta_1"],
    "aliases": {r"\epsilon_L": r"\epsilon_l"},
    "units": ["GPa"],
}
