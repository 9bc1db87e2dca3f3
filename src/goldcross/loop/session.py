"""A sitting of `goldcross label`: who has which images, and what their answers change."""

import threading
from dataclasses import dataclass

from goldcross.base.errors import StudyError
from goldcross.base.logs import log
from goldcross.data.answer_labels import by_person
from goldcross.data.answer_words import Said, Special
from goldcross.data.answers import FOR_REVIEW
from goldcross.data.names import key
from goldcross.loop.queues import Queue
from goldcross.loop.score import Score
from goldcross.loop.study import OpenStudy, Pick, State

_HELD = 3  # The image in front of a person, and those that their browser loads ahead.


@dataclass(frozen=True)
class View:
    """What one person's page shows."""

    upcoming: list[str]
    last: str | None  # The image of the answer that undo would take back.
    n_own: int
    n_conflicts: int
    class_counts: list[int]
    n_gold: int
    is_sample: bool  # Whether the pool has more images than those that are picked from.
    score: Score | str | None  # A text says why there is none.


class Session:
    """Its methods may be called from several threads. None of them waits for a fit."""

    def __init__(self, queue: Queue) -> None:
        """This makes the first picks. They and the score then follow the answers in a thread."""
        self.queue = queue
        self._lock, self._changed = threading.Lock(), threading.Event()
        self._held: dict[str, list[Pick]] = {}  # By person.
        self._shown: dict[str, Pick] = {}  # By image.
        self._score: Score | str | None = None
        self._fitted: State | None = None
        self.switch_to(queue)
        threading.Thread(target=self._follow_answers, daemon=True).start()

    @property
    def study(self) -> OpenStudy:
        return self.queue.study

    def switch_to(self, queue: Queue) -> None:
        """Go on with this queue, as when more of the pool has been embedded."""
        with self._lock:
            progress = queue.study.progress(queue.study.state(), self._all_held())
        queue.refit(progress)
        with self._lock:
            self.queue = queue

    def view(self, who: str) -> View:
        with self._lock:
            state = self.study.state()
            if state is not self._fitted:
                self._changed.set()
            own = [p for p in self._held.get(key(who), ()) if self.queue.is_open(state, p, who)]
            self._held[key(who)] = own
            while len(own) < _HELD and (p := self.queue.next(state, self._all_held(), own, who)):
                own.append(p)
                self._shown[p.image] = p
            answers, gold = self._answers_of(state, who), state.dataset.labelled_in("train")
            return View(
                upcoming=[pick.image for pick in own],
                last=next(iter(answers), None),
                n_own=len(answers),
                n_conflicts=len(state.outcome.conflicts),
                class_counts=state.dataset.targets[gold].sum(axis=0).tolist(),
                n_gold=len(gold),
                is_sample=bool(state.dataset.n_left_out),
                score=self._score,
            )

    def answers_of(self, who: str) -> dict[str, Said]:
        """The person's answers by image, with the latest first."""
        with self._lock:
            return self._answers_of(self.study.state(), who)

    def answer(self, who: str, image: str, said: Said) -> None:
        """The answer is on disk when this returns. It may correct or undo an earlier one."""
        with self._lock, self.study.answers.locked():
            earlier = by_person(self.study.state().outcome.standing.get(image, ()), who)
            if said is Special.UNDO and not earlier:
                return  # Another tab has undone it already.
            pick = self._shown.get(image)
            if earlier and not (pick and pick.picked == FOR_REVIEW):
                pick = Pick(image, earlier[-1].answer.picked)
            if not pick:
                raise StudyError("That image was not shown in this sitting. Reload the page.")
            self.study.answers.append([self.study.new_row(pick, said, who)])
            if said is Special.UNDO:
                others = [own for own in self._held.get(key(who), ()) if own.image != image]
                self._held[key(who)], self._shown[image] = [pick, *others], pick

    def _answers_of(self, state: State, who: str) -> dict[str, Said]:
        found = []
        for image, standing in state.outcome.standing.items():
            own = by_person(standing, who)
            # A review neither shows nor undoes the answers that it is checking.
            if own and (own[-1].answer.picked == FOR_REVIEW or not self.queue.is_review):
                sure = [each for each in own if each.said is not Special.UNSURE]
                found.append((own[-1].line, image, (sure or own)[-1].said))
        return {image: said for _, image, said in sorted(found, key=lambda own: -own[0])}

    def _all_held(self) -> list[Pick]:
        return [pick for picks in self._held.values() for pick in picks]

    def _follow_answers(self) -> None:
        while True:
            try:
                with self._lock:
                    self._changed.clear()
                    self._fitted = state = self.study.state()
                    queue, progress = self.queue, self.study.progress(state, self._all_held())
                queue.refit(progress)
                self._score = queue.score(state.dataset)
            except Exception as error:  # The labelling goes on, but not under an old score.
                log.warning("%s", error, exc_info=not isinstance(error, StudyError))
                self._score = "There is no score. The terminal of `goldcross label` says why."
            self._changed.wait()
