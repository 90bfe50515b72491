"""Wrappers that bring any environment to the one form that collection expects."""

from collections.abc import Iterator
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium import spaces

from interp_e2e_driving.utils.errors import UserError

Step = tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]

# No actuator has such a range. A bound beyond it, such as float32's largest, stands for none.
MAX_ACTION = 1e15
_MAX_CHANNELS_LAST = 4  # a last axis up to this long holds colours, whatever the others are


def refuse_options(options: dict[str, Any] | None) -> None:
    """For the `reset` of an environment that has none."""
    if options:
        raise UserError(
            f"This environment's reset() takes no options, and was given {list(options)}. Pass "
            "settings to gymnasium.make, and choose the episode by its seed."
        )


class DictObservation(gymnasium.ObservationWrapper):
    """Gives a flat Dict of Boxes. What has no array form, such as text, is left out.

    A bare image becomes `camera`, and any other bare observation `state`. Nested keys are joined
    with underscores. Discrete values become one-hot vectors, and float64 becomes float32.
    An image whose channels come first has them moved last, unless `plain_shapes` is off.
    """

    def __init__(self, env: gymnasium.Env, plain_shapes: bool = True) -> None:
        super().__init__(env)
        self._sources: dict[str, tuple[tuple[Any, ...], gymnasium.Space]] = {}
        for path, space in _leaves(env.observation_space, ()):
            if space.is_np_flattenable and not isinstance(space, spaces.Text):
                name = "_".join(map(str, path)) or ("camera" if _is_image(space) else "state")
                while plain_shapes and name in self._sources:  # as "a_b" beside "b" inside "a"
                    name += "_"
                self._sources[name] = path, space
        if not self._sources:
            raise UserError("No observation has an array form. Wrap one as a Box or a Discrete.")
        self._boxes = {name: _as_box(space) for name, (_, space) in self._sources.items()}
        self._turned = {
            name: spaces.Box(
                _channels_last(box.low), _channels_last(box.high), None, box.dtype.type
            )
            for name, box in self._boxes.items()
            if plain_shapes and _has_channels_first(box)
        }
        self.observation_space = spaces.Dict({**self._boxes, **self._turned})

    def observation(self, observation: Any) -> dict[str, np.ndarray]:
        result = {}
        for name, (path, space) in self._sources.items():
            value, box = observation, self._boxes[name]
            try:
                for key in path:
                    value = value[key]
                if not isinstance(space, spaces.Box):
                    value = spaces.flatten(space, value)
                array = np.asarray(value, box.dtype)
            except (LookupError, TypeError, ValueError) as error:
                raise self._misdeclared(name, f"nothing of that form ({error!r})") from error
            if array.shape != box.shape:
                raise self._misdeclared(name, array.shape)
            result[name] = _channels_last(array) if name in self._turned else array
        return result

    def _misdeclared(self, name: str, found: object) -> UserError:
        return UserError(
            f"The environment {self.env} declares {name!r} with shape {self._boxes[name].shape} "
            f"but gives {found}. Correct its observation_space."
        )


def _leaves(
    space: gymnasium.Space, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], gymnasium.Space]]:
    if isinstance(space, spaces.Dict):
        for key, inner in space.spaces.items():
            yield from _leaves(inner, (*path, key))
    else:
        yield path, space


def _is_image(space: gymnasium.Space) -> bool:
    return isinstance(space, spaces.Box) and len(space.shape) == 3


def _has_channels_first(box: spaces.Box) -> bool:
    """Whether its first axis is its shortest, as in a stack of grey frames, (4, 128, 64)."""
    shape = box.shape
    return _is_image(box) and shape[0] < min(shape[1:]) and shape[2] > _MAX_CHANNELS_LAST


def _channels_last(image: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.moveaxis(image, 0, -1))


def _as_box(space: gymnasium.Space) -> spaces.Box:
    if isinstance(space, spaces.Box) and space.dtype != np.float64:
        return space
    box: Any = space if isinstance(space, spaces.Box) else spaces.flatten_space(space)
    with np.errstate(over="ignore"):  # a bound beyond float32 becomes infinite
        return spaces.Box(box.low.astype(np.float32), box.high.astype(np.float32), box.shape)


