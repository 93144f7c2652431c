from hypothesis import given
from hypothesis import strategies as st

from generation.writer.ranking import best_first


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers())))
def test_the_order_is_that_of_a_full_sort(items):
    def rank(item):
        return (item[0] - item[1],)

    ranked = best_first(items, rank, lambda item: item[:1])
    assert list(ranked) == sorted(items, key=rank, reverse=True)


def test_what_cannot_win_is_not_ranked():
    asked = []
    best = next(best_first([1, 9, 5], lambda n: (asked.append(n), (n - 1,))[1], lambda n: (n,)))
    assert (best, asked) == (9, [9])
