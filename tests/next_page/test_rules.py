import math

import pytest

from pipeline.next_page.model import NextPageModel
from pipeline.next_page.rules import RuleTest
from tests.next_page.references import ngrams, random_visits

# Through d, visitors from c go to x 18 times in 20; those from e and f, 10 times in 20 each.
VISITS = [
    [first, "d", last]
    for first, to_x in (("c", 18), ("e", 10), ("f", 10))
    for last in ["x"] * to_x + ["y"] * (20 - to_x)
]
CRITICAL = 6.6349  # chi-square with one degree of freedom, at 0.01


def learn(visits, learner, order=3):
    model = NextPageModel.fit(visits, visits, order=order, rule_test=RuleTest(0.01, 5))
    return model, {row["rule"]: row for row in model.rules(10**6) if row["learner"] == learner}


def test_set_covering_on_a_worked_example():
    # c, d against the rest of d is [[18, 2], [20, 20]]: chi-square 9.19, so it grows.
    # e, d against the rest is [[10, 10], [28, 12]]: 2.30, so it does not.
    model, rules = learn(VISITS, "set_covering")
    through_d = {
        text: (row["antecedent_count"], row["rule_count"], row["validity"])
        for text, row in rules.items()
        if row["antecedent"][-1:] == ["d"]
    }
    assert through_d == {
        "c, d → x": (20, 18, 0.9),
        "c, d → y": (20, 2, 0.1),
        "d → x": (40, 20, 0.5),
        "d → y": (40, 20, 0.5),
    }
    # Two pages have followed, so three cases are added, in which x has its share of 39 in 248.
    assert model.predict(["c", "d"], 1, "set_covering") == [
        ("x", pytest.approx((18 + 3 * 39 / 248) / 23))
    ]
    assert dict(model.predict(["e", "d"], 2, "set_covering"))["x"] == pytest.approx(
        (20 + 3 * 39 / 248) / 43
    )


def test_compositional_on_a_worked_example():
    # Eight symbols, so odds of 1:7 are neutral. x has odds 39:209 overall and 38:22 after d.
    # After c, d it is seen 18 times where 12.67 are expected: chi-square 6.12, too little.
    _, rules = learn(VISITS, "compositional")
    assert "c, d → x" not in rules
    assert rules["(any) → x"]["weight"] == pytest.approx(39 * 7 / (39 * 7 + 209))
    assert rules["d → x"]["weight"] == pytest.approx(38 * 209 / (38 * 209 + 22 * 39))
    assert (rules["d → end"]["rule_count"], rules["d → end"]["weight"] < 0.05) == (0, True)

    # With twice the visits it is 12.2, and the rule lifts the odds from 38:22 to 18:2.
    _, rules = learn(VISITS * 2, "compositional")
    assert rules["c, d → x"]["weight"] == pytest.approx(18 * 22 / (18 * 22 + 2 * 38))
    assert "e, d → x" not in rules


@pytest.mark.parametrize("seed", range(3))
def test_set_covering_agrees_with_a_plain_learner(seed):
    visits = random_visits(seed, count=600)
    counts, followers = ngrams(visits, order=4), {}
    for (context, page), number in counts.items():
        followers.setdefault(context, {})[page] = number
    left = {(): dict(followers[()])}
    for context in sorted(followers, key=len)[1:]:
        own, shorter = followers[context], followers[context[1:]]
        n, total = sum(own.values()), sum(shorter.values())

        def differs(a, both, n=n, total=total):
            b, c, d = n - a, both - a, total - n - both + a
            spread = (a + b) * (c + d) * (a + c) * (b + d)
            enough = n >= 5 and max(a, n * both / total) >= 2
            return enough and total * (a * d - b * c) ** 2 > CRITICAL * spread

        if context[1:] in left and any(differs(own[page], shorter[page]) for page in own):
            left[context] = dict(own)
            for page, number in own.items():
                left[context[1:]][page] -= number
    expected = {(c, page): n for c, pages in left.items() for page, n in pages.items() if n}
    rows = learn(visits, "set_covering", order=4)[1].values()
    assert {(tuple(r["antecedent"]), r["next_page"]): r["rule_count"] for r in rows} == expected


@pytest.mark.parametrize("seed", range(3))
def test_the_printed_weights_compose_to_each_rule_and_each_prediction(seed):
    model, rules = learn(random_visits(seed, count=600), "compositional", order=4)
    weights = {(tuple(r["antecedent"]), r["next_page"]): r["weight"] for r in rules.values()}
    others = len(model.names) - 1

    def validity(context, page):
        w = 0.5
        for cut in range(len(context) + 1):
            v = weights.get((context[cut:], page), 0.5)
            w = w * v / (w * v + (1 - w) * (1 - v))
        return w / (w + (1 - w) * others)

    for row in rules.values():
        if row["antecedent"] and 0 < row["validity"] < 1:
            assert validity(tuple(row["antecedent"]), row["next_page"]) == pytest.approx(
                row["validity"]
            )
    found = dict(model.predict(["p0", "p1", "p0"], model="compositional"))
    scale = [found[page] / validity(("p0", "p1", "p0"), page) for page in found]
    assert all(math.isclose(factor, scale[0], rel_tol=1e-5) for factor in scale)
