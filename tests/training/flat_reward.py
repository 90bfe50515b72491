"""A configurable reward, in a module that a worker imports quickly."""

import gin


@gin.configurable
def flat(step, value=1.0):
    return value