def with_plain_actions(env: gymnasium.Env, plain_shapes: bool = True) -> gymnasium.Env:
    """Presents a Box of floats as a float32 vector, and counts discrete actions from 0."""
    own, transformed = env.action_space, gymnasium.wrappers.TransformAction
    if isinstance(own, spaces.Discrete) and own.start:
        return transformed(env, lambda action: action + own.start, spaces.Discrete(own.n))
    if not isinstance(own, spaces.Box) or own.dtype.kind != "f":
        return env
    box = _as_box(own)
    low, high = box.low, box.high
    if plain_shapes:
        # An infinite range is sampled as a normal distribution, and a huge one evenly.
        low = np.where(low < -MAX_ACTION, -np.inf, low).ravel()
        high = np.where(high > MAX_ACTION, np.inf, high).ravel()
    shown = spaces.Box(low, high, low.shape, box.dtype.type)
    if shown == own:
        return env

    def restore(action: Any) -> np.ndarray:
        return np.asarray(np.clip(np.reshape(action, own.shape), own.low, own.high), own.dtype)

    return transformed(env, restore, shown)


def as_pixels(env: gymnasium.Env, size: int) -> gymnasium.Env:
    """Observes only the rendered picture. Outside `ActionRepeat`, it renders once an action."""
    try:
        rendered: gymnasium.Env = gymnasium.wrappers.AddRenderObservation(env)
    except Exception as error:  # each renderer has its own kinds
        raise UserError(
            f"load_gym_env.pixels is set, but {env.unwrapped} cannot render ({error!r}). It needs "
            "the render mode 'rgb_array'; for DeepMind Control, run `scripts/setup.sh control`."
        ) from error
    return gymnasium.wrappers.ResizeObservation(rendered, (size, size))


class ActionRepeat(gymnasium.Wrapper):
    """Applies each action `times` times, or until the episode ends, and sums the rewards."""

    def __init__(self, env: gymnasium.Env, times: int) -> None:
        super().__init__(env)
        self._times = times

    def step(self, action: Any) -> Step:
        total = 0.0
        for _ in range(self._times):
            observation, reward, terminated, truncated, info = self.env.step(action)
            total += float(reward)
            if terminated or truncated or info.get("cut_off"):
                break
        return observation, total, terminated, truncated, info


class FromOldGym(gymnasium.Env):
    """An environment of the old `gym` package, with its `seed()` and four-value `step`."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self.observation_space = _from_old_space(env.observation_space)
        self.action_space = _from_old_space(env.action_space)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        refuse_options(options)
        super().reset(seed=seed)
        if seed is not None:
            self._env.seed(seed)
        return self._env.reset(), {}

    def step(self, action: Any) -> Step:
        observation, reward, done, info = self._env.step(action)
        # gym-carla ends at its time limit as it does at a crash. Only its counter tells them apart.
        inner = self._env.unwrapped
        out_of_time = hasattr(inner, "max_time_episode") and (
            getattr(inner, "time_step", 0) > inner.max_time_episode
        )
        truncated = bool(info.get("TimeLimit.truncated", done and out_of_time))
        return observation, reward, bool(done) and not truncated, truncated, info

    def close(self) -> None:
        self._env.close()


def _from_old_space(space: Any) -> gymnasium.Space:
    if isinstance(space, gymnasium.Space):
        return space
    kind = type(space).__name__
    if kind == "Box":
        return spaces.Box(space.low, space.high, space.shape, space.dtype)
    if kind == "Discrete":
        return spaces.Discrete(space.n, start=getattr(space, "start", 0))
    if kind == "MultiDiscrete":
        return spaces.MultiDiscrete(space.nvec)
    if kind == "MultiBinary":
        return spaces.MultiBinary(space.n)
    if kind == "Tuple":
        return spaces.Tuple([_from_old_space(inner) for inner in space.spaces])
    if kind == "Dict":
        return spaces.Dict({key: _from_old_space(inner) for key, inner in space.spaces.items()})
    raise UserError(f"Old Gym's {kind} space is not supported. Use Box, Discrete or a Dict.")
