from bovw_studio.wording import close_match, counted, duration, listed


def test_nouns_agree_with_their_number():
    assert [counted(1, "image"), counted(9144, "image")] == ["1 image", "9,144 images"]
    assert counted(0, "category", "categories") == "0 categories"


def test_lists_read_as_a_sentence():
    found = [listed("abcde"[:length], 3) for length in (0, 1, 2, 3, 5)]
    assert found == ["", "a", "a and b", "a, b and c", "a, b, c and 2 more"]


def test_durations_are_rough():
    assert list(map(duration, (0.1, 40, 170, 5400))) == ["1 s", "40 s", "3 min", "1.5 h"]


def test_only_a_near_name_is_offered():
    assert close_match("leopard", ["Leopards", "watch"]) == "Did you mean “Leopards”? "
    assert close_match("zebra", ["Leopards", "watch"]) == ""
