"""How long a poll is held."""

import asyncio

from asktrail.answering import news


def test_a_poll_is_held_long_only_for_a_run_that_this_process_will_hear_from(monkeypatch):
    monkeypatch.setattr(news, "WAIT_SECONDS", 0)
    monkeypatch.setattr(news, "LONGEST_WAIT_SECONDS", 600)
    hints = news.News()
    hints.expect("queued")
    hints.begin("running")

    async def follow():
        for key in ("queued", "queued", "running"):
            await asyncio.wait_for(hints.wait(key), 60)
        held = asyncio.ensure_future(hints.wait("running"))
        assert not (await asyncio.wait([held], timeout=0.1))[0]
        hints.tell("running")
        await asyncio.wait_for(held, 60)

    asyncio.run(follow())
