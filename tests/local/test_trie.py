from hypothesis import given
from hypothesis import strategies as st

from unhint.calling.local.trie import Trie


@given(
    st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), max_size=30), st.integers(6, 20)
)
def test_a_slot_that_is_reported_as_held_has_exactly_that_prefix(sequences, capacity):
    trie, contents = Trie(capacity), {}
    for tokens in sequences:
        path, held = trie.insert(tokens)
        assert [contents[slot] for slot in path[:held]] == [tokens[: n + 1] for n in range(held)]
        contents |= {slot: tokens[: depth + 1] for depth, slot in enumerate(path)}
        assert len(set(path)) == len(tokens)
        assert max(path) < capacity
        assert trie.find(tokens) == path


def test_a_shared_prefix_outlives_the_endings_that_branch_off_it():
    trie = Trie(6)
    trie.insert([1, 2, 3, 4, 0])
    assert [trie.insert([1, 2, 3, 4, ending, ending])[1] for ending in range(5, 50)] == [4] * 45
