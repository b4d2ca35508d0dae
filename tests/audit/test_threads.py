from datetime import date

import pytest

from audit.state.threads import Threads, Turn
from audit.store.database import StoreError, open_database
from tests.audit.trails import alter


def turn(question):
    return Turn("run", question, date(2030, 1, 2), "回答\0", "needs_input", ("one", "two"), ("wiki",))


def test_the_last_turns_come_back_oldest_first_in_a_later_process(engine, tmp_path, url):
    turns = [turn(f"question {n}\ud800") for n in range(4)]
    for it in turns:
        Threads(engine).append("a@example.com", "t", it)
    later = Threads(open_database(tmp_path, url))
    assert later.history("a@example.com", "t") == turns
    assert later.history("a@example.com", "t", limit=2) == turns[2:]


def test_a_thread_belongs_to_its_asker(engine):
    threads = Threads(engine)
    keys = [("a", "t"), ("b", "t"), ("", "t"), ("a", "T"), ("a", "t\0x"), ("a", "\udc80"), ("a", "\\udc80"), ("%", "%")]
    for n, key in enumerate(keys):
        threads.append(*key, turn(str(n)))
    assert [threads.history(*key) for key in keys] == [[turn(str(n))] for n in range(len(keys))]


def test_a_damaged_turn_gives_a_clear_error(engine):
    Threads(engine).append("a", "t", turn("?"))
    alter(engine, "UPDATE turns SET data = '{}'")
    with pytest.raises(StoreError, match="new thread"):
        Threads(engine).history("a", "t")
