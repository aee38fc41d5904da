import random
import re

import numpy as np
import pytest
from tiny_course import NAME, grade, make_course
from written_class import give, grade_work, make_class

from nbassay.errors import Refusal
from nbassay.reports import similar
from nbassay.reports.report import write_report
from nbassay.reports.standings import standings
from nbassay.reports.statistics import analyse_parts, distribution


def section(course, id):
    page = write_report(course, NAME).read_text()
    content = page.partition(f'<section id="{id}">')[2].partition("</section>")[0]
    return " ".join(re.sub("<[^>]*>", " ", content).split())


def prose(seed, words=80):
    draw = random.Random(seed)
    return " ".join(f"w{draw.randrange(300)}" for _ in range(words))


def test_scores_count_only_what_is_decided(tmp_path):
    course = make_class(tmp_path, {"ann": "a", "bob": "b", "cy": "c"})
    grade(course, "pdf", status="needs_attention")
    give(course, "ann", "claim", "unit")
    give(course, "bob", "unit", marker="ben")
    scores, progress = section(course, "scores"), section(course, "progress")
    assert "Final grades 2 students" in scores and "Mean 8.5" in scores and "7 to 10" in scores
    assert "Automatic parts 3 students" in scores and "range 100 to 100" in scores
    assert "2 of 3" in progress and "1 by ben" in progress and "It is a PDF." in progress
    assert re.search("States the slope .* 1 of 2", section(course, "missed"))


def test_the_maximum_falls_in_the_last_bin():
    assert distribution([0, 0.99, 1, 3, 20, 21], 20).bins == [2, 1, 0, 1, *[0] * 15, 2]


def test_difficulty_and_discrimination(tmp_path):
    course = make_course(tmp_path)
    fit, error = [4, 4, 3, 1, 0, 2], [2, 1, 2, 0, 0, 1]
    for number, scores in enumerate(zip(fit, error, strict=True)):
        grade(course, f"s{number}", fit=scores[0], error=scores[1])
    first, _, essay = analyse_parts(list(standings(course, NAME).students.values()))
    assert first.share == pytest.approx(14 / 24)
    assert first.discrimination == pytest.approx(np.corrcoef(fit, error)[0, 1])
    assert (essay.share, essay.discrimination, essay.waiting) == (None, None, 6)
    assert f"58% {first.discrimination:.2f}" in section(course, "parts")


def test_mistakes_are_ranked_and_shared_unknown_answers_are_clustered(tmp_path):
    course = make_class(tmp_path, {})
    for student, name in {"a": "rare", "b": "common", "c": "common", "d": "common"}.items():
        grade_work(course, student, fit={"score": 0.0, "mistakes": [name]})
    give(course, "d", part="fit", adjustment=4, comment="Right after all.")
    for student, answer in {"twin1": "x", "twin2": "x", "alone": "y"}.items():
        grade_work(course, student, error={"score": 0.0, "unrecognised": answer})
    assert re.search("common .* 2 of 7 rare .* 1 of 7", section(course, "mistakes"))
    clusters = section(course, "unrecognised")
    assert "twin1, twin2 error = 1" in clusters and "alone" not in clusters


def test_only_long_near_identical_answers_are_listed(tmp_path):
    essays = {"first": prose(1), "copy": prose(1).upper() + " and so on.", "own": prose(2)}
    course = make_class(tmp_path, essays | {"short1": "It is stiff.", "short2": "It is stiff."})
    alike = section(course, "alike")
    assert "copy, first" in alike and "own" not in alike and "short" not in alike


def test_every_planted_copy_is_found_with_few_comparisons(monkeypatch):
    texts = {f"{n}": prose(n) for n in range(500)}
    texts |= {f"{n} copy": "So " + prose(n, 76) for n in range(0, 500, 10)}
    compared, likeness = [], similar.likeness
    monkeypatch.setattr(similar, "likeness", lambda *pair: compared.append(1) or likeness(*pair))
    found = similar.clusters({key: similar.phrases(text, 3) for key, text in texts.items()}, 0.7)
    assert [c for c in found if len(c) > 1] == [[f"{n}", f"{n} copy"] for n in range(0, 500, 10)]
    assert len(compared) < len(texts)


def test_a_report_needs_graded_work(tmp_path):
    with pytest.raises(Refusal, match="nbassay autograde hw"):
        write_report(make_course(tmp_path), NAME)
