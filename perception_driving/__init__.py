"""Detection, tracking, mapping and localization from a sequential latent model."""

import interp_e2e_driving  # noqa: F401  (selects Keras 2 before TensorFlow loads)
