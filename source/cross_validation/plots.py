"""The worksheet's figures. Each function only draws what it is given."""

import matplotlib.pyplot as plt
import numpy as np


def fold_map(parents, folds, title):
    """One square for each row of the table, showing the fold in which that row is tested."""
    parents = np.asarray(parents)
    names, column = np.unique(parents, return_inverse=True)
    level = np.array([np.sum(parents[:row] == name) for row, name in enumerate(parents)])
    _, axes = plt.subplots(figsize=(7, 3), layout="constrained")
    for number, (_, test) in enumerate(folds, start=1):
        test = np.asarray(test)
        axes.scatter(column[test], level[test], s=750, marker="s", alpha=0.45, linewidths=0)
        for x, y in zip(column[test], level[test], strict=True):
            axes.text(x, y, str(number), ha="center", va="center")
    axes.set_xticks(range(len(names)), names)
    axes.set_yticks(range(level.max() + 1))
    axes.set(xlabel="parent compound", ylabel="strain (%)", title=title)
    axes.margins(x=0.07, y=0.2)
    plt.show()


def energies(compounds):
    """Formation energy against strain, one line for each parent."""
    _, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    for parent, rows in compounds.groupby("parent"):
        axes.plot(rows["strain_percent"], rows["energy"], "o-", label=parent)
    axes.set_xticks(sorted(set(compounds["strain_percent"])))
    axes.set(xlabel="strain (%)", ylabel="formation energy (eV/atom)")
    axes.legend(title="parent", loc="center left", bbox_to_anchor=(1, 0.5))
    plt.show()
