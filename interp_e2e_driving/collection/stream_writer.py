"""The way from one worker to its replay stream."""

from collections import deque
from dataclasses import replace

import numpy as np

from interp_e2e_driving.collection.messages import EpisodeSummary, Piece
from interp_e2e_driving.collection.seeds import training_seed
from interp_e2e_driving.replay import Frames, PackedFrames, ReplayStore
from interp_e2e_driving.utils.errors import RunError

_MAX_EMPTY_EPISODES = 100


class StreamWriter:
    """Holds a worker's pieces until they are wanted, and knows how far its stream has come.

    The worker can be episodes ahead of the stream. Only the stream's progress, `episode` and
    `stored_frames`, is saved: all beyond it can be played again from the seeds.
    """

    def __init__(
        self, worker: int, store: ReplayStore, seed: int, episode: int = 0, stored_frames: int = 0
    ) -> None:
        self.worker = worker
        self.episode = episode  # the one being stored
        self.stored_frames = stored_frames  # of that episode
        self.held_steps = 0
        self.newest: Frames | None = None  # the frame that waits for a trainer-side action
        self.running = False  # whether the worker is inside an episode
        self.num_cut_off = 0
        self._store, self._seed = store, seed
        self._held: deque[Piece] = deque()
        self._next_episode = episode
        self._replayed_frames = stored_frames  # still to come again, after a resume
        self._empty_episodes = 0

    def start_episode(self) -> int:
        """The seed for the worker's next episode."""
        self.running = True
        self._next_episode += 1
        return training_seed(self._seed, self.worker, self._next_episode - 1)

    def receive(self, piece: Piece) -> None:
        if self._replayed_frames:
            rest = self._skip_stored(piece)
            if rest is None:
                return
            piece = rest
        self.running = not piece.ends_episode
        self.newest = piece.newest if self.running else None
        self.held_steps += piece.steps
        if piece.frames is not None and len(piece.frames):
            self._held.append(replace(piece, newest=None, cut_off=False))
        if piece.cut_off:
            self._held.append(Piece(cut_off=True))
        self._empty_episodes = 0 if piece.steps else self._empty_episodes + piece.cut_off
        if self._empty_episodes >= _MAX_EMPTY_EPISODES:
            raise RunError(
                f"Worker {self.worker}'s simulator broke off {_MAX_EMPTY_EPISODES} episodes in a "
                "row before their first step."
            )

    def store(self, max_steps: int) -> tuple[int, list[EpisodeSummary]]:
        """Moves up to `max_steps` steps to the stream. Returns how many, and finished episodes."""
        steps, finished = 0, []
        while self._held and steps < max_steps:
            piece = self._held.popleft()
            if piece.frames is None:
                self._end_broken_episode()
                continue
            excess = piece.steps - (max_steps - steps)
            if excess > 0:
                self._held.appendleft(replace(piece, frames=piece.frames[-excess:]))
                piece = Piece(piece.frames[:-excess])
            assert piece.frames is not None
            self._store.append(self.worker, piece.frames)
            self.stored_frames += len(piece.frames)
            steps += piece.steps
            if piece.summary is not None:
                finished.append(piece.summary)
                self.episode, self.stored_frames = self.episode + 1, 0
        self.held_steps -= steps
        return steps, finished

    def abandon(self) -> None:
        """Drops what is held, and cuts off the episode that is being stored."""
        if self.stored_frames:
            self._end_broken_episode()
        self._held.clear()
        self._next_episode = self.episode
        self.held_steps = self._replayed_frames = 0
        self.running, self.newest = False, None

    def _end_broken_episode(self) -> None:
        self._store.cut(self.worker)
        self.num_cut_off += 1
        self.episode, self.stored_frames = self.episode + 1, 0

    def _skip_stored(self, piece: Piece) -> Piece | None:
        """The part of a replayed piece that the stream does not hold yet.

        A simulator that does not repeat itself under a seed must not be spliced onto the stored
        frames, so the episode goes on only if it arrives at the stream's newest frame.
        """
        known = self._replayed_frames
        if piece.frames is not None and len(piece.frames) >= known:
            if self._is_newest_stored(piece.frames[known - 1 : known]):
                self._replayed_frames = 0
                rest = piece.frames[known:]
                return replace(piece, frames=rest if len(rest) else None)
        elif piece.frames is not None and not piece.ends_episode:
            self._replayed_frames -= len(piece.frames)
            return None
        self.abandon()
        return None

    def _is_newest_stored(self, frame: PackedFrames) -> bool:
        stored, replayed = self._store.newest_frame(self.worker), frame.unpack()
        if stored is None or stored.keys() != replayed.keys():
            return False
        return all(np.array_equal(stored[key], replayed[key], equal_nan=True) for key in stored)
